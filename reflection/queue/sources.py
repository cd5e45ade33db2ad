"""Sources that are no longer as they were cited."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any, NamedTuple

from crystalline_web.engrams import sql
from reflection import citations, too_wide
from reflection.format.content import Section
from reflection.projection import Seen
from reflection.queue.items import Item, Row, Scope, on_page
from reflection.queue.revisions import Kept


class _Stale(NamedTuple):
    domain: str
    permalink: str
    # These four are None for an engram that is missing.
    title: str | None
    checksum: str | None
    retired: bool | None
    changed_at: float | None

    @property
    def state(self) -> str:
        return "missing" if self.checksum is None else "retired" if self.retired else "changed"

    def row(self) -> Row:
        spelled = {"permalink": self.permalink, "title": self.title or self.permalink, "state": self.state}
        return spelled | ({"domain": self.domain} if self.domain else {})


def _stale(scope: Scope) -> list[Any]:
    """SQLite uses a partial index only for a condition that is spelled as the index's is."""
    column, ids = ("page_id", scope.only_pages) if scope.only_pages else ("domain_id", scope.by_id)
    return sql.rows(
        "SELECT c.page_id, c.section, c.source, c.engram, e.title, e.checksum, e.retired, e.changed_at "
        "FROM reflection_citation c LEFT JOIN domains_domain d ON d.name = c.source "
        f"LEFT JOIN engrams_engram e ON {citations.CITED.format('d.id')} "
        f"WHERE c.stale = %s AND {sql.among(f'c.{column}')}",
        *(True, sql.listed(ids)),
    )


_names = Kept[str]()


def _cited(scope: Scope) -> set[str]:
    """The other domains that its pages draw on."""

    def look(ids: Collection[int]) -> dict[int, list[str]]:
        return {
            pk: list({name for one in sections for name, _ in one.trace.draws_on})
            for pk, sections in too_wide.foreign(ids, scope.revisions).items()
        }

    return set(_names.of(scope.by_id, scope.revisions.pages, look))


def _away(scope: Scope, names: set[str]) -> set[str]:
    """Those that are gone or cannot be read."""
    if not names:
        return set()
    domains = scope.caller.snapshot.domains
    unread = {pk for (pk,) in sql.rows("SELECT domain_id FROM engrams_folder WHERE unavailable > ''")}
    return {name for name in names if name not in domains or domains[name].id in unread}


def stale(scope: Scope) -> Iterator[Item]:
    """A source in a domain that the caller may not open raises nothing, whatever happens to it."""
    away, rows = set(filter(scope.caller.may_open, _away(scope, _cited(scope)))), _stale(scope)
    named = {name for name in {row[2] for row in rows} - away if not name or scope.caller.may_open(name)}
    found: dict[int, dict[tuple[str, str], list[_Stale]]] = defaultdict(lambda: defaultdict(list))
    for page, section, *facts in rows:
        if (source := _Stale(*facts)).domain in named:
            found[page][section, source.state].append(source)
    for seen in scope.pages(found):
        for (key, word), sources in found[seen.page.id].items():
            if part := seen.sections.get(key):
                sources.sort(key=lambda one: one[:2])
                since = max(part.at, min(one.changed_at or 0 for one in sources))
                state = repr([(one.domain, one.permalink, one.checksum) for one in sources])
                yield on_page(seen, f"source_{word}", part, since, state, partial(_row, seen, part, sources))
    yield from _unavailable(scope, away) if away else ()


def _row(seen: Seen, section: Section, sources: list[_Stale]) -> Row:
    return {
        "sources": [one.row() for one in sources],
        "hidden_sources": sum(not seen.may_name(one) for one in section.sources),
        "checksum": seen.checksum,
    }


def _unavailable(scope: Scope, away: set[str]) -> Iterator[Item]:
    rows = sql.rows(
        f"SELECT DISTINCT page_id FROM reflection_citation WHERE {sql.among('domain_id')} "
        f"AND {sql.among('source')}",
        scope.ids,
        sql.listed(away),
    )
    for seen in scope.pages([row[0] for row in rows]):
        citing: dict[str, list[Section]] = defaultdict(list)
        for section in seen.sections.values():
            for source in (one for one in section.sources if one.domain in away):
                citing[source.domain].append(section)
        for name, parts in citing.items():
            ids = list(dict.fromkeys(one.id for one in parts))
            details = {"source_domain": name, "count": len(parts), "sections": ids}
            yield on_page(seen, "source_unavailable", None, max(one.at for one in parts), name, details.copy)
