"""Sources that are no longer as they were cited."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any, NamedTuple

from crystalline_web.engrams import sql
from reflection import too_wide
from reflection.format.content import Section
from reflection.projection import Seen
from reflection.queue.items import Elsewhere, Item, Row, Scope, on_page
from reflection.queue.revisions import Kept

# A citing domain's id, and the name of the domain that it cites.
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


def _stale(home: str, citing: Collection[int], sources: Collection[str]) -> list[Any]:
    return sql.rows(
        "SELECT c.domain_id, c.page_id, c.section, c.source, c.engram, e.title, e.checksum, e.retired, "
        "e.changed_at FROM reflection_citation c LEFT JOIN domains_domain d ON d.name = c.source "
        f"LEFT JOIN engrams_engram e ON e.domain_id = {home} AND e.permalink = c.engram "
        f"WHERE {sql.among('c.domain_id')} AND {sql.among('c.source')} "
        "AND (e.id IS NULL OR e.retired OR e.checksum != c.checksum)",
        *(sql.listed(citing), sql.listed(sources)),
    )


def _own_stale(ids: Collection[int]) -> dict[int, list[Any]]:
    found = defaultdict(list)
    for row in _stale("c.domain_id", ids, [""]):
        found[row[0]].append(row)
    return found


def _foreign_stale(pairs: Collection[_Pair]) -> dict[_Pair, list[Any]]:
    citing, alike, found = defaultdict(list), defaultdict(list), defaultdict(list)
    for pk, name in pairs:
        citing[name].append(pk)
    for name, ids in citing.items():
        alike[tuple(ids)].append(name)
    for group, names in alike.items():
        for row in _stale("d.id", group, names):
            found[row[0], row[3]].append(row)
    return found


_own, _foreign, _by_pair = Kept[int, Any](), Kept[int, Any](), Kept[_Pair, Any]()
_cited = Kept[int, str]()


def elsewhere(scope: Scope) -> dict[int, Elsewhere]:
    def names(ids: Collection[int]) -> dict[int, list[str]]:
        return {
            pk: sorted({name for one in sections for name, _ in one.trace.draws_on})
            for pk, sections in too_wide.foreign(ids, scope.revisions).items()
        }

    def stale_rows(ids: Collection[int]) -> dict[int, list[Any]]:
        """An engram moves the token of every domain that cites its own, but of only one of their pairs."""
        pairs = {
            (pk, name): (scope.page_tokens.get(pk), by_name.get(name)) for pk in ids for name in cited[pk]
        }
        found = _by_pair.by_key(pairs, pairs, _foreign_stale)
        return {pk: [row for name in cited[pk] for row in found[pk, name]] for pk in ids}

    domains, cited = scope.caller.snapshot.domains, _cited.by_key(scope.by_id, scope.revisions, names)
    by_name = {name: (one.id, scope.revisions.get(one.id, ("", ""))[1]) for name, one in domains.items()}
    tokens = {pk: (scope.page_tokens.get(pk), *map(by_name.get, names)) for pk, names in cited.items()}
    rows = _foreign.by_key(scope.by_id, tokens, stale_rows)
    unread = {pk for (pk,) in sql.rows("SELECT domain_id FROM engrams_folder WHERE unavailable > ''")}
    there = {name for name, domain in domains.items() if domain.id not in unread}
    return {pk: Elsewhere(rows[pk], [name for name in cited[pk] if name not in there]) for pk in cited}


def stale(scope: Scope) -> Iterator[Item]:
    """A source in a domain that the caller may not open raises nothing, whatever happens to it."""
    outside = (scope.elsewhere or elsewhere(scope)).values()
    away = set(filter(scope.caller.may_open, {name for one in outside for name in one.away}))
    rows = _own.of(scope.by_id, scope.revisions, _own_stale)
    rows += [row for one in outside for row in one.stale]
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
