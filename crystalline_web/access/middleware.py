"""Gives each request its Caller, at the cost of the session's query and the epoch's."""

from collections.abc import Callable
from typing import cast

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django.utils.functional import SimpleLazyObject
from django_htmx.middleware import HtmxDetails

from crystalline_web.access import sessions
from crystalline_web.access.actions import viewing
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import VISITOR

View = Callable[[HttpRequest], HttpResponseBase]

# In the session of an admin who is viewing as someone else: that reader's id.
VIEWING = "viewing_as"
_WAYS_OUT = ("/view-as/stop", "/logout")


class Request(HttpRequest):
    """A request as views receive it."""

    caller: Caller
    htmx: HtmxDetails


class _LazyCaller(SimpleLazyObject):  # type: ignore[type-arg]
    """Built when first used. `dataclasses.replace` looks for the fields on the type."""

    __dataclass_fields__ = Caller.__dataclass_fields__


def attach_caller(view: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        caller = cast(Request, request).caller = cast(Caller, _LazyCaller(lambda: _caller(request)))
        # The write lock refuses too; this also covers whatever a view would store without it.
        changes = request.method not in ("GET", "HEAD") and request.path not in _WAYS_OUT
        if changes and VIEWING in request.session and caller.viewed_by:
            raise PermissionDenied
        return view(request)

    return middleware


def own_caller(request: HttpRequest, door: str = "browser") -> Caller:
    """Who is signed in, whomever they are viewing as."""
    return Caller.of(request.user.pk or VISITOR, door)


def _caller(request: HttpRequest) -> Caller:
    if account := sessions.account_id(request, lambda: VIEWING not in request.session):
        return Caller.of(account, "browser")
    caller = own_caller(request)
    if VIEWING not in request.session:
        return caller
    # What a page fetches by itself, such as its counts, is not worth a line in the log.
    opened = request.method == "GET" and request.headers.get("Sec-Fetch-Dest", "document") == "document"
    if viewed := viewing.look(caller, request.session[VIEWING], request.path if opened else ""):
        return viewed
    del request.session[VIEWING]
    return caller
