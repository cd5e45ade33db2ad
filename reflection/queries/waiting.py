"""Counting and ordering the Review without projecting every page in it on every request.

For each curator it keeps the outline of each domain's items, until that domain, a source of it or access
changes. An outline is never shown: the items of one screenful are found afresh.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any, NamedTuple, cast

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.recent import Recent
from reflection.queries import review
from reflection.queue import sources, unreflected
from reflection.queue.items import Item, Ranked, Scope, in_order, ranked
from reflection.queue.revisions import Kept, Revisions, Tokens

# How many curators' outlines are kept at a time.
_CURATORS = 64

type Finder = Callable[[Scope], Iterator[Item]]


class _Sight(NamedTuple):
    """Beside the snapshot, all that decides what a caller sees. Leases and lists run out with time."""

    reader: int
    run_domains: tuple[str, ...] | None
    opens: tuple[int, ...]
    scan: str


def kept(caller: Caller, name: str, revisions: Revisions) -> Kept[int, Any]:
    """For what rests on this caller's items. Its tokens come from `revisions`."""
    opens = tuple(domain.id for domain in caller.engram_domains)
    by_sight = caller.snapshot.memo.setdefault(name, Recent(_CURATORS))
    sight = _Sight(caller.reader, caller.run_domains, opens, revisions.scan)
    return cast(Recent[Kept[int, Any]], by_sight).get(sight, Kept)


def _outlined(scope: Scope, finders: Sequence[Finder]) -> dict[int, list[Item]]:
    found, caller = defaultdict(list), scope.caller
    for find in finders:
        finder = review.FINDERS.index(find)
        for item in find(scope):
            # One without a time of its own is the newest, however long it is kept.
            since = math.inf if item.since == caller.now else item.since
            outline = item._replace(title=None, heading=None, details=dict, since=since, finder=finder)
            found[caller.snapshot.domains[item.domain].id].append(outline)
    return found


class Pile(NamedTuple):
    """Outlines of one domain and one kind, in order."""

    what: str
    blocking: bool
    items: list[Ranked]


def _piled(items: Iterable[Item]) -> list[Pile]:
    found = defaultdict(list)
    for one in ranked(items):
        found[one[1].what, one[1].blocking].append(one)
    return [Pile(*kind, items) for kind, items in found.items()]


def piles(caller: Caller, domains: Sequence[DomainFacts]) -> list[Pile]:
    def look(ids: Collection[int]) -> dict[int, list[Pile]]:
        changed, now = scope.of(ids), scope.revisions

        def part(name: str, tokens: Tokens, *finders: Finder) -> dict[int, list[Item]]:
            return kept(caller, name, now).by_key(
                ids,
                tokens,
                lambda some: _outlined(changed if len(some) == len(ids) else scope.of(some), finders),
            )

        parts = [
            part("outlines of pages", now.pages, *review.OF_PAGES),
            part("outlines of engrams", now.own, unreflected.unreflected),
            _outlined(changed, [sources.stale]),
        ]
        return {pk: _piled(item for one in parts for item in one[pk]) for pk in ids}

    if not domains:
        return []
    scope = Scope(caller, domains)
    return kept(caller, "outlines", scope.revisions).of(scope.by_id, scope.revisions.all, look)


def size(of: Iterable[Pile]) -> int:
    return sum(len(pile.items) for pile in of)


def merged(of: Iterable[Pile]) -> Iterator[Item]:
    """In order, at the cost of only as many as are taken."""
    yield from (item for _, item in heapq.merge(*(pile.items for pile in of), key=itemgetter(0)))


def outlines(caller: Caller, domains: Sequence[DomainFacts]) -> list[Item]:
    """`review.open_items` without titles, headings and details."""
    return in_order(one for pile in piles(caller, domains) for one in pile.items)


def count(caller: Caller) -> int:
    return size(piles(caller, review.curated(caller)))


def in_full(caller: Caller, chosen: Sequence[Item], *, asks: bool = True) -> list[Item]:
    """The items of these outlines as they are now. One that has just been cleared is left out."""
    found: dict[object, Item] = {}
    for finder in {one.finder for one in chosen}:
        own = [one for one in chosen if one.finder == finder]
        domains = review.curated(caller, [one.domain for one in own])
        scope = Scope(caller, domains, {(one.page, one.section) for one in own}, asks=asks)
        found |= {item.identity: item for item in review.FINDERS[finder](scope)}
    return [found[one.identity] for one in chosen if one.identity in found]
