"""A page's older versions, each withheld as its text would be today."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice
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


def _newest_first(seen: Seen) -> Iterator[tuple[Version, Seen]]:
    """A text that was given a foreign source later has it in its earlier versions too."""
    judge, hidden = Judge(seen.caller.snapshot, seen.domain, seen.page.id), {one.id for one in seen.withheld}
    latest: dict[str, Section] = {}
    for version in Version.objects.filter(page=seen.page.id).order_by("-id"):
        parts = _parsed(version.content).sections
        known = tuple(_with_sources_of(latest.get(part.trace.key, part), part) for part in parts)
        latest.update({part.trace.key: part for part in parts if part.trace.key not in latest})
        yield version, Seen(seen.caller, seen.domain, seen.page, judge, Content(known), hidden)


def _with_sources_of(later: Section, part: Section) -> Section:
    cited = {"", *dict(part.trace.draws_on)}
    more = tuple(source for source in later.sources if source.domain not in cited)
    return replace(part, sources=part.sources + more) if more else part


def _distinct(seen: Seen) -> list[tuple[Listed, Seen]]:
    """A version that changed only what the caller does not see is no version to them."""
    found: list[tuple[Listed, Seen]] = []
    last: object = None
    for version, then in reversed(list(_newest_first(seen))):
        shown = [(one.id, one.trace.key) for one in then.sections.values() if not one.empty]
        if shown != last:
            found.append((Listed(len(found) + 1, version.at, version.author, version.author_kind), then))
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
    for version, then in islice(_newest_first(seen), _MERGEABLE):
        if checksum in (version.checksum, projection.token(version.checksum)):
            return list(then.sections.values())
    return None
