"""The queue as the tool, the API and the routing block give it."""

from collections import Counter
from collections.abc import Collection, Sequence

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import PageRight
from crystalline_web.engrams.queries import paging
from crystalline_web.engrams.queries.aside import set_aside
from crystalline_web.errors import Forbidden, Invalid
from reflection import projection
from reflection.queries import review, waiting
from reflection.queue.guidance import GUIDANCE
from reflection.queue.items import KINDS, Item, Row, Scope


def require_curator(caller: Caller, names: Sequence[str]) -> None:
    for name in names:
        if caller.page_right(projection.served_domain(caller, name)) < PageRight.CURATE:
            raise Forbidden(f"the queue of {name} is for its curators, who may edit its engrams")


def _tally(items: Collection[Item]) -> dict[str, int]:
    counted = Counter(item.kind for item in items)
    return {kind: counted[kind] for kind in KINDS}


def reflect(
    caller: Caller, domains: Sequence[str] = (), kinds: Sequence[str] = (), page: int = 1, limit: int = 10
) -> Row:
    """`kinds` are those of `KINDS`, or the `what` of single items. The answer's `kinds` counts them all."""
    start = paging.offset(page, limit)
    if unknown := [kind for kind in kinds if kind not in KINDS and kind not in GUIDANCE]:
        raise Invalid(f"{unknown[0]!r} is no kind of item; choose from {', '.join([*KINDS, *GUIDANCE])}")
    require_curator(caller, domains)
    scope = review.curated(caller, domains)
    # A run can clear nothing elsewhere.
    scope = [one for one in scope if domains or not caller.run_domains or one.name in caller.run_domains]
    aside = set_aside(caller)
    items = [item for item in waiting.outlines(caller, scope) if not aside or item.fingerprint not in aside]
    chosen = [item for item in items if not kinds or item.kind in kinds or item.what in kinds]
    shown = waiting.in_full(Scope(caller, scope), chosen[start : start + limit])
    return paging.paged(len(chosen), page, limit, len(shown)) | {
        "scope": [domain.name for domain in scope],
        "kinds": _tally(items),
        "queue": [item.row(number, caller.now) for number, item in enumerate(shown, start + 1)],
        "guidance": {item.what: GUIDANCE[item.what] for item in shown},
    }


def summary(caller: Caller, domain: str) -> Row:
    """Whoever reads the pages without curating them has no items."""
    items = waiting.outlines(caller, review.curated(caller, [domain]))
    return {
        "review": len(items),
        "kinds": _tally(items),
        "whats": dict(sorted(Counter(item.what for item in items).items())),
        "oldest_age_secs": max((int(max(0, caller.now - item.since)) for item in items), default=None),
    }


def counts(caller: Caller) -> dict[str, int]:
    """For each domain that the caller curates."""
    scope = review.curated(caller)
    counted = Counter(item.domain for item in waiting.outlines(caller, scope))
    return {domain.name: counted[domain.name] for domain in scope}
