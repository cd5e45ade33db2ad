"""A repository on GitHub, reached as the App or else with the connected token."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from urllib.parse import quote

lazy import jwt
lazy from github.Auth import AppAuth, Token

from crystalline_web import files
from crystalline_web.github import credentials, git
from crystalline_web.github.credentials import Credentials
from crystalline_web.github.errors import GitHubError
from crystalline_web.github.rest import Api

# A token must outlast the longest git transfer that starts with it.
_TOKEN_MARGIN_SECS = git.TIMEOUT_SECS + 60
_installation_tokens: dict[tuple[str, int, str], tuple[str, float]] = {}


@dataclass(frozen=True)
class Remote:
    """A repository that has just answered. `installation` is None unless the App reached it."""

    secrets: Credentials
    api: Api
    facts: dict[str, Any]
    installation: dict[str, Any] | None = None
    scopes: str | None = None
    token: str = field(default="", repr=False)

    @property
    def id(self) -> int:
        return int(self.facts["id"])

    @property
    def name(self) -> str:
        """Its name today, which may not be the one that it was asked for by."""
        return str(self.facts["full_name"])

    @property
    def path(self) -> str:
        return f"/repos/{self.name}"

    @contextmanager
    def clone(self, purpose: str) -> Iterator[git.Clone]:
        """Its local cache, for this process alone. Pulls and backups each have one, so neither waits."""
        with git.opened(
            cache_name(self.secrets, self.id, purpose), self.facts["clone_url"], self.token
        ) as clone:
            yield clone


def cache_name(secrets: Credentials, github_id: int, purpose: str) -> str:
    return f"{quote(secrets.host, safe='')}-{github_id}-{purpose}"


def as_app(secrets: Credentials) -> Api:
    if not secrets.app_id or not secrets.private_key:
        raise GitHubError("the App has no private key; run `crystalline github app set --private-key`")
    key = credentials.signing_key(secrets.private_key)
    auth = AppAuth(secrets.app_id, sign_func=lambda claims: jwt.encode(claims, key, "RS256"))
    return Api(secrets.api_url, auth, f"app {secrets.app_id}")


def with_token(secrets: Credentials, token: str, quota: str = "") -> Api:
    """An empty token asks as a visitor."""
    return Api(secrets.api_url, Token(token) if token else None, quota or files.sha256(token.encode()))


def reach(name: str, github_id: int | None = None) -> Remote:
    """The repository with this id, last seen under this name. A reused name never stands in for it."""
    secrets = credentials.load()
    paths = [f"/repos/{name}", *([f"/repositories/{github_id}"] if github_id else [])]
    ways = [_through_app, _through_token] if secrets.app_id else [_through_token]
    reused = False
    for way in ways:
        for path in paths:
            try:
                remote = way(secrets, path)
            except GitHubError as error:
                if error.answer != 404:
                    raise
            else:
                if github_id in (None, remote.id):
                    return remote
                reused = True
    raise GitHubError(_not_found(secrets, name, reused), answer=404)


def _not_found(secrets: Credentials, name: str, reused: bool) -> str:
    if reused:
        return f"{name} is now the name of another repository, and the one that had it cannot be found"
    if secrets.app_id:
        return f"{name} does not exist, or the App is not installed on it"
    if secrets.token:
        return f"{name} does not exist, or the connected token may not read it"
    return f"{name} does not exist or is private; connect with `crystalline connect github`"


def _through_token(secrets: Credentials, path: str) -> Remote:
    api = with_token(secrets, secrets.token)
    reply = api.get(path)
    return Remote(secrets, api, reply.value, scopes=reply.headers.get("x-oauth-scopes"), token=secrets.token)


def _through_app(secrets: Credentials, path: str) -> Remote:
    app = as_app(secrets)
    installation = app.get(f"{path}/installation").value
    if installation.get("suspended_at"):
        raise GitHubError("the App's installation is suspended; resume it in the owner's settings on GitHub")
    # A token keeps the permissions that it was made with, so new permissions need a new token.
    key = (secrets.api_url, installation["id"], json.dumps(installation["permissions"], sort_keys=True))

    def ask(token: str) -> Remote:
        api = with_token(secrets, token, f"installation {installation['id']}")
        return Remote(secrets, api, api.get(path).value, installation, token=token)

    token, expires = _installation_tokens.get(key, ("", 0))
    if expires > time.time() + _TOKEN_MARGIN_SECS:
        try:
            return ask(token)
        except GitHubError as error:
            if error.answer not in (401, 404):
                raise
    issued = app.send("POST", f"/app/installations/{installation['id']}/access_tokens", {})
    _installation_tokens[key] = issued["token"], datetime.fromisoformat(issued["expires_at"]).timestamp()
    return ask(issued["token"])
