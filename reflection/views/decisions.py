"""The decisions that clear an item of the Review. Each leads back to where it was taken."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from crystalline_web.access.facts import PageRight
from crystalline_web.access.middleware import Request
from crystalline_web.errors import Conflict, CopiedText, Invalid, NotFound, ReadersChanged, SourceTooWide
from crystalline_web.fluid.editing import done, form_page, form_view, onward, posted
from reflection.actions import files, settle, sharing
from reflection.actions import pages as page_actions
from reflection.actions.write import Edit, write_page
from reflection.queries import pages, review
from reflection.question import NeedsYes
from reflection.views.asking import UNTICKED, Asked, yes
from reflection.views.picker import address_of
from reflection.views.threads import thread as thread_screen


def _back(request: Request) -> str:
    return onward(request, "/review")


@form_view
def share(request: Request, domain: str, page: str) -> HttpResponse:
    caller, section = request.caller, request.GET.get("section", "")
    why_again = UNTICKED if request.method == "POST" else ""
    if basis := yes(request):
        try:
            sharing.disclose(caller, domain, page, section, basis)
            return done(request, "Shared on purpose.", _back(request))
        except (ReadersChanged, SourceTooWide) as refusal:
            why_again = refusal.message
    asked = Asked(request, sharing.share_question(caller, domain, page, section), why_again)
    return render(request, "reflection/ask.html", asked.context | {"back": _back(request)})


@form_view
def remove_source(request: Request, domain: str, page: str) -> HttpResponse:
    caller, section, refusal = request.caller, request.GET.get("section", ""), None
    caller.writable_page_domain(domain, PageRight.CURATE)
    if request.method == "POST":
        keep, checksum = posted(request, "keep"), posted(request, "checksum")
        try:
            sharing.remove_source_with_text(
                caller, domain, page, section, keep=keep, expected_checksum=checksum
            )
            return done(request, "The source and its text are removed.", _back(request))
        except (Conflict, Invalid, CopiedText, SourceTooWide, NeedsYes) as error:
            refusal = error
    view = pages.read_page(caller, domain, page)
    if (part := next((one for one in view.sections if one.id == section and one.too_wide), None)) is None:
        raise NotFound("the page has no such section that is too wide; load the Review again")
    context = {"page": view, "part": part, "keep": posted(request, "keep"), "back": _back(request)}
    return form_page(request, "reflection/remove_source.html", context, refusal)


@form_view
def mend(request: Request, domain: str, page: str) -> HttpResponse:
    request.caller.writable_page_domain(domain, PageRight.CURATE)
    if request.method == "POST":
        page_actions.restore_block(request.caller, domain, page)
        return done(request, "The last good block is back.", _back(request))
    context = {"page": pages.read_page(request.caller, domain, page), "back": _back(request)}
    return render(request, "reflection/mend.html", context)


@require_POST
def keep(request: Request, domain: str, page: str) -> HttpResponse:
    section = request.GET.get("section")
    settle.settle(request.caller, domain, page, [section] if section else None, request.GET.get("checksum"))
    return done(request, "Kept as it is.", _back(request))


@require_POST
def confirm(request: Request, domain: str, page: str) -> HttpResponse:
    """Naming a section's sources again records them as they are now."""
    caller, section = request.caller, request.GET.get("section", "")
    caller.writable_page_domain(domain, PageRight.CURATE)
    if (shown := request.GET.get("item")) and not review.is_open(caller, domain, shown):
        raise Conflict("a source has changed again, or the item is cleared; load the Review again")
    view = pages.read_page(caller, domain, page)
    sources = [source for one in view.sections if one.id == section for source in one.sources]
    named = [address_of(one.domain or domain, one.permalink) for one in sources]
    checksum = request.GET.get("checksum") or view.checksum
    write_page(caller, domain, page, Edit(sources={section: named}, expected_checksum=checksum))
    return done(request, "Its sources are current again.", _back(request))


def reply(request: Request, domain: str, thread_id: str) -> HttpResponse:
    """The thread's own screen, which leads back here and not to its page."""
    response = thread_screen(request, domain, thread_id)
    said = "Resolved." if posted(request, "do") == "resolve" else "Sent."
    return done(request, said, _back(request)) if response.status_code == 302 else response


@form_view
def delete_file(request: Request, domain: str, path: str) -> HttpResponse:
    request.caller.writable_page_domain(domain, PageRight.CURATE)
    if request.method == "POST":
        files.delete_file(request.caller, domain, path)
        return done(request, f"Deleted {path}.", _back(request))
    return render(request, "reflection/delete_file.html", {"path": path, "back": _back(request)})
