"""One answer from both sides, for the tools that look across domains."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from crystalline_web.errors import Invalid, Refusal
from crystalline_web.remote.sides import Sides

Answer = dict[str, Any]
Here = Callable[[Mapping[str, Any]], Answer]
Ask = Callable[[str, Mapping[str, Any]], Answer]

# The list in each paged answer, and what orders it, highest first. Each side's own order breaks ties.
_PAGED: dict[str, tuple[str, Callable[[Answer], Any]]] = {
    "search_engrams": ("hits", lambda hit: hit["score"]),
    "recent_activity": ("engrams", lambda engram: engram["changed_at"]),
    "evolve_engrams": ("queue", lambda item: item.get("priority", 0)),
    "reflect": ("queue", lambda item: 0),
}
TOOLS = (*_PAGED, "list_domains", "vocabulary")
_AT_ONCE = 100
_DEEPEST = 2000


def gathered(
    tool: str, given: Mapping[str, Any], here: Here, ask: Ask, sides: Sides, there: list[str]
) -> Answer:
    """`there` are the server's domains to look at. If it cannot be asked, the answer is local and says so."""
    local = here({})
    try:
        if tool == "list_domains":
            return _domains(local, ask(tool, given), sides)
        if tool == "vocabulary":
            return _vocabulary(local, [ask(tool, {"domain": name}) for name in there or [""]])
        return _paged(tool, local, here, lambda changes: ask(tool, {**given, "domains": there, **changes}))
    except Refusal as refusal:
        if refusal.status not in (401, 503):
            raise
        return local | {"notice": f"{refusal.message}, so this covers the domains on this machine alone."}


def _domains(local: Answer, remote: Answer, sides: Sides) -> Answer:
    url = sides.server.url
    own = [
        row | {"pages_at": url} if sides.holds(row["name"], pages=True) else row for row in local["domains"]
    ]
    others = [
        row | {"server": url, "path": None} for row in remote["domains"] if row["name"] not in sides.local
    ]
    return local | {"domains": own + others}


def _vocabulary(local: Answer, remote: list[Answer]) -> Answer:
    merged = dict(local)
    for kind in (key for key, value in local.items() if isinstance(value, list)):
        counts: Counter[str] = Counter()
        for answer in (local, *remote):
            counts.update({row["name"]: row["count"] for row in answer.get(kind, ())})
        ranked = sorted(counts.items(), key=lambda one: (-one[1], one[0]))
        merged[kind] = [{"name": name, "count": count} for name, count in ranked]
    return merged


def _paged(tool: str, local: Answer, here: Here, there: Here) -> Answer:
    (key, order), page, limit = _PAGED[tool], local["page"], local["limit"]
    if page * limit > _DEEPEST:
        raise Invalid(f"across two servers only the first {_DEEPEST:,} are listed; name the domains")
    both = [local if page == 1 else _first(here, key, page * limit), _first(there, key, page * limit)]
    # As on one server, loose matches count only when there is no exact one.
    exact = [one for one in both if one.get("mode") == "text" and one["total"]]
    found = exact or [one for one in both if one["total"]] or [local]
    rows = sorted((row for one in found for row in one[key]), key=order, reverse=True)
    shown = [row | {"n": n} if "n" in row else row for n, row in enumerate(rows, 1)][(page - 1) * limit :][
        :limit
    ]
    merged = found[0] | _summed(*both)
    paging = {"total": sum(one["total"] for one in found), "page": page, "limit": limit, "count": len(shown)}
    return merged | paging | {key: shown}


def _first(side: Here, key: str, wanted: int) -> Answer:
    answer = side({"page": 1, "limit": min(wanted, _AT_ONCE)})
    for page in range(2, -(-min(wanted, answer["total"]) // _AT_ONCE) + 1):
        answer[key] += side({"page": page, "limit": _AT_ONCE})[key]
    return answer


def _summed(local: Answer, remote: Answer) -> Answer:
    """What a queue says beside its rows: its scope, its counts and its guidance."""
    keys = local.keys() & remote.keys() & {"scope", "kinds", "families", "rules", "guidance"}
    return {key: _sum(local[key], remote[key]) for key in keys}


def _sum(ours: Any, theirs: Any) -> Any:
    if isinstance(ours, dict):
        return ours | {key: _sum(ours[key], one) if key in ours else one for key, one in theirs.items()}
    if isinstance(ours, list):
        return ours + [one for one in theirs if one not in ours]
    return ours + theirs if isinstance(ours, int) else ours
