"""Searching engrams."""

import json
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any, Literal, get_args

from crystalline_web.access.caller import Caller
from crystalline_web.engrams import fulltext, sql
from crystalline_web.engrams.fulltext import Found, Query, Selection, fragments
from crystalline_web.engrams.models import SEARCH, TITLES
from crystalline_web.engrams.naming import Rank
from crystalline_web.engrams.parse import normal
from crystalline_web.engrams.queries import lookup, paging
from crystalline_web.engrams.queries.filters import Filters
from crystalline_web.errors import Invalid
from crystalline_web.markup.links import address, parse_address

SearchType = Literal["hybrid", "text", "semantic", "title", "permalink"]
_SHORTEST_FRAGMENT = 3


def selection(caller: Caller) -> Selection:
    return SEARCH.select([domain.id for domain in caller.engram_domains])


def search(
    caller: Caller,
    query: str | Query = "",
    *,
    domains: Collection[str] | None = None,
    type: str | None = None,
    tags: Iterable[str] = (),
    status: str | None = None,
    metadata_filters: Mapping[str, Any] | None = None,
    after: str | None = None,
    search_type: str = "hybrid",
    limit: int = 10,
    page: int = 1,
    used: Selection | None = None,
    count_to: int | None = None,
) -> dict[str, Any]:
    """`mode` says how the hits were found: by `text`, a `partial` match of it, `title` or `permalink`.

    `used` is from `selection`, and saves reading again what this request has read. `count_to` is
    `fulltext.search`'s.
    """
    if search_type not in get_args(SearchType):
        raise Invalid(f"search_type must be one of {', '.join(get_args(SearchType))}, not {search_type!r}")
    parsed = Query.parse(sql.storable(query)) if isinstance(query, str) else query
    offset = paging.offset(page, limit)
    searched = lookup.searched(caller, domains)
    filters = Filters.of(searched, type, tags, status, metadata_filters or {}, after)
    scopes = [domain.id for domain in searched]
    if search_type in ("title", "permalink") and parsed.text.strip():
        mode, found = search_type, _by_name(caller, parsed.text, search_type, scopes, filters, offset, limit)
    else:
        loosen = search_type != "text"
        found = fulltext.search(
            used if used and used.scopes == scopes else SEARCH.select(scopes),
            parsed,
            offset=offset,
            limit=limit,
            labels=filters.labels,
            keep=filters.keep,
            loosen=loosen,
            count_to=count_to,
        )
        mode = "partial" if found.partial and found.total else "text"
        if not found.total and loosen and _may_be_fragment(parsed):
            found = _by_name(caller, parsed.text, "title", scopes, filters, offset, limit)
            mode = "title" if found.total else mode
    hits = _hits(caller, found, parsed)
    return {**paging.paged(found.total, page, limit, len(hits)), "mode": mode, "hits": hits}


def _may_be_fragment(query: Query) -> bool:
    """The start of a word that is still being typed, or symbols alone."""
    text = query.text.strip()
    return bool(text) and (len(text) >= _SHORTEST_FRAGMENT or not text.isascii()) and len(query.stems) <= 3


def _by_name(
    caller: Caller, text: str, kind: str, scopes: list[int], filters: Filters, offset: int, limit: int
) -> Found:
    """Titles that hold each word of the query, or permalinks that hold it or fit it as a glob."""
    if kind == "permalink" and (named := parse_address(text.strip())):
        text, scopes = named.permalink, [scope for scope in scopes if scope == caller.domain(named.domain).id]
    wanted = normal(text)
    is_glob = kind == "permalink" and "*" in wanted
    pieces = sorted(wanted.split("*") if is_glob else wanted.split(), key=len)[-8:]
    holds = f" AND {sql.contains('key')}" * len(pieces)
    few = fragments.candidates(TITLES, scopes, pieces) if kind == "title" else None
    # Adding 0 keeps the planner from the index of ranks.
    where = f"{sql.among('domain_id')} AND rank" if few is None else f"{sql.among('engram_id')} AND rank + 0"
    rows = sql.rows(
        f"SELECT key, engram_id FROM engrams_name WHERE {where} = %s{holds}",
        *(sql.listed(scopes if few is None else few), int(Rank[kind.upper()]), *pieces),
    )
    glob = wanted.replace("[", "[[]").replace("?", "[?]")
    scores = {
        engram: round((1 + key.startswith(wanted)) * min(len(wanted) / len(key), 1), 4)
        for key, engram in sorted(rows)
        if not is_glob or fnmatchcase(key, glob)
    }
    if scores and (filters.labels or filters.keep):
        keep = filters.keep or set
        passing = fulltext.search(
            SEARCH.select(scopes),
            Query.parse(""),
            limit=len(scores),
            labels=filters.labels,
            keep=lambda ids: keep([engram for engram in ids if engram in scores]),
        )
        kept = dict(passing.hits)
        scores = {engram: score for engram, score in scores.items() if engram in kept}
    return Found(len(scores), sorted(scores.items(), key=lambda hit: -hit[1])[offset : offset + limit])


def _hits(caller: Caller, found: Found, query: Query) -> list[dict[str, Any]]:
    if not found.hits:
        return []
    columns = "id, domain_id, permalink, title, path, type, status, details, body_start, text"
    statement = f"SELECT {columns} FROM engrams_engram WHERE {sql.among('id')}"
    rows = {row[0]: row[1:] for row in sql.rows(statement, sql.listed(engram for engram, _ in found.hits))}
    hits = []
    for engram, score in found.hits:
        if engram in rows:
            domain_id, permalink, title, path, kind, status, details, body_start, text = rows[engram]
            domain = caller.snapshot.domains_by_id[domain_id].name
            meta, tags, *_ = json.loads(details)
            shown = fulltext.snippet(text[body_start:].strip() or str(meta.get("description") or ""), query)
            hit = {"domain": domain, "permalink": permalink, "title": title, "snippet": shown, "score": score}
            hits.append(
                hit
                | {
                    "url": address(domain, permalink),
                    "path": path,
                    "type": kind,
                    "status": status,
                    "tags": tags,
                }
            )
    return hits
