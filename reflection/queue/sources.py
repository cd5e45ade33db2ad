"""Sources that are no longer as they were cited."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any, NamedTuple

from crystalline_web.engrams import sql
from crystalline_web.engrams.models import Folder
from reflection.format.content import Section
from reflection.projection import Seen
from reflection.queue.items import Item, Row, Scope, on_page
from reflection.queue.revisions import Kept

_STALE = (
    "SELECT c.domain_id, c.page_id, c.section, c.source, c.engram, "
    "e.title, e.checksum, e.retired, e.changed_at "
    "FROM reflection_citation c {join} LEFT JOIN engrams_engram e ON e.domain_id = {home} "
    "AND e.permalink = c.engram WHERE {among} AND c.source {test} '' "
    "AND (e.id IS NULL OR e.retired OR e.checksum != c.checksum)"
)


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


def _own_stale(ids: Collection[int]) -> dict[int, list[Any]]:
    found, among = defaultdict(list), sql.among("c.domain_id")
    for row in sql.rows(_STALE.format(join="", home="c.domain_id", among=among, test="="), sql.listed(ids)):
        found[row[0]].append(row)
    return found


_own = Kept(_own_stale)


def _away(scope: Scope) -> set[str]:
    """Of the cited domains that the caller may open, those that are gone or cannot be read."""
    world = scope.caller.snapshot
    cited = sql.rows(
        f"SELECT DISTINCT source FROM reflection_citation WHERE {sql.among('domain_id')} AND source > ''",
        scope.ids,
    )
    if not (names := [name for (name,) in cited if scope.caller.may_open(name)]):
        return set()
    unread = set(Folder.objects.exclude(unavailable="").values_list("domain", flat=True))
    return {name for name in names if name not in world.domains or world.domains[name].id in unread}


def stale(scope: Scope) -> Iterator[Item]:
    """A source in a domain that the caller may not open raises nothing, whatever happens to it."""
    join, among = "JOIN domains_domain d ON d.name = c.source", sql.among("c.domain_id")
    foreign = sql.rows(_STALE.format(join=join, home="d.id", among=among, test=">"), scope.ids)
    away, rows = _away(scope), _own.of(scope.by_id, scope.revisions) + foreign
    named = {name for name in {row[3] for row in rows} - away if not name or scope.caller.may_open(name)}
    found: dict[int, dict[tuple[str, str], list[_Stale]]] = defaultdict(lambda: defaultdict(list))
    for _, page, section, *facts in rows:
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
