"""Engrams that no page of their domain cites, by top folder."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from crystalline_web import manifest
from crystalline_web.engrams import sql
from reflection import store
from reflection.queries import pages
from reflection.queue.items import Item, Row, Scope
from reflection.queue.revisions import Kept

_NAMED = 10


class _Folder(NamedTuple):
    domain_id: int
    name: str
    size: int
    since: float
    # The time and permalink of the newest: what was left out on purpose must not stand in their way.
    newest: list[tuple[float, str]]

    def row(self) -> Row:
        return {"folder": self.name, "count": self.size, "engrams": [name for _, name in self.newest]}


def _folders(
    ids: Collection[int], sections: Collection[int] = (), page_ids: Collection[int] = ()
) -> dict[int, list[_Folder]]:
    """These section rows and pages do not count as citing anything."""
    cited = set(
        sql.rows(
            f"SELECT domain_id, engram FROM reflection_citation WHERE {sql.among('domain_id')} "
            f"AND source = '' AND NOT {sql.among('section_row')} AND NOT {sql.among('page_id')}",
            *(sql.listed(ids), sql.listed(sections), sql.listed(page_ids)),
        )
    )
    uncited: dict[tuple[int, str], list[tuple[float, str]]] = defaultdict(list)
    for domain, permalink, path, changed_at in sql.rows(
        "SELECT domain_id, permalink, path, changed_at FROM engrams_engram "
        f"WHERE {sql.among('domain_id')} AND NOT retired",
        sql.listed(ids),
    ):
        if (domain, permalink) not in cited:
            folder, below, _ = path.partition("/")
            if below or not manifest.is_manifest(path):
                uncited[domain, folder if below else ""].append((changed_at, permalink))
    found = defaultdict(list)
    for (domain, folder), engrams in uncited.items():
        found[domain].append(
            _Folder(domain, folder, len(engrams), min(engrams)[0], heapq.nlargest(_NAMED, engrams))
        )
    return found


_for_those_who_see_all = Kept[_Folder]()


def unreflected(scope: Scope) -> Iterator[Item]:
    """Only a section that the caller sees counts as citing an engram."""
    withheld = pages.withheld(scope.caller, scope.domains, scope.revisions)
    untrusted = [] if scope.caller.is_admin else scope.revisions.untrusted
    unseen = {one.page for one in withheld}.union(untrusted)
    partly = (
        {page.domain_id for page in store.by_ids(unseen).values()} & scope.by_id.keys() if unseen else set()
    )
    whole = [pk for pk in scope.by_id if pk not in partly]
    found = _for_those_who_see_all.of(whole, scope.revisions.own, _folders)
    for folders in _folders(partly, [one.row for one in withheld], untrusted).values() if partly else ():
        found += folders
    for one in found:
        name, state = scope.by_id[one.domain_id].name, f"{one.name}/{one.size} {one.newest[0]}"
        yield Item("unreflected", name, None, None, None, None, one.since, state, one.row)
