"""Searching the sections of pages. Withheld ones have no effect on hits, counts or order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import fulltext, sql
from reflection import projection, store
from reflection.models import SectionRow
from reflection.queries import pages
from reflection.queue.revisions import Revisions, steadily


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


@dataclass
class _Unseen:
    rows: list[int]
    # A later section may be withheld, and gone again before anyone looks a second time.
    after: int = field(compare=False)


def hidden_rows(caller: Caller, places: Sequence[DomainFacts], now: Revisions) -> list[int]:
    hidden = [one.row for one in pages.withheld(caller, places, now)]
    if not caller.is_admin and now.untrusted:
        hidden += SectionRow.objects.filter(page__in=now.untrusted).values_list("id", flat=True)
    return hidden


def among_sections[Answer](
    caller: Caller, places: Sequence[DomainFacts], ask: Callable[[fulltext.Selection], Answer]
) -> Answer:
    """What `ask` makes of the sections that the caller sees there."""
    ids = [place.id for place in places]
    return steadily(
        lambda now: _Unseen(hidden_rows(caller, places, now), now.last_section),
        lambda unseen: ask(store.SECTIONS.select(ids, unseen.rows, unseen.after)),
    )


def search_pages(
    caller: Caller, query: str, domains: Sequence[str] = (), *, offset: int = 0, limit: int = 10
) -> Found:
    places = [projection.served_domain(caller, name) for name in domains] or pages.reflecting(caller)
    parsed = fulltext.Query.parse(query)
    found = among_sections(caller, places, partial(fulltext.search, query=parsed, offset=offset, limit=limit))
    return shown(caller, parsed, found)


def shown(caller: Caller, parsed: fulltext.Query, found: fulltext.Found) -> Found:
    if not found.hits:
        return Found(found.total, [])
    statement = f"SELECT id, page_id, section FROM {SectionRow._meta.db_table} WHERE {sql.among('id')}"
    rows = {pk: place for pk, *place in sql.rows(statement, sql.listed(pk for pk, _ in found.hits))}
    seen = {one.page.id: one for one in pages.seen_pages(caller, {page for page, _ in rows.values()})}
    hits = []
    for pk, score in found.hits:
        page = seen.get(rows[pk][0]) if pk in rows else None
        if page and (section := page.sections.get(rows[pk][1])):
            snippet = fulltext.snippet(section.body, parsed)
            hits.append(
                Hit(page.domain.name, page.page.path, page.title, section.id, section.heading, snippet, score)
            )
    return Found(found.total, hits)
