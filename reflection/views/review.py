"""The Review: what waits for a curator, in groups, the most pressing first."""

import json
from collections import defaultdict
from functools import lru_cache
from itertools import chain, islice
from typing import Any
from urllib.parse import quote

from django.http import HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import PageRight
from crystalline_web.access.middleware import Request
from crystalline_web.fluid import addresses
from crystalline_web.fluid.editing import number
from crystalline_web.fluid.errors import signed_in
from crystalline_web.markup import html
from crystalline_web.markup.html.diff import word_diff
from reflection import projection
from reflection.format import threadfile
from reflection.queries import review, waiting
from reflection.queries.waiting import Pile
from reflection.queue.items import Item, Row, Scope
from reflection.suggestions import queries as suggestions

_PER_PAGE = 25
_KEPT_CHARACTERS = 50_000
_GROUPS = {
    "Cites a domain fewer people read": ("source_too_wide",),
    "Cannot be read on disk": ("page_unreadable",),
    "Threads that wait for an answer": ("thread",),
    "Changed by people": ("new", "changed", "removed", "pact_changed"),
    "Sources that moved on": ("source_changed", "source_retired", "source_missing", "source_unavailable"),
    "Files and structure": ("off_structure", "asset_missing", "engram_attachment", "asset_unreferenced"),
    "Engrams that no page draws on": ("unreflected",),
}
_GROUP_OF = {what: name for name, kinds in _GROUPS.items() for what in kinds}


@require_safe
def queue(request: Request, domain: str = "") -> HttpResponse:
    caller, page = signed_in(request), max(number(request.GET.get("page")), 1)
    if not (domains := review.curated(caller, [domain] if domain else [])) and domain:
        caller.writable_page_domain(domain, PageRight.CURATE)
    scope = Scope(caller, domains, asks=False)
    # In each group, the items that block and then the others.
    sorted_out: dict[str, tuple[list[Pile], list[Pile]]] = {name: ([], []) for name in _GROUPS}
    for pile in (piles := waiting.piles(scope)):
        sorted_out[_GROUP_OF[pile.what]][not pile.blocking].append(pile)
    total, groups = waiting.size(piles), defaultdict(list)
    items = chain.from_iterable(map(waiting.merged, chain(*sorted_out.values())))
    chosen = list(islice(items, min((page - 1) * _PER_PAGE, total), min(page * _PER_PAGE, total)))
    back = quote(request.path) + f"?page={page}" * (page > 1)
    for item in waiting.in_full(scope, chosen):
        groups[_GROUP_OF[item.what]].append(_card(caller, item, back))
    context = {
        "domain": domain,
        "curates": bool(domains),
        "menu": _menu(domain, tuple(one.name for one in (review.curated(caller) if domain else domains))),
        "groups": [(name, waiting.size(chain(*sorted_out[name])), shown) for name, shown in groups.items()],
        "total": total,
        "page": page,
        "more": page * _PER_PAGE < total,
    }
    return render(request, "reflection/review.html", context)


@lru_cache(maxsize=64)
def _menu(domain: str, names: tuple[str, ...]) -> str:
    return render_to_string("reflection/review_menu.html", {"domain": domain, "domains": names})


def _card(caller: Caller, item: Item, back: str) -> str:
    """A decision leads back to the list, where most cards are as they were."""
    shown = _shown(caller, item.row(0, caller.now)) | {"fingerprint": item.fingerprint, "age_secs": None}
    shown["since"] = None if item.since == caller.now else item.since
    if "proposal" in shown or len(spelled := json.dumps(shown)) > _KEPT_CHARACTERS:
        return _rendered(shown, back)
    return _kept_card(spelled, back)


@lru_cache(maxsize=512)
def _kept_card(shown: str, back: str) -> str:
    return _rendered(json.loads(shown), back)


def _rendered(shown: dict[str, Any], back: str) -> str:
    return render_to_string("reflection/review_item.html", {"item": shown, "back": back})


def _shown(caller: Caller, row: Row) -> dict[str, Any]:
    place, text = (
        addresses.page_place(row["domain"], row["path"] or row.get("asset", "")),
        row.get("text") or "",
    )
    if row["what"] in _GROUPS["Sources that moved on"] and row["section"]:
        text = projection.see(caller, row["domain"], row["path"]).section(row["section"]).body
    elif row["what"] == "thread":
        text = threadfile.label_of(text).subject
    elif row["heading"]:
        text = text.partition("\n")[2]
    anchor = row.get("thread") or (row["section"] and f"s-{row['section']}")
    url = f"{place.base}#{anchor}" if anchor else place.base
    shown = {"url": url, "html": html.render(text, place).html, "diff": _by_words(row.get("diff") or "")}
    if "suggested" in row:
        return row | shown | {"proposal": suggestions.find(caller, row["domain"], row["thread"])[2]}
    return row | shown


def _by_words(unified: str) -> str:
    """Agents get a diff by lines, and people read one by words more easily."""
    if not unified:
        return ""
    lines = [" ⋯" if line.startswith("@@") else line for line in unified.split("\n")]
    lines = lines[lines[0] == " ⋯" :]
    return word_diff(*("\n".join(line[1:] for line in lines if not line.startswith(other)) for other in "+-"))


@require_safe
def count(request: Request) -> HttpResponse:
    return HttpResponse(str(waiting.count(signed_in(request)) or ""), content_type="text/plain")
