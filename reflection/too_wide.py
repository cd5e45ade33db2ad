"""The sections that are too wide, found without loading a page. They are the same for every reader."""

from collections.abc import Collection
from typing import Any, NamedTuple, cast

from crystalline_web.access.facts import Snapshot
from reflection import clearing
from reflection.clearing import Cited
from reflection.judge import Judge
from reflection.queue.revisions import Kept, Revisions


class Wide(NamedTuple):
    judge: Judge
    section: Cited
    # The domains that it is too wide for.
    sources: list[str]


_foreign = Kept[Cited]()


def foreign(ids: Collection[int], revisions: Revisions) -> dict[int, list[Cited]]:
    """Every section that cites another domain, by the id of its own."""
    return _foreign.by_key(ids, revisions.pages, clearing.cited)


def kept(snapshot: Snapshot, name: str, revisions: Revisions) -> Kept[Any]:
    """It lasts until the readers change, or a scan takes them in."""
    return cast(Kept[Any], snapshot.memo.setdefault((name, revisions.scan), Kept()))


def judges(snapshot: Snapshot, ids: Collection[int], revisions: Revisions) -> dict[int, Judge]:
    """A yes or a clearance changes only with its domain's revision, or in a scan."""

    def look(ids: Collection[int]) -> dict[int, list[Judge]]:
        return {pk: [judge] for pk, judge in Judge.together(snapshot, ids).items()}

    return {
        judge.domain.id: judge for judge in kept(snapshot, "judges", revisions).of(ids, revisions.pages, look)
    }


def sections(snapshot: Snapshot, ids: Collection[int], revisions: Revisions) -> list[Wide]:
    def look(ids: Collection[int]) -> dict[int, list[Wide]]:
        cited = foreign(ids, revisions)
        return {
            pk: [Wide(judge, one, wide) for one in cited[pk] if (wide := judge.too_wide(one.page, one.trace))]
            for pk, judge in judges(snapshot, ids, revisions).items()
        }

    return kept(snapshot, "too wide", revisions).of(ids, revisions.pages, look)
