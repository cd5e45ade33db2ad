"""Sources that are no longer as they were cited."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any, NamedTuple

from crystalline_web.engrams import sql
from reflection import too_wide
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


def _stale(ids: Collection[int], *, own: bool) -> dict[int, list[Any]]:
    home, named = ("c.domain_id", "") if own else ("d.id", "LEFT JOIN domains_domain d ON d.name = c.source")
    found = defaultdict(list)
    for row in sql.rows(
        "SELECT c.domain_id, c.page_id, c.section, c.source, c.engram, e.title, e.checksum, e.retired, "
        f"e.changed_at FROM reflection_citation c {named} "
        f"LEFT JOIN engrams_engram e ON e.domain_id = {home} "
        f"AND e.permalink = c.engram WHERE {sql.among('c.domain_id')} AND c.source {'=' if own else '>'} '' "
        "AND (e.id IS NULL OR e.retired OR e.checksum != c.checksum)",
        sql.listed(ids),
    ):
        found[row[0]].append(row)
    return found


_own, _foreign, _cited = Kept[int, Any](), Kept[int, Any](), Kept[int, str]()


def _stale_rows(scope: Scope) -> list[Any]:
    # A name can pass to another domain.
    names = hash(tuple((name, one.id) for name, one in scope.caller.snapshot.domains.items()))
    tokens = {pk: (scope.revisions.cited.get(pk), names) for pk in scope.by_id}
    own = _own.of(scope.by_id, scope.revisions.own, partial(_stale, own=True))
    return own + _foreign.of(scope.by_id, tokens, partial(_stale, own=False))


def _away(scope: Scope) -> set[str]:
    """The cited domains that are gone or cannot be read."""

    def names(ids: Collection[int]) -> dict[int, list[str]]:
        return {
            pk: list({name for one in sections for name, _ in one.trace.draws_on})
            for pk, sections in too_wide.foreign(ids, scope.revisions).items()
        }

    cited, domains = set(_cited.of(scope.by_id, scope.revisions.pages, names)), scope.caller.snapshot.domains
    unread = {pk for (pk,) in sql.rows("SELECT domain_id FROM engrams_folder WHERE unavailable > ''")}
    return {name for name in cited if name not in domains or domains[name].id in unread}


def stale(scope: Scope) -> Iterator[Item]:
    """A source in a domain that the caller may not open raises nothing, whatever happens to it."""
    away = set(filter(scope.caller.may_open, _away(scope)))
    rows = [row for row in _stale_rows(scope) if scope.covers(row[1])]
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
