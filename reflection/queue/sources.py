"""What happened to engrams: sources that are no longer as they were cited, and engrams that no page cites."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from crystalline_web import manifest
from crystalline_web.engrams import sql
from crystalline_web.engrams.models import Folder
from reflection import store
from reflection.format.content import Section
from reflection.projection import Seen
from reflection.queries import pages
from reflection.queue.items import Item, Row, Scope, on_page

_NAMED = 10

_STALE = (
    "SELECT c.page_id, c.section, c.source, c.engram, e.title, e.checksum, e.retired, e.changed_at "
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
    away, among = _away(scope), sql.among("c.domain_id")
    own = _STALE.format(join="", home="c.domain_id", among=among, test="=")
    foreign = _STALE.format(
        join="JOIN domains_domain d ON d.name = c.source", home="d.id", among=among, test=">"
    )
    rows = sql.rows(f"{own} UNION ALL {foreign}", scope.ids, scope.ids)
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


def unreflected(scope: Scope) -> Iterator[Item]:
    """Only a section that the caller sees counts as citing an engram."""
    hidden = [one.row for one in pages.withheld(scope.caller, scope.domains)]
    rows = sql.rows(
        "SELECT e.domain_id, e.path, e.changed_at, e.id FROM engrams_engram e "
        f"WHERE {sql.among('e.domain_id')} AND NOT e.retired AND NOT EXISTS ("
        "SELECT 1 FROM reflection_citation c WHERE c.engram = e.permalink AND c.domain_id + 0 = e.domain_id "
        f"AND c.source || '' = '' AND NOT {sql.among('c.section_row')} AND NOT {sql.among('c.page_id')})",
        scope.ids,
        sql.listed(hidden),
        sql.listed([] if scope.caller.is_admin else store.untrusted()),
    )
    folders: dict[tuple[int, str], list[tuple[float, str, int]]] = defaultdict(list)
    for domain, path, changed_at, pk in rows:
        folder, below, _ = path.partition("/")
        if below or not manifest.is_manifest(path):
            folders[domain, folder if below else ""].append((changed_at, path, pk))
    for (domain, folder), engrams in folders.items():
        engrams.sort()
        state, details = repr((folder, len(engrams), engrams[-1][:2])), partial(_folder, folder, engrams)
        name = scope.by_id[domain].name
        yield Item("unreflected", name, None, None, None, None, engrams[0][0], state, details)


def _folder(folder: str, engrams: list[tuple[float, str, int]]) -> Row:
    """The newest are named: what was left out on purpose should not stand in their way."""
    ids = [pk for _, _, pk in engrams[: -_NAMED - 1 : -1]]
    rows = sql.rows(f"SELECT id, permalink FROM engrams_engram WHERE {sql.among('id')}", sql.listed(ids))
    permalinks = dict(rows)
    return {
        "folder": folder,
        "count": len(engrams),
        "engrams": [permalinks[i] for i in ids if i in permalinks],
    }
