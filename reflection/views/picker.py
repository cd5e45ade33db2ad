"""The editor's source picker: a section's sources, and a search for more."""

import posixpath
from collections.abc import Collection
from typing import Any, NamedTuple
from urllib.parse import quote

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import PageRight
from crystalline_web.access.middleware import Request
from crystalline_web.access.queries import readers
from crystalline_web.engrams.queries import finding, lookup
from crystalline_web.markup import links
from reflection.projection import PageView, SectionView
from reflection.queries.typing_ahead import as_meant


class Choice(NamedTuple):
    address: str
    title: str
    domain: str
    # Whether citing it leads to the share question.
    asks: bool
    state: str = "current"
    snippet: str = ""

    @property
    def folder(self) -> str:
        """Tells apart engrams of one title."""
        return posixpath.dirname(links.split_domain(self.address)[1])


def address_of(domain: str, permalink: str) -> str:
    return links.address(domain, quote(permalink))


def _asks(caller: Caller, domain: str, source: str) -> bool:
    known = source in caller.snapshot.domains and caller.may_open(source)
    return known and not readers.explain(caller, domain, source)["allowed"]


def chosen(caller: Caller, page: PageView, part: SectionView | None, addresses: list[str]) -> list[Choice]:
    facts = caller.page_domain(page.domain)
    found = lookup.resolve(caller, [(facts, address) for address in addresses])
    states = {
        address_of(one.domain or page.domain, one.permalink): one.state
        for one in (part.sources if part else ())
    }
    choices = []
    for address in addresses:
        domain, permalink = links.split_domain(address)
        title = engram.title if (engram := found.get((facts, address))) else permalink
        choices.append(
            Choice(address, title, domain, _asks(caller, page.domain, domain), states.get(address, "current"))
        )
    return choices


def found(caller: Caller, domain: str, query: str, taken: Collection[str]) -> dict[str, Any]:
    hits = finding.search(caller, as_meant(caller, query), limit=8)["hits"] if query.strip() else []
    choices = [
        Choice(
            address, hit["title"], hit["domain"], _asks(caller, domain, hit["domain"]), snippet=hit["snippet"]
        )
        for hit in hits
        if (address := address_of(hit["domain"], hit["permalink"])) not in taken
    ]
    return {"found": choices, "q": query}


@require_safe
def search(request: Request, domain: str) -> HttpResponse:
    request.caller.writable_page_domain(domain, PageRight.CURATE)
    context = found(request.caller, domain, request.GET.get("q", ""), request.GET.getlist("source"))
    return render(request, "reflection/picker.html#results", context)
