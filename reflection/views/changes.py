"""Moving and deleting a page, ticking a task, and a page's history."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from crystalline_web.access.facts import PageRight
from crystalline_web.access.middleware import Request
from crystalline_web.errors import Conflict, Invalid, NotFound
from crystalline_web.fluid import addresses
from crystalline_web.fluid.editing import done, form_page, form_view, number, posted
from crystalline_web.markup import tasks
from crystalline_web.markup.html.diff import word_diff
from crystalline_web.markup.sections import TOP
from reflection.actions import pages as actions
from reflection.actions.write import Edit, write_page
from reflection.projection import PageView
from reflection.queries import history, pages
from reflection.views import article
from reflection.views.asking import Asked, with_answer

_VERSIONS_SHOWN = 50


def _editable(request: Request, domain: str, page: str) -> PageView:
    request.caller.writable_page_domain(domain, PageRight.EDIT)
    return pages.read_page(request.caller, domain, page)


@form_view
def move(request: Request, domain: str, page: str) -> HttpResponse:
    view, to, refusal = _editable(request, domain, page), request.POST.get("to", page).strip(" /"), None
    if request.method == "POST":
        to = to if to.lower().endswith(".md") else f"{to}.md"
        try:
            actions.move_page(request.caller, domain, page, to)
            return done(request, "Moved. Links to it still work.", addresses.page(domain, to))
        except (Invalid, Conflict) as error:
            refusal = error
    context = {"title": view.title, "to": to, "back": addresses.page(domain, page)}
    return form_page(request, "fluid/move.html", context, refusal)


@form_view
def delete(request: Request, domain: str, page: str) -> HttpResponse:
    view = _editable(request, domain, page)
    if request.method == "POST":
        actions.delete_page(request.caller, domain, page, posted(request, "checksum"))
        return done(request, f"Deleted {view.title}.", addresses.in_domain(domain, "reflection"))
    return render(request, "reflection/delete.html", {"page": view})


@require_POST
def tick(request: Request, domain: str, page: str) -> HttpResponse:
    view, section = _editable(request, domain, page), posted(request, "section")
    text = next((one.text for one in view.sections if one.id == section), "")
    if posted(request, "key") != article.key_of(text):
        raise Conflict("this section has changed; look at it again")
    ticked = tasks.with_tick(text, number(posted(request, "task"), 0), "done" in request.POST)
    edit = Edit(operation="replace_section", section=section, content=ticked, expected_checksum=view.checksum)
    write_page(request.caller, domain, page, edit)
    return redirect(addresses.page(domain, page))


def _texts(page: PageView) -> dict[str, str]:
    return {one.id: (page.front * (one.id == TOP) + one.text).strip() for one in page.sections if one.id}


def _diffs(before: PageView | None, after: PageView) -> list[str]:
    """One for each section that differs."""
    old, new = _texts(before) if before else {}, _texts(after)
    pairs = ((old.get(key, ""), new.get(key, "")) for key in new | old)
    return [word_diff(*pair) for pair in pairs if pair[0] != pair[1]]


@require_safe
def versions(request: Request, domain: str, page: str) -> HttpResponse:
    caller = request.caller
    view, listed = pages.read_page(caller, domain, page), history.versions(caller, domain, page)
    wanted = number(request.GET.get("version"), len(listed))
    if not 0 < wanted <= len(listed):
        raise NotFound(f"{page} has no version {wanted}")
    before = history.read_version(caller, domain, page, wanted - 1) if wanted > 1 else None
    start = (len(listed) - wanted) // _VERSIONS_SHOWN * _VERSIONS_SHOWN
    shown = listed[max(start - 1, 0) : start + _VERSIONS_SHOWN + 1]
    context = {
        "page": view,
        "domain": domain,
        "frame": article.Frame.of(caller, view),
        "versions": [(one, caller.snapshot.display_name(one.author)) for one in shown],
        "version": listed[len(listed) - wanted],
        "latest": len(listed),
        "diffs": _diffs(before, history.read_version(caller, domain, page, wanted)),
    }
    return render(request, "reflection/history.html", context)


@form_view
def restore(request: Request, domain: str, page: str) -> HttpResponse:
    """A write like any other, so it may lead to the share question."""
    caller, view, version = (
        request.caller,
        _editable(request, domain, page),
        number(request.GET.get("version"), 0),
    )
    old = history.read_version(caller, domain, page, version)
    if request.method != "POST":
        context = {"page": view, "version": version, "diffs": _diffs(view, old)}
        return render(request, "reflection/restore.html", context)
    edit = Edit(version=version, expected_checksum=posted(request, "checksum"))
    try:
        with_answer(request, lambda basis: write_page(caller, domain, page, edit, basis=basis))
    except Asked as asked:
        return render(request, "reflection/ask.html", asked.context | {"back": addresses.page(domain, page)})
    return done(request, f"Version {version} is restored.", addresses.page(domain, page))
