"""Counting and ordering the Review without projecting every page in it on every request.

For each curator it keeps the outline of each domain's items, until that domain, a source of it or access
changes. An outline is never shown: the items of one screenful are found afresh.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from typing import NamedTuple, cast

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from reflection import too_wide
from reflection.queries import review
from reflection.queue import sources
from reflection.queue.items import Item, Ranked, Scope, in_order, ranked
from reflection.queue.revisions import Kept

# How many curators' outlines are kept at a time.
_CURATORS = 64


class _Sight(NamedTuple):
    """Beside the snapshot, all that decides what a caller sees. Leases and lists run out with time."""

    reader: int
    run_domains: tuple[str, ...] | None
    opens: tuple[int, ...]
    scan: str


def _kept(caller: Caller) -> Kept[int, Ranked]:
    opens = tuple(domain.id for domain in caller.engram_domains)
    by_sight = caller.snapshot.memo.setdefault("outlines", lru_cache(_CURATORS)(lambda _: Kept()))
    sight = _Sight(caller.reader, caller.run_domains, opens, too_wide.last_scan())
    return cast(Callable[[_Sight], Kept[int, Ranked]], by_sight)(sight)


def _unordered(caller: Caller, domains: Sequence[DomainFacts]) -> list[Ranked]:
    def look(ids: Collection[int]) -> dict[int, list[Ranked]]:
        changed, found = Scope(caller, [scope.by_id[pk] for pk in ids]), defaultdict(list)
        # A source can change and change back, so the items have to rest on the very state in their token.
        changed.elsewhere = {pk: outside[pk] for pk in ids}
        for finder, find in enumerate(review.FINDERS):
            for item in find(changed):
                # One without a time of its own is the newest, however long it is kept.
                since = math.inf if item.since == caller.now else item.since
                outline = item._replace(title=None, heading=None, details=dict, since=since, finder=finder)
                found[caller.snapshot.domains[item.domain].id].append(outline)
        return {pk: ranked(items) for pk, items in found.items()}

    if not domains:
        return []
    scope = Scope(caller, domains)
    outside = sources.elsewhere(scope)
    tokens = {pk: (scope.revisions.get(pk), outside[pk]) for pk in scope.by_id}
    return _kept(caller).of(scope.by_id, tokens, look)


def outlines(caller: Caller, domains: Sequence[DomainFacts]) -> list[Item]:
    """`review.open_items` without titles, headings and details."""
    return in_order(_unordered(caller, domains))


def count(caller: Caller) -> int:
    return len(_unordered(caller, review.curated(caller)))


def in_full(caller: Caller, chosen: Sequence[Item]) -> list[Item]:
    """The items of these outlines as they are now. One that has just been cleared is left out."""
    found: dict[object, Item] = {}
    for finder in {one.finder for one in chosen}:
        own = [one for one in chosen if one.finder == finder]
        domains = review.curated(caller, [one.domain for one in own])
        scope = Scope(caller, domains, {one.page for one in own})
        found |= {item.identity: item for item in review.FINDERS[finder](scope)}
    return [found[one.identity] for one in chosen if one.identity in found]
