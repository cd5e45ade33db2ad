"""The Review: what waits for a curator, and the decisions that clear it."""

from collections import defaultdict
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_safe

from crystalline_web.access.facts import PageRight
from crystalline_web.access.middleware import Request
from crystalline_web.errors import Conflict, CopiedText, Invalid, NotFound, ReadersChanged, SourceTooWide
from crystalline_web.fluid import addresses
from crystalline_web.fluid.editing import done, form_page, form_view, number, posted
from crystalline_web.fluid.errors import signed_in
from crystalline_web.markup import html
from reflection.actions import pages as page_actions
from reflection.actions import sharing
from reflection.queries import pages, review
from reflection.question import NeedsYes
from reflection.queue.items import Row
from reflection.views.asking import UNTICKED, Asked, yes

_PER_PAGE = 50
# The groups in the order in which they are shown, each with the kinds of item that it holds.
_GROUPS = {
    "Cites a domain fewer people read": ("source_too_wide",),
    "Cannot be read on disk": ("page_unreadable",),
}
_RANKS = {what: (rank, name) for rank, (name, kinds) in enumerate(_GROUPS.items()) for what in kinds}


def _group(item: Row) -> tuple[int, str]:
    return _RANKS.get(item["what"], (len(_GROUPS), "Other"))


@require_safe
def queue(request: Request, domain: str = "") -> HttpResponse:
    caller, page = signed_in(request), number(request.GET.get("page"))
    if domain and not review.curated(caller, [domain]):
        caller.writable_page_domain(domain, PageRight.CURATE)
    items = sorted(review.review_items(caller, [domain] if domain else []), key=_group)
    groups = defaultdict(list)
    for item in items[(page - 1) * _PER_PAGE :][:_PER_PAGE]:
        groups[_group(item)[1]].append(_shown(item, caller.now))
    context = {
        "domain": domain,
        "domains": [one.name for one in review.curated(caller)],
        "groups": dict(groups),
        "total": len(items),
        "page": page,
        "more": page * _PER_PAGE < len(items),
    }
    return render(request, "reflection/review.html", context)


def _shown(item: Row, now: float) -> dict[str, Any]:
    place = addresses.page_place(item["domain"], item["path"] or "")
    body = (item.get("text") or "").partition("\n")[2] if item["heading"] else item.get("text") or ""
    anchor = item.get("thread") or (item["section"] and f"s-{item['section']}")
    url = f"{place.base}#{anchor}" if anchor else place.base
    return item | {"url": url, "html": html.render(body, place).html, "since": now - item["age_secs"]}


@require_safe
def count(request: Request) -> HttpResponse:
    return HttpResponse(str(review.count(signed_in(request)) or ""), content_type="text/plain")


def _back(request: Request) -> str:
    wanted = request.GET.get("next", "")
    return wanted if wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None) else "/review"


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
