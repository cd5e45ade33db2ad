"""The inbox, its settings, watching, and the names offered after `@`."""

import math

from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from crystalline_web.access.middleware import Request
from crystalline_web.errors import Invalid
from crystalline_web.fluid import addresses
from crystalline_web.fluid.editing import done, form_view, number, posted
from reflection.inbox import actions, queries
from reflection.inbox.models import Preference

_PER_PAGE = 30
_MOST_COUNTED = 99


@require_safe
def inbox(request: Request) -> HttpResponse:
    page, everything = max(number(request.GET.get("page")), 1), "all" in request.GET
    offset = (page - 1) * _PER_PAGE
    found = queries.inbox(request.caller, unread=not everything, offset=offset, limit=_PER_PAGE + 1)
    context: dict[str, object] = {
        "lines": found[:_PER_PAGE],
        "page": page,
        "more": len(found) > _PER_PAGE,
        "all": everything,
    }
    context["until"] = max((line.until for line in found if not line.read), default=0)
    return render(request, "inbox/inbox.html", context)


@require_safe
def count(request: Request) -> HttpResponse:
    unread = len(queries.inbox(request.caller, unread=True, limit=_MOST_COUNTED + 1))
    text = f"{_MOST_COUNTED}+" if unread > _MOST_COUNTED else str(unread or "")
    return HttpResponse(text, content_type="text/plain; charset=utf-8")


def _moment(request: Request) -> float:
    try:
        if math.isfinite(at := float(posted(request, "at"))):
            return at
    except ValueError:
        pass
    raise Invalid("this form does not say what it marks as read; reload the inbox")


@require_POST
def read(request: Request) -> HttpResponse:
    if domain := posted(request, "domain"):
        path, thread = posted(request, "path"), posted(request, "thread")
        actions.mark_read(request.caller, domain, path, thread, _moment(request))
    else:
        actions.mark_all_read(request.caller, _moment(request))
    if request.htmx:
        return HttpResponse(status=204)
    return redirect("/inbox?all" if "all" in request.POST else "/inbox")


@form_view
def settings(request: Request) -> HttpResponse:
    if request.method == "POST":
        actions.choose(request.caller, email=posted(request, "email"), review="review" in request.POST)
        return done(request, "Saved.", "/inbox/settings")
    context = {"chosen": queries.settings(request.caller), "choices": Preference.Email.choices}
    return render(request, "inbox/settings.html", context)


@require_safe
def watched(request: Request) -> HttpResponse:
    found = queries.watched(request.caller)
    context = {"domains": [one for one in found if not one.path], "pages": [one for one in found if one.path]}
    return render(request, "inbox/watched.html", context)


@form_view
def watch(request: Request, domain: str, page: str = "") -> HttpResponse:
    if request.method == "POST":
        on = posted(request, "on") == "yes"
        actions.watch(request.caller, domain, "" if "whole" in request.POST else page, on)
        what = f"all of {domain}" if "whole" in request.POST or not page else "the page"
        back = "/inbox/watched" if "listed" in request.POST or not page else addresses.page(domain, page)
        return done(request, f"You {'now' if on else 'no longer'} watch {what}.", back)
    context = {"domain": domain, "path": page, "watching": queries.watching(request.caller, domain, page)}
    return render(request, "inbox/watch.html", context)


@require_safe
def people(request: Request, domain: str) -> HttpResponse:
    found = queries.people(request.caller, domain, request.GET.get("path", ""), request.GET.get("q", ""))
    return JsonResponse({"people": [{"name": name, "label": label} for name, label in found]})
