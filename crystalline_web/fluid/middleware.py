"""The headers that every answer carries, and refusals as pages."""

from collections.abc import Callable
from typing import TypeVar, cast

from django.http import HttpRequest, HttpResponse, HttpResponseBase

from crystalline_web.access.middleware import Request
from crystalline_web.errors import Refusal
from crystalline_web.fluid import errors

Response = TypeVar("Response", bound=HttpResponseBase)

POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "frame-ancestors 'none'; form-action 'self'"
)


def allow_form_targets(response: Response, *origins: str) -> Response:
    """Let this page's forms go to, or be redirected to, other sites, such as GitHub."""
    response["Content-Security-Policy"] = " ".join([POLICY, *origins])
    return response


class Guard:
    def __init__(self, view: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.view = view

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.view(request)
        response.setdefault("Content-Security-Policy", POLICY)
        # What a reader was shown must not outlive their access in a cache, theirs or a proxy's.
        response.setdefault("Cache-Control", "private, no-store")
        return response

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return errors.refused(cast(Request, request), exception) if isinstance(exception, Refusal) else None
