"""The headers that every answer carries, and refusals as pages."""

from collections.abc import Callable
from typing import cast

from django.http import HttpRequest, HttpResponse, HttpResponseBase

from crystalline_web.access.middleware import Request
from crystalline_web.errors import Refusal
from crystalline_web.fluid import errors

_COMPRESSIBLE = ("text/", "application/json", "application/problem", "image/svg")
POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "frame-ancestors 'none'; form-action 'self'"
)


def allow_form_target(request: HttpRequest, origin: str) -> None:
    """Let the forms of the page that answers go to, or be redirected to, another site, such as GitHub."""
    request.META["fluid.form_target"] = f" {origin}"


class Guard:
    def __init__(self, view: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.view = view

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.view(request)
        response.setdefault("Content-Security-Policy", POLICY + request.META.get("fluid.form_target", ""))
        # What a reader was shown must not outlive their access in a cache, theirs or a proxy's.
        response.setdefault("Cache-Control", "private, no-store")
        if not response.get("Content-Type", "").startswith(_COMPRESSIBLE):
            # Images and archives are compressed already, and Django would compress them again.
            request.META.pop("HTTP_ACCEPT_ENCODING", None)
        return response

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return errors.refused(cast(Request, request), exception) if isinstance(exception, Refusal) else None
