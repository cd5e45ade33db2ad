"""Writing a suggestion, looking at one, deciding on it, and a domain's open ones."""

from collections.abc import Callable

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from crystalline_web.access.facts import PageRight
from crystalline_web.access.middleware import Request
from crystalline_web.errors import Conflict, Invalid, NotFound, Refusal
from crystalline_web.fluid import addresses
from crystalline_web.fluid.editing import done, form_page, form_view, number, onward, posted
from crystalline_web.markup.html.diff import word_diff
from crystalline_web.markup.sections import TOP
from reflection.format import threadfile
from reflection.queries import pages
from reflection.queries.threads import Placed
from reflection.suggestions import actions, queries
from reflection.views.article import Frame
from reflection.views.asking import Asked, with_answer

_PER_PAGE = 30


def _beside(placed: Placed) -> str:
    return f"{addresses.page(placed.domain, placed.path)}#{placed.thread.id}"


@form_view
def suggest(request: Request, domain: str, page: str) -> HttpResponse:
    caller, section = request.caller, request.GET.get("section", TOP)
    caller.writable_page_domain(domain, PageRight.COMMENT)
    context = {"domain": domain, "path": page}
    if request.method != "POST":
        now, name = queries.section_text(caller, domain, page, section)
        context |= {"name": name, "text": f"{now}\n", "was": now}
        return form_page(request, "suggestions/new.html", context)
    context |= {name: posted(request, name) for name in ("name", "text", "was", "note")}
    text, was, note = context["text"], context["was"], context["note"]
    try:
        made = actions.suggest(caller, domain, page, section, text, was=was, note=note)
    except actions.Outdated as refusal:
        now = queries.section_text(caller, domain, page, section)[0]
        conflicts = [{"theirs": now, "diff": word_diff(now, text.strip("\n"))}]
        shown = context | {"was": now, "conflicts": conflicts}
        return form_page(request, "suggestions/new.html", shown, refusal)
    except Refusal as refusal:
        return form_page(request, "suggestions/new.html", context, refusal)
    return done(request, "Suggested. An editor will decide on it.", _beside(made))


@require_safe
def suggestion(request: Request, domain: str, thread_id: str) -> HttpResponse:
    return _shown(request, domain, thread_id)


def _shown(request: Request, domain: str, thread_id: str, refusal: Refusal | None = None) -> HttpResponse:
    page, thread, proposal = queries.find(request.caller, domain, thread_id)
    context = {"page": page, "thread": thread, "proposal": proposal, "frame": Frame.of(request.caller, page)}
    context |= {"diff": word_diff(proposal.old, proposal.new), "reason": posted(request, "reason")}
    context["next"] = onward(request, "")
    context["entries"] = [
        (entry, request.caller.snapshot.display_name(entry.author), threadfile.label_of(entry.text).subject)
        for entry in thread.entries
    ]
    return form_page(request, "suggestions/suggestion.html", context, refusal)


@require_POST
def accept(request: Request, domain: str, thread_id: str) -> HttpResponse:
    caller, shown = request.caller, posted(request, "shown")
    try:
        placed = with_answer(request, lambda yes: actions.accept(caller, domain, thread_id, shown, basis=yes))
    except Asked as asked:
        back = onward(request, addresses.in_domain(domain, "suggestions", thread_id))
        return render(request, "reflection/ask.html", asked.context | {"back": back})
    except NotFound:
        raise
    except Refusal as refusal:
        if refusal.status in (401, 403):
            raise
        return _shown(request, domain, thread_id, refusal)
    url = f"{addresses.page(domain, placed.path)}#s-{placed.thread.section}"
    return done(request, "Accepted.", onward(request, url))


@require_POST
def close(request: Request, domain: str, thread_id: str, act: Callable[..., Placed]) -> HttpResponse:
    try:
        placed = act(request.caller, domain, thread_id, posted(request, "reason"))
    except (Conflict, Invalid) as refusal:
        if request.htmx:
            raise
        return _shown(request, domain, thread_id, refusal)
    if listing := onward(request, ""):
        return done(request, "The suggestion is closed.", listing)
    return redirect(_beside(placed))


@require_safe
def listing(request: Request, domain: str) -> HttpResponse:
    caller, page = request.caller, max(number(request.GET.get("page")), 1)
    found = queries.still_open(caller, domain)
    rows = [
        (
            one,
            Frame.of(caller, pages.read_page(caller, domain, one.path)),
            caller.snapshot.display_name(one.thread.entries[0].author),
            threadfile.label_of(one.thread.entries[0].text).subject,
        )
        for one in found[(page - 1) * _PER_PAGE :][:_PER_PAGE]
    ]
    context = {"domain": domain, "rows": rows, "page": page, "more": page * _PER_PAGE < len(found)}
    return render(request, "suggestions/list.html", context)
