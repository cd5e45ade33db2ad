"""Yeses, and whom each section of a page reaches. Names of readers are for managers."""

from datetime import datetime
from typing import NamedTuple

from crystalline_web.access import rule
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import Audience, DomainFacts
from crystalline_web.access.queries import readers
from reflection import projection
from reflection.audience.queries.troubles import section_name
from reflection.format.content import Section
from reflection.judge import Given, Judge
from reflection.projection import Seen
from reflection.queries import pages


class Listed(NamedTuple):
    id: int
    path: str
    title: str
    source: str
    by: str
    at: datetime
    holds: bool
    sections: list[str]
    for_whom: str
    may_take_back: bool


class Reach(NamedTuple):
    section: str
    source: str
    # passes, shared or too_wide
    state: str
    by: str = ""
    withheld_from: str = ""


def listed(caller: Caller, name: str, path: str = "") -> list[Listed]:
    """Newest first: those from domains that the caller may open, and the caller's own."""
    domain = readers.asked_about(caller, name)
    given = [
        yes
        for yeses in Judge(caller.snapshot, domain).yeses.values()
        for yes in yeses
        if caller.may_open(yes.source) or yes.giver == caller.reader
    ]
    seen = {one.page.id: one for one in pages.seen_pages(caller, {yes.page for yes in given})}
    rows = (_listed(seen[yes.page], yes) for yes in given if yes.page in seen)
    return sorted((row for row in rows if path in ("", row.path)), reverse=True)


def _listed(seen: Seen, yes: Given) -> Listed:
    caller = seen.caller
    released = (
        one for one in seen.sections.values() if dict(one.trace.draws_on).get(yes.source) in yes.releases
    )
    return Listed(
        *(yes.id, seen.page.path, seen.title, yes.source, yes.giver_name, yes.given_at, yes.holds),
        sections=[section_name(seen, one.id) for one in released],
        for_whom=for_whom(caller, seen.domain, yes.recorded),
        may_take_back=caller.manages(seen.domain) or yes.giver == caller.reader,
    )


def for_whom(caller: Caller, domain: DomainFacts, recorded: Audience) -> str:
    if recorded.everyone:
        return "everyone"
    if caller.manages(domain):
        here = readers.some_names(caller.snapshot, recorded.accounts)
    else:
        here = _accounts(len(recorded.accounts))
    return here + (f"; {len(recorded.github):,} on GitHub" if recorded.github else "")


def _accounts(count: int) -> str:
    return f"{count:,} account{'s' * (count != 1)}"


def reach(caller: Caller, name: str, path: str) -> tuple[str, list[Reach]]:
    """The page's title, and each section's sources in other domains that the caller may open."""
    readers.asked_about(caller, name)
    seen = projection.see(caller, name, path)
    return seen.title, [
        _reach(seen, section, source, release)
        for section in seen.sections.values()
        for source, release in section.trace.draws_on
        if caller.may_open(source)
    ]


def _reach(seen: Seen, section: Section, source: str, release: str) -> Reach:
    label = section_name(seen, section.id)
    if seen.judge.passes(source):
        return Reach(label, source, "passes")
    if yes := seen.judge.released_by(seen.page.id, source, release):
        return Reach(label, source, "shared", by=yes.giver_name)
    return Reach(label, source, "too_wide", withheld_from=_withheld_from(seen, section))


def _withheld_from(seen: Seen, section: Section) -> str:
    """Empty where the answer would tell of a domain that the caller cannot open."""
    caller, world = seen.caller, seen.caller.snapshot
    sources = dict(section.trace.draws_on)
    if not all(map(caller.may_open, sources)):
        return ""
    missing = rule.audience(world, seen.domain).accounts - seen.judge.viewers(seen.page.id, section.trace)
    involved = [seen.domain, *(world.domains[name] for name in sources if name in world.domains)]
    if not missing:
        return "nobody yet"
    return (
        readers.some_names(world, missing) if all(map(caller.manages, involved)) else _accounts(len(missing))
    )
