"""How engrams link to each other, as far as the caller can see."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from crystalline_web.access.caller import Caller
from crystalline_web.engrams import dates, fulltext, sql
from crystalline_web.engrams.parse import normal
from crystalline_web.engrams.queries import lookup, paging
from crystalline_web.engrams.queries.lookup import COLUMNS, Located
from crystalline_web.errors import Invalid
from crystalline_web.markup.links import address, split_domain

PLAIN_LINK = "links_to"
MOST_NODES = 500


class Edge(NamedTuple):
    source: Located
    target: Located
    type: str

    @property
    def order(self) -> tuple[str, ...]:
        source, target = self.source, self.target
        return source.domain.name, source.permalink, target.domain.name, target.permalink, self.type


def moment(seconds: float) -> str:
    return dates.utc(max(seconds, 0))


def backlinks(caller: Caller, targets: Collection[Located]) -> list[Edge]:
    rows = sql.rows(
        f"SELECT l.text, l.relation, {COLUMNS} FROM engrams_name n CROSS JOIN engrams_link l "
        f"CROSS JOIN engrams_engram e WHERE {sql.among('n.engram_id')} AND l.key = n.key "
        "AND (l.target_domain != '' OR l.domain_id = n.domain_id) AND e.id = l.engram_id",
        sql.listed(wanted := {target.id for target in targets}),
    )
    readable = {row[3] for row in rows} and {domain.id for domain in caller.engram_domains}
    found = [(lookup.located(caller, row[2:]), row[0], row[1]) for row in rows if row[3] in readable]
    return [edge for edge in _edges(caller, found) if edge.target.id in wanted]


def linking_to(caller: Caller, target: Located) -> list[Located]:
    return list(dict.fromkeys(edge.source for edge in backlinks(caller, [target])))


def outgoing(caller: Caller, sources: Collection[Located]) -> list[Edge]:
    by_id = {source.id: source for source in sources}
    statement = f"SELECT engram_id, text, relation FROM engrams_link WHERE {sql.among('engram_id')}"
    return _edges(caller, [(by_id[row[0]], row[1], row[2]) for row in sql.rows(statement, sql.listed(by_id))])


def _edges(caller: Caller, written: list[tuple[Located, str, str]]) -> list[Edge]:
    resolved = lookup.resolve(caller, [(source.domain, text) for source, text, _ in written])
    edges = {
        Edge(source, target, relation or PLAIN_LINK)
        for source, text, relation in written
        if (target := resolved.get((source.domain, text))) and target.id != source.id
    }
    return sorted(edges, key=lambda edge: edge.order)


def build_context(
    caller: Caller,
    anchor: str,
    *,
    depth: int = 1,
    domains: Collection[str] | None = None,
    timeframe: str | None = None,
    max_related: int = 10,
) -> dict[str, Any]:
    """The anchor and what lies within `depth` links of it, in either direction, the nearest first."""
    paging.check_range("depth", depth, 1, 3)
    paging.check_range("max_related", max_related, 0, MOST_NODES)
    allowed = {domain.id for domain in lookup.searched(caller, domains)}
    since = dates.since(timeframe) if timeframe else None
    frontier, truncated = _anchors(caller, anchor, domains)
    depths = dict.fromkeys(frontier, 0)
    room = max_related
    for step in range(1, depth + 1):
        edges = [*outgoing(caller, frontier), *backlinks(caller, frontier)]
        edges.sort(key=lambda edge: edge.type == PLAIN_LINK)
        ends = (end for edge in edges for end in edge[:2] if isinstance(end, Located))
        near = _changed_since(
            since, [e for e in dict.fromkeys(ends) if e not in depths and e.domain.id in allowed]
        )
        frontier, truncated = near[:room], truncated or len(near) > room
        depths |= dict.fromkeys(frontier, step)
        room -= len(frontier)
    return {"anchor": anchor, "truncated": truncated, **_drawing(caller, depths)}


def graph(caller: Caller, domains: Collection[str] | None = None, limit: int = 200) -> dict[str, Any]:
    """The engrams that changed last, with the links among them."""
    paging.check_range("limit", limit, 1, MOST_NODES)
    rows = sql.rows(
        f"SELECT {COLUMNS} FROM engrams_engram e WHERE {sql.among('e.domain_id')} "
        "ORDER BY e.changed_at DESC, e.id LIMIT %s",
        sql.listed(domain.id for domain in lookup.searched(caller, domains)),
        limit + 1,
    )
    nodes = {lookup.located(caller, row): 0 for row in rows[:limit]}
    return {"truncated": len(rows) > limit, **_drawing(caller, nodes)}


def _anchors(caller: Caller, anchor: str, domains: Collection[str] | None) -> tuple[list[Located], bool]:
    if not anchor.endswith("/*"):
        only = next(iter(domains)) if domains and len(domains) == 1 else None
        return [lookup.current(caller, anchor, only)[0]], False
    name, pattern = split_domain(sql.storable(anchor))
    if not name:
        raise Invalid("an anchor with /* must be an address, such as crystalline://domain/folder/*")
    rows = sql.rows(f"SELECT {COLUMNS} FROM engrams_engram e WHERE e.domain_id = %s", caller.domain(name).id)
    prefix = normal(pattern[:-1])
    found = sorted((row for row in rows if row[3].casefold().startswith(prefix)), key=lambda row: row[3])
    return [lookup.located(caller, row) for row in found[: paging.MOST]], len(found) > paging.MOST


def _changed_since(since: float | None, engrams: list[Located]) -> list[Located]:
    if since is None:
        return engrams
    statement = f"SELECT id FROM engrams_engram WHERE {sql.among('id')} AND changed_at >= %s"
    recent = {row[0] for row in sql.rows(statement, sql.listed(one.id for one in engrams), since)}
    return [one for one in engrams if one.id in recent]


def _drawing(caller: Caller, depths: dict[Located, int]) -> dict[str, Any]:
    facts, ids = _facts(depths), {one.id for one in depths}
    edges = [edge for edge in outgoing(caller, depths) if edge.target.id in ids]
    return {
        "nodes": [
            one.brief() | {"url": _url(one), "depth": step} | facts.get(one.id, {})
            for one, step in depths.items()
        ],
        "edges": [{"from": _url(edge.source), "to": _url(edge.target), "type": edge.type} for edge in edges],
    }


def _facts(engrams: Iterable[Located]) -> dict[int, dict[str, Any]]:
    columns = "id, type, status, substr(text, body_start + 1, 500)"
    rows = sql.rows(
        f"SELECT {columns} FROM engrams_engram WHERE {sql.among('id')}", sql.listed(e.id for e in engrams)
    )
    blank = fulltext.Query.parse("")
    return {
        row[0]: {"type": row[1], "status": row[2], "snippet": fulltext.snippet(row[3], blank)} for row in rows
    }


def _url(engram: Located) -> str:
    return address(engram.domain.name, engram.permalink)
