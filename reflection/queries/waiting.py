"""Counting and ordering the Review without projecting every page in it on every request.

For each curator it keeps the outline of each domain's items, until that domain, a source of it or access
changes. An outline is never shown: the items of one screenful are found afresh.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, cast

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from reflection import too_wide
from reflection.queries import review
from reflection.queue import sources
from reflection.queue.items import Elsewhere, Item, Ranked, Scope, in_order, ranked
from reflection.queue.revisions import Kept

# How many curators' outlines are kept at a time.
_CURATORS = 64


class _Sight(NamedTuple):
    """Beside the snapshot, all that decides what a caller sees. Leases and lists run out with time."""

    reader: int
    run_domains: tuple[str, ...] | None
    opens: tuple[int, ...]
    scan: str


def kept(caller: Caller, name: str) -> Kept[int, Any]:
    """For what rests on this caller's items. Its tokens come from `states`."""
    opens = tuple(domain.id for domain in caller.engram_domains)
    by_sight = caller.snapshot.memo.setdefault(name, lru_cache(_CURATORS)(lambda _: Kept()))
    sight = _Sight(caller.reader, caller.run_domains, opens, too_wide.last_scan())
    return cast(Callable[[_Sight], Kept[int, Any]], by_sight)(sight)


def states(scope: Scope) -> dict[int, tuple[object, Elsewhere]]:
    """By domain id, all that its items rest on but who looks at them."""
    return {pk: (scope.revisions.get(pk), outside) for pk, outside in sources.elsewhere(scope).items()}


def _outlined(scope: Scope, finders: Sequence[Callable[[Scope], Iterator[Item]]]) -> dict[int, list[Item]]:
    found, caller = defaultdict(list), scope.caller
    for find in finders:
        finder = review.FINDERS.index(find)
        for item in find(scope):
            # One without a time of its own is the newest, however long it is kept.
            since = math.inf if item.since == caller.now else item.since
            outline = item._replace(title=None, heading=None, details=dict, since=since, finder=finder)
            found[caller.snapshot.domains[item.domain].id].append(outline)
    return found


def _unordered(caller: Caller, domains: Sequence[DomainFacts]) -> list[Ranked]:
    def look(ids: Collection[int]) -> dict[int, list[Ranked]]:
        own = kept(caller, "outlines of pages").by_key(
            ids, scope.page_tokens, lambda ids: _outlined(scope.of(ids), review.OF_PAGES)
        )
        changed = scope.of(ids)
        # A source can change and change back, so the items have to rest on the very state in their token.
        changed.elsewhere = {pk: tokens[pk][1] for pk in ids}
        more = _outlined(changed, review.OF_ENGRAMS)
        return {pk: ranked([*own[pk], *more[pk]]) for pk in ids}

    if not domains:
        return []
    tokens = states(scope := Scope(caller, domains))
    return kept(caller, "outlines").of(scope.by_id, tokens, look)


def outlines(caller: Caller, domains: Sequence[DomainFacts]) -> list[Item]:
    """`review.open_items` without titles, headings and details."""
    return in_order(_unordered(caller, domains))


def count(caller: Caller) -> int:
    return len(_unordered(caller, review.curated(caller)))


def in_full(caller: Caller, chosen: Sequence[Item], *, asks: bool = True) -> list[Item]:
    """The items of these outlines as they are now. One that has just been cleared is left out."""
    found: dict[object, Item] = {}
    for finder in {one.finder for one in chosen}:
        own = [one for one in chosen if one.finder == finder]
        domains = review.curated(caller, [one.domain for one in own])
        scope = Scope(caller, domains, {one.page for one in own}, asks=asks)
        found |= {item.identity: item for item in review.FINDERS[finder](scope)}
    return [found[one.identity] for one in chosen if one.identity in found]
