"""Counting and ordering the Review without projecting every page in it on every request.

For each curator it keeps the outline of each domain's items, until that domain, a source of it or access
changes. An outline is never shown: the items of one screenful are found afresh.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from reflection.queries import review
from reflection.queries.sight import kept
from reflection.queue import sources, unreflected
from reflection.queue.items import Item, Ranked, Scope, in_order, ranked

type Finder = Callable[[Scope], Iterator[Item]]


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


def _piled(items: Iterable[Ranked]) -> list[Pile]:
    found = defaultdict(list)
    for one in items:
        found[one[1].what, one[1].blocking].append(one)
    return [Pile(*kind, items) for kind, items in found.items()]


def _joined(piles: list[Pile], more: list[Item]) -> list[Pile]:
    """The piles stay as they are, unless one of `more` has waited longer than the rest of its section."""
    waiting = {key[1]: key[0] for pile in piles for key, _ in pile.items} if more else {}
    if any(one.since < waiting.get(one.place, -math.inf) for one in more):
        return _piled(ranked([*more, *(item for pile in piles for _, item in pile.items)]))
    return [*piles, *_piled(ranked(more, waiting))]


def piles(scope: Scope) -> list[Pile]:
    def of_pages(ids: Collection[int]) -> dict[int, list[Pile]]:
        return {pk: _piled(ranked(items)) for pk, items in _outlined(scope.of(ids), review.OF_PAGES).items()}

    def uncited(ids: Collection[int]) -> dict[int, list[Item]]:
        return _outlined(scope.of(ids), [unreflected.unreflected])

    def look(ids: Collection[int]) -> dict[int, list[Pile]]:
        piled = kept(caller, "outlines of pages", now).by_key(ids, now.pages, of_pages)
        folders = kept(caller, "outlines of engrams", now).by_key(ids, now.own, uncited)
        stale = _outlined(scope.of(ids), [sources.stale])
        return {pk: _joined(piled[pk], [*folders[pk], *stale[pk]]) for pk in ids}

    if not scope.domains:
        return []
    caller, now = scope.caller, scope.revisions
    return kept(caller, "outlines", now).of(scope.by_id, now.all, look)


def size(of: Iterable[Pile]) -> int:
    return sum(len(pile.items) for pile in of)


def merged(of: Iterable[Pile]) -> Iterator[Item]:
    """In order, at the cost of only as many as are taken."""
    yield from (item for _, item in heapq.merge(*(pile.items for pile in of), key=itemgetter(0)))


def outlines(caller: Caller, domains: Sequence[DomainFacts]) -> list[Item]:
    """`review.open_items` without titles, headings and details."""
    return in_order(one for pile in piles(Scope(caller, domains)) for one in pile.items)


def count(caller: Caller) -> int:
    return size(piles(Scope(caller, review.curated(caller))))


def in_full(whole: Scope, chosen: Sequence[Item]) -> list[Item]:
    """The items of these outlines, which lie in this scope. One that has just been cleared is left out."""
    found: dict[object, Item] = {}
    for finder in {one.finder for one in chosen}:
        own = [one for one in chosen if one.finder == finder]
        names = {one.domain for one in own}
        ids = [domain.id for domain in whole.domains if domain.name in names]
        scope = whole.of(ids, {(one.page, one.section) for one in own})
        found |= {item.identity: item for item in review.FINDERS[finder](scope)}
    return [found[one.identity] for one in chosen if one.identity in found]
