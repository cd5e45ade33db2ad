"""Asking the connected server."""

import time
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import quote

import httpx2

from crystalline_web.errors import Refusal, Unauthenticated, Unavailable
from crystalline_web.mcp.headers import FORWARDED
from crystalline_web.remote import connection
from crystalline_web.remote.connection import Connection, Offered

_CONNECT_SECONDS = 3.0
_READ_SECONDS = 10.0
_WRITE_SECONDS = 120.0
# A server that did not answer is not waited for again so soon, so that local work stays quick.
_REST_SECONDS = 10.0

_silent_until: dict[str, float] = {}


class Unreachable(Unavailable):
    pass


class Relayed(Refusal):
    """The server's own refusal."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code


def offered(server: Connection) -> tuple[str, list[Offered]]:
    """The account's name, and its domains."""
    found = _json(server, _send(server, "GET", "/connection", "", _CONNECT_SECONDS))
    try:
        account = str(found["account"])
        domains = [Offered(*(row[key] for key in Offered._fields)) for row in found["domains"]]
    except KeyError, TypeError:
        raise _not_ours(server) from None
    return account, domains


def call(server: Connection, agent: str, tool: str, arguments: Mapping[str, Any], *, writes: bool) -> Any:
    wait = _WRITE_SECONDS if writes else _READ_SECONDS
    return _json(server, _send(server, "POST", f"/tools/{tool}", agent, wait, json=arguments))


def request(server: Connection, method: str, path: str, body: Any, *, slow: bool = False) -> Any:
    """Any route of its API."""
    wait = _WRITE_SECONDS if slow else _READ_SECONDS
    return _json(server, _send(server, method, path, "", wait, json=body))


def resource(server: Connection, agent: str, uri: str) -> tuple[str | bytes, str]:
    response = _send(server, "GET", "/resource", agent, _READ_SECONDS, params={"uri": uri})
    mime_type, _, charset = response.headers.get("content-type", "").partition(";")
    return response.text if charset else response.content, mime_type


@cache
def _http() -> httpx2.Client:
    return httpx2.Client()


def _send(
    server: Connection, method: str, path: str, agent: str, wait: float, **content: Any
) -> httpx2.Response:
    away = f"{server.url} cannot be reached just now"
    if time.monotonic() < _silent_until.get(server.url, 0):
        raise Unreachable(away)
    headers = {"authorization": f"Bearer {server.token}", FORWARDED: quote(agent or "agent")}
    timeout = httpx2.Timeout(wait, connect=_CONNECT_SECONDS)
    try:
        response = _http().request(
            method, f"{server.url}/api/v1{path}", headers=headers, timeout=timeout, **content
        )
    except httpx2.HTTPError as error:
        if isinstance(error, httpx2.TimeoutException):
            _silent_until[server.url] = time.monotonic() + _REST_SECONDS
        if wait == _WRITE_SECONDS and not isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
            away = f"{server.url} did not answer, and may have made the change; read before you try again"
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            away = f"the certificate of {server.url} is not one that this machine trusts"
        raise Unreachable(away) from None
    if not response.is_success:
        raise _refusal(server, response)
    return response


def _refusal(server: Connection, response: httpx2.Response) -> Refusal:
    if response.headers.get("content-type") != "application/problem+json":
        if response.is_redirect:
            return Unreachable(
                f"{server.url} redirects elsewhere, and a token is not sent on; connect to that address"
            )
        return Unreachable(
            f"{server.url} answers {response.status_code}, and not as a Crystalline server does"
        )
    if response.status_code == 401:
        connection.remember(server, [])
        return Unauthenticated(
            f"{server.url} does not accept the token; run `crystalline connect` with a new one"
        )
    problem = _json(server, response)
    refusal = Relayed(
        response.status_code, str(problem.pop("code", "invalid")), str(problem.pop("detail", ""))
    )
    refusal.details = {key: value for key, value in problem.items() if key not in ("status", "title")}
    return refusal


def _json(server: Connection, response: httpx2.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        raise _not_ours(server) from None


def _not_ours(server: Connection) -> Unreachable:
    return Unreachable(f"{server.url} does not answer as a Crystalline server does")
