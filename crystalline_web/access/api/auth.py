"""Signing in and out, and the first admin. A browser's writes need the CSRF token that `/auth/me` gives."""

from typing import Any

from django.contrib import auth
from django.middleware.csrf import get_token
from ninja import Schema
from pydantic import AliasChoices, Field

from crystalline_web.access.actions import links
from crystalline_web.access.caller import Caller
from crystalline_web.access.middleware import own_caller
from crystalline_web.accounts import sign_in
from crystalline_web.api.base import ANYONE, Browser, Request, router

_SIGNED_OUT = [Browser(signed_out=True)]


class Credentials(Schema):
    username: str = Field(validation_alias=AliasChoices("username", "name"))
    password: str = Field(max_length=1024)


class FirstAdmin(Credentials):
    key: str
    display: str = ""
    email: str = ""


def _who(request: Request, caller: Caller) -> dict[str, Any]:
    person = caller.account
    return {
        "name": caller.name if caller.identified else None,
        "display": person.display if person else "",
        "role": person.role if person else None,
        "reflection": (person.reflection or "default") if person else None,
        "unattended": caller.unattended,
        "anonymous_reading": caller.snapshot.anonymous,
    } | ({} if caller.session else {"csrf_token": get_token(request)})


@router.get("/auth/me", auth=ANYONE)
def me(request: Request) -> dict[str, Any]:
    """Who is asking. `name` is null for a visitor."""
    return _who(request, request.caller)


@router.post("/auth/login", auth=_SIGNED_OUT)
def login(request: Request, body: Credentials) -> dict[str, Any]:
    """Start a browser session. The answer has its new CSRF token."""
    sign_in.begin_session(request, sign_in.verified(request, body.username, body.password))
    return _who(request, own_caller(request))


@router.post("/auth/logout", auth=_SIGNED_OUT)
def logout(request: Request) -> dict[str, bool]:
    auth.logout(request)
    return {"signed_out": True}


@router.get("/auth/setup", auth=ANYONE)
def setup_needed(request: Request) -> dict[str, bool]:
    """Whether this server still waits for its first admin."""
    return {"needed": links.setup_path() is not None}


@router.post("/auth/setup", auth=_SIGNED_OUT)
def setup(request: Request, body: FirstAdmin) -> dict[str, Any]:
    """Make the first admin and sign in. `key` is in the link that `serve` prints."""
    admin = links.set_up(body.key, body.username, body.password, display=body.display, email=body.email)
    sign_in.begin_session(request, admin)
    return _who(request, own_caller(request))
