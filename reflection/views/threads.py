"""Starting and answering threads. Each has a page of its own; a script does the same in the margin."""

from functools import cache

from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from crystalline_web.access.facts import PageRight
from crystalline_web.access.middleware import Request
from crystalline_web.errors import Conflict, Invalid, Refusal, TooLarge
from crystalline_web.fluid import addresses
from crystalline_web.fluid.editing import form_page, form_view, number, posted
from crystalline_web.markup.sections import TOP
from reflection.actions import threads as actions
from reflection.format.threadfile import LABELS
from reflection.queries import pages, threads
from reflection.queries.threads import Placed
from reflection.views import article

_ACTIONS = {"answer": actions.answer, "resolve": actions.resolve, "reopen": actions.reopen}


@cache
def composers() -> SafeString:
    """The forms that a script copies into the margin."""
    return render_to_string("reflection/composers.html", {"labels": LABELS})


def _labelled(request: Request) -> str:
    text, label, blocking = (
        posted(request, "text").strip(),
        posted(request, "label"),
        "blocking" in request.POST,
    )
    label = label if label in LABELS else "issue" * blocking
    return f"{label}{' (blocking)' * blocking}: {text}" if label and text else text


def _to_thread(placed: Placed) -> HttpResponse:
    return redirect(f"{addresses.page(placed.domain, placed.path)}#{placed.thread.id}")


def _kept_on_the_form(request: Request, refusal: Refusal) -> Refusal:
    if request.htmx:
        raise refusal
    return refusal


@form_view
def start(request: Request, domain: str, page: str) -> HttpResponse:
    caller, section, refusal = request.caller, request.GET.get("section", TOP), None
    caller.writable_page_domain(domain, PageRight.COMMENT)
    if request.method == "POST":
        quote, occurrence = posted(request, "quote"), number(posted(request, "occurrence"))
        try:
            text = _labelled(request)
            return _to_thread(
                actions.open_thread(
                    caller, domain, page, text, section=section, quote=quote, occurrence=occurrence
                )
            )
        except (Invalid, Conflict, TooLarge) as error:
            refusal = _kept_on_the_form(request, error)
    view = pages.read_page(caller, domain, page)
    heading = next((one.heading for one in view.sections if one.id == section), "")
    context = {"page": view, "heading": heading, "labels": LABELS, "sent": request.POST}
    return form_page(request, "reflection/thread_new.html", context, refusal)


@form_view
def thread(request: Request, domain: str, thread_id: str) -> HttpResponse:
    caller, refusal = request.caller, None
    if request.method == "POST":
        try:
            act = _ACTIONS.get(posted(request, "do"), actions.answer)
            return _to_thread(act(caller, domain, thread_id, _labelled(request)))
        except (Invalid, Conflict, TooLarge) as error:
            refusal = _kept_on_the_form(request, error)
    placed = threads.find(caller, domain, thread_id)
    view = pages.read_page(caller, domain, placed.path)
    frame = article.Frame.of(caller, view)
    card = article.card(caller, view, frame._replace(may_comment=False), placed.thread)
    context = {"page": view, "frame": frame, "thread": placed.thread, "card": card, "sent": request.POST}
    return form_page(request, "reflection/thread.html", context, refusal)
