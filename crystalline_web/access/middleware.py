"""Gives each request its Caller, at the cost of the session's query and the epoch's."""

from collections.abc import Callable
from typing import cast

from django.http import HttpRequest, HttpResponseBase
from django.utils.functional import SimpleLazyObject

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import VISITOR

View = Callable[[HttpRequest], HttpResponseBase]


class Request(HttpRequest):
    """A request as views receive it."""

    caller: Caller


def attach_caller(view: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        cast(Request, request).caller = cast(Caller, SimpleLazyObject(lambda: _caller(request)))
        return view(request)

    return middleware


def _caller(request: HttpRequest) -> Caller:
    return Caller.of(request.user.pk or VISITOR, "browser")
