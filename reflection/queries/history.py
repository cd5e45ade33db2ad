"""A page's older versions, each withheld as its text would be today."""

from functools import lru_cache
from typing import NamedTuple

from crystalline_web.access.caller import Caller
from crystalline_web.errors import NotFound
from reflection import projection
from reflection.format.content import Content, Section
from reflection.judge import Judge
from reflection.models import Version
from reflection.projection import PageView, Seen

# How far back a stale edit can still be merged.
_MERGEABLE = 50


class Listed(NamedTuple):
    # Counts from 1 through the versions that this caller can tell apart.
    number: int
    at: float
    author: str
    # person, agent or disk
    author_kind: str


_parsed = lru_cache(maxsize=512)(Content.loads)


def _distinct(seen: Seen) -> list[tuple[Listed, Seen]]:
    """A version that changed only what the caller does not see is no version to them."""
    judge = Judge(seen.caller.snapshot, seen.domain, seen.page.id)
    found: list[tuple[Listed, Seen]] = []
    last: object = None
    rows = Version.objects.filter(page=seen.page.id).order_by("id")
    for at, author, kind, content in rows.values_list("at", "author", "author_kind", "content"):
        then = Seen(seen.caller, seen.domain, seen.page, judge, _parsed(content))
        shown = [(one.id, one.trace.key) for one in then.sections.values() if not one.empty]
        if shown != last:
            found.append((Listed(len(found) + 1, at, author, kind), then))
        last = shown
    return found


def versions(caller: Caller, domain: str, path: str) -> list[Listed]:
    """Newest first."""
    return [listed for listed, _ in reversed(_distinct(projection.see(caller, domain, path)))]


def version_seen(seen: Seen, number: int) -> Seen:
    if not 0 < number <= len(found := _distinct(seen)):
        raise NotFound(f"{seen.page.path} has no version {number}")
    return found[number - 1][1]


def read_version(caller: Caller, domain: str, path: str, number: int) -> PageView:
    """Its checksum is the present page's, which a restore is checked against."""
    return version_seen(projection.see(caller, domain, path), number).view()


def sections_at(seen: Seen, checksum: str) -> list[Section] | None:
    """What the caller sees today of the version that had this checksum."""
    rows = Version.objects.filter(page=seen.page.id).order_by("-id")
    for pk, then in rows.values_list("id", "checksum")[:_MERGEABLE]:
        if checksum in (then, projection.token(then)):
            old = Seen(seen.caller, seen.domain, seen.page, content=_parsed(rows.get(pk=pk).content))
            hidden = {one.id for one in seen.withheld}
            return [one for one in old.sections.values() if one.id not in hidden]
    return None
