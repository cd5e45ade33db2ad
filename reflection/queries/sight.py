"""Keeping what rests on the sections that one caller sees."""

from typing import Any, NamedTuple, cast

from crystalline_web.access.caller import Caller
from crystalline_web.recent import Recent
from reflection.queue.revisions import Kept, Revisions

# For how many callers each kind of thing is kept at a time.
_CALLERS = 64


class _Sight(NamedTuple):
    """Beside the snapshot, all that decides what a caller sees. Leases and lists run out with time."""

    reader: int
    run_domains: tuple[str, ...] | None
    opens: tuple[int, ...]
    scan: str


def kept(caller: Caller, name: str, revisions: Revisions) -> Kept[Any]:
    """By domain id. Its tokens come from `revisions`."""
    opens = tuple(domain.id for domain in caller.engram_domains)
    by_sight = caller.snapshot.memo.setdefault(name, Recent(_CALLERS))
    sight = _Sight(caller.reader, caller.run_domains, opens, revisions.scan)
    return cast(Recent[Kept[Any]], by_sight).get(sight, Kept)
