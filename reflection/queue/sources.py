"""Sources that are no longer as they were cited."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from crystalline_web.engrams import sql
from reflection import too_wide
from reflection.format.content import Section
from reflection.projection import Seen
from reflection.queue.items import Item, Row, Scope, on_page
from reflection.queue.revisions import Kept

# A citing domain's id, and the name of the domain that it cites: empty for itself.
_Pair = tuple[int, str]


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


def _stale(citing: Collection[int], sources: Collection[str]) -> list[Any]:
    foreign = "d.id", "LEFT JOIN domains_domain d ON d.name = c.source"
    home, named = foreign if any(sources) else ("c.domain_id", "")
    return sql.rows(
        "SELECT c.domain_id, c.page_id, c.section, c.source, c.engram, e.title, e.checksum, e.retired, "
        f"e.changed_at FROM reflection_citation c {named} "
        f"LEFT JOIN engrams_engram e ON e.domain_id = {home} AND e.permalink = c.engram "
        f"WHERE {sql.among('c.domain_id')} AND {sql.among('c.source')} "
        "AND (e.id IS NULL OR e.retired OR e.checksum != c.checksum)",
        *(sql.listed(citing), sql.listed(sources)),
    )


def _stale_by_pair(pairs: Collection[_Pair]) -> dict[_Pair, list[Any]]:
    """Sources that the same domains cite share a query."""
    citing, alike, found = defaultdict(list), defaultdict(list), defaultdict(list)
    for pk, name in pairs:
        citing[name].append(pk)
    for name, ids in citing.items():
        alike[bool(name), tuple(ids)].append(name)
    for (_, group), names in alike.items():
        for row in _stale(group, names):
            found[row[0], row[3]].append(row)
    return found


_by_pair, _names = Kept[_Pair, Any](), Kept[int, str]()


def _cited(scope: Scope) -> dict[int, list[str]]:
    """The other domains that each draws on."""

    def look(ids: Collection[int]) -> dict[int, list[str]]:
        return {
            pk: list({name for one in sections for name, _ in one.trace.draws_on})
            for pk, sections in too_wide.foreign(ids, scope.revisions).items()
        }

    return _names.by_key(scope.by_id, scope.revisions.pages, look)


def _stale_rows(scope: Scope, cited: dict[int, list[str]]) -> list[Any]:
    now = scope.revisions
    by_name = {name: (one.id, now.engrams.get(one.id)) for name, one in scope.caller.snapshot.domains.items()}
    tokens = {(pk, name): (now.pages.get(pk), by_name.get(name)) for pk in cited for name in cited[pk]}
    tokens |= {(pk, ""): (now.pages.get(pk), (pk, now.engrams.get(pk))) for pk in cited}
    return _by_pair.of(tokens, tokens, _stale_by_pair)


def _away(scope: Scope, names: set[str]) -> set[str]:
    """Those that are gone or cannot be read."""
    if not names:
        return set()
    domains = scope.caller.snapshot.domains
    unread = {pk for (pk,) in sql.rows("SELECT domain_id FROM engrams_folder WHERE unavailable > ''")}
    return {name for name in names if name not in domains or domains[name].id in unread}


def stale(scope: Scope) -> Iterator[Item]:
    """A source in a domain that the caller may not open raises nothing, whatever happens to it."""
    cited = _cited(scope)
    away = set(filter(scope.caller.may_open, _away(scope, set(chain(*cited.values())))))
    rows = [row for row in _stale_rows(scope, cited) if scope.covers(row[1])]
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
