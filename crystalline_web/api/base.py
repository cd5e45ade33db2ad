"""What an app's `api.py` builds on: the one router, and who may come in.

All apps decorate the same router, so that two of them can give one path different methods. A route takes
a `Request`, calls one query or action with `request.caller`, and lets a Refusal rise.
"""

from typing import Any, cast

from django.conf import settings
from django.http import HttpRequest
from ninja import Router, Schema
from ninja.security import APIKeyCookie, HttpBearer
from ninja.utils import check_csrf
from pydantic import ConfigDict

from crystalline_web.access.caller import Caller
from crystalline_web.access.middleware import Request
from crystalline_web.errors import Forbidden, Unauthenticated
from crystalline_web.mcp.headers import bearer_caller

__all__ = ["ANYONE", "BROWSER", "BYTES", "TOKEN", "Answer", "Request", "Strict", "router"]

Answer = dict[str, Any]
# For the `openapi_extra=` of a route whose body is a file.
BYTES = {
    "requestBody": {
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    }
}


class Strict(Schema):
    """A body in which an unknown key is refused."""

    model_config = ConfigDict(extra="forbid")


class Token(HttpBearer):
    """A token makes an agent's session, whatever cookie comes with it."""

    def __call__(self, request: HttpRequest) -> Caller | None:
        return self.authenticate(request, "") if "authorization" in request.headers else None

    def authenticate(self, request: HttpRequest, token: str) -> Caller:
        caller = cast(Request, request).caller = bearer_caller(request.headers, "api")
        return caller


class Browser(APIKeyCookie):
    """A browser's session, with the CSRF token on every write. Visitors read if anonymous reading is on."""

    param_name = settings.SESSION_COOKIE_NAME

    def __init__(self, *, signed_out: bool = False) -> None:
        super().__init__(csrf=False)
        self.signed_out = signed_out

    def authenticate(self, request: HttpRequest, key: str | None) -> bool:
        caller = cast(Request, request).caller
        if "authorization" in request.headers:
            raise Forbidden("this takes a person's browser session; a token cannot do it")
        visiting = caller.snapshot.anonymous and request.method in ("GET", "HEAD")
        if not (caller.identified or visiting or self.signed_out):
            raise Unauthenticated("sign in first, or send a token as 'Authorization: Bearer cmt_…'")
        if check_csrf(request):
            raise Forbidden("send the csrftoken cookie's value in the X-CSRFToken header")
        return True


# For a route's `auth=`. With `auth=None` nothing is checked, as a webhook needs.
BROWSER = [Browser()]
TOKEN = [Token()]
ANYONE = [Token(), Browser(signed_out=True)]

router = Router(auth=[Token(), Browser()])
