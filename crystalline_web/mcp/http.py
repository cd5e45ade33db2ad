"""`/mcp`: the checks that Django's middleware never gets to make, in front of the SDK's transport."""

import threading
from typing import Any

from django.conf import settings
from django.http.request import split_domain_port, validate_host
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from crystalline_web.access.caller import Caller
from crystalline_web.errors import Forbidden, Refusal
from crystalline_web.mcp import calls, server
from crystalline_web.mcp.headers import bearer_caller
from crystalline_web.mcp.threads import in_thread


class Misdirected(Forbidden):
    status = 421


class Endpoint:
    def __init__(self, indexed: threading.Event) -> None:
        self.sessions = StreamableHTTPSessionManager(
            server.build(_identify, indexed), max_request_body_size=settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        try:
            _check_names(headers)
            caller = await in_thread(lambda: _identify(headers, ""))
        except Exception as error:
            await _refused(calls.as_refusal(error, "signing an agent in"))(scope, receive, send)
            return
        # The SDK lets only the one who opened a session use it, and so answer its questions.
        subject = f"{caller.reader} {caller.session.credential if caller.session else ''}"
        scope["user"] = AuthenticatedUser(AccessToken(token="", client_id=subject, scopes=[]))
        await self.sessions.handle_request(scope, receive, send)


def _identify(headers: Any, agent: str) -> Caller:
    return bearer_caller(headers, "mcp", agent)


def _check_names(headers: Headers) -> None:
    """A page on another site must not reach this server through its visitor's browser."""
    if not validate_host(split_domain_port(headers.get("host", ""))[0], settings.ALLOWED_HOSTS):
        raise Misdirected("this server does not answer to that host name; add it to service.allowed_hosts")
    if (origin := headers.get("origin")) is not None:
        named = [pattern for pattern in settings.ALLOWED_HOSTS if pattern != "*"]
        if not validate_host(split_domain_port(origin.partition("://")[2])[0], named):
            raise Forbidden("requests from pages of that origin are not answered")


def _refused(refusal: Refusal) -> JSONResponse:
    headers = {"WWW-Authenticate": 'Bearer realm="crystalline"'} if refusal.status == 401 else None
    return JSONResponse({"error": refusal.as_dict()}, refusal.status, headers)
