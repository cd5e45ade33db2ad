"""Searching the sections of pages. Withheld ones have no effect on hits, counts or order."""

from collections.abc import Sequence
from typing import NamedTuple

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import fulltext
from reflection import projection, store
from reflection.models import SectionRow
from reflection.queries import pages
from reflection.queue.revisions import steadily


class Hit(NamedTuple):
    domain: str
    path: str
    title: str
    section: str
    heading: str
    snippet: str
    score: float


class Found(NamedTuple):
    total: int
    hits: list[Hit]


def hidden_rows(caller: Caller, places: Sequence[DomainFacts]) -> list[int]:
    hidden = [one.row for one in pages.withheld(caller, places)]
    if not caller.is_admin and (untrusted := store.untrusted()):
        hidden += SectionRow.objects.filter(page__in=untrusted).values_list("id", flat=True)
    return hidden


def search_pages(
    caller: Caller,
    query: str | fulltext.Query,
    domains: Sequence[str] = (),
    *,
    offset: int = 0,
    limit: int = 10,
) -> Found:
    places = [projection.served_domain(caller, name) for name in domains] or pages.reflecting(caller)
    parsed = fulltext.Query.parse(query) if isinstance(query, str) else query
    ids = [place.id for place in places]
    found = steadily(
        lambda: hidden_rows(caller, places),
        lambda rows: fulltext.search(store.SECTIONS, parsed, ids, offset=offset, limit=limit, without=rows),
    )
    rows = SectionRow.objects.in_bulk([row for row, _ in found.hits])
    seen = {one.page.id: one for one in pages.seen_pages(caller, {row.page_id for row in rows.values()})}
    hits = []
    for pk, score in found.hits:
        page = seen.get(rows[pk].page_id) if pk in rows else None
        if page and (section := page.sections.get(rows[pk].section)):
            snippet = fulltext.snippet(section.body, parsed)
            hits.append(
                Hit(page.domain.name, page.page.path, page.title, section.id, section.heading, snippet, score)
            )
    return Found(found.total, hits)
