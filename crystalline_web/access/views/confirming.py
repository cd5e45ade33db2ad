"""The step between a form and a change of access: What would this change?"""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crystalline_web.access import impact
from crystalline_web.access.caller import Caller
from crystalline_web.access.middleware import Request
from crystalline_web.errors import Conflict, Invalid, NotFound
from crystalline_web.fluid.errors import sentence

_OWN_FIELDS = ("csrfmiddlewaretoken", "preview", "accepted")


def unconfirmed(
    request: HttpRequest, caller: Caller, change: impact.Change, *, always: bool = False
) -> dict[str, Any] | None:
    """Save the change, or give what the page that asks needs.

    A person is asked if they want to be, or if the change costs something. Their answer counts only
    while the change still does what they were shown.
    """
    accepted = request.POST.get("accepted")

    def keep(found: impact.Impact) -> bool:
        if accepted:
            return found.digest == accepted
        return not (always or found.grave or "preview" in request.POST)

    if keep(found := impact.attempt(caller, change, keep)):
        return None
    fields = [
        (key, value) for key, values in request.POST.lists() for value in values if key not in _OWN_FIELDS
    ]
    return {"impact": found, "fields": fields, "moved": bool(accepted)}


def asking(
    request: Request, change: impact.Change, question: str, back: str, *, always: bool = False
) -> HttpResponse | None:
    """The page that asks, or None once the change is saved."""
    context = unconfirmed(request, request.caller, change, always=always)
    if context is None:
        return None
    return render(request, "access/confirm.html", context | {"question": question, "back": back})


def carry_out(
    request: Request,
    change: impact.Change,
    question: str,
    done: str,
    back: str,
    *,
    always: bool = False,
    then: str = "",
) -> HttpResponse:
    """For the small forms of a list, which return to it with a message."""
    try:
        if page := asking(request, change, question, back, always=always):
            return page
    except (Invalid, Conflict, NotFound) as refusal:
        messages.error(request, sentence(refusal.message))
        return redirect(back)
    messages.success(request, done)
    return redirect(then or back)
