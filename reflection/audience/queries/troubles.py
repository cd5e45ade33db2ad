"""What stands wrong under one snapshot, as far as the Review would tell one curator."""

from collections.abc import Iterator
from functools import partial

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import Snapshot
from crystalline_web.access.impact import Finding, Troubles
from crystalline_web.markup.sections import TOP
from reflection import too_wide
from reflection.judge import Given
from reflection.projection import Seen
from reflection.queries import pages, review
from reflection.queue import revisions


def troubles(asker: Caller, snapshot: Snapshot) -> Troubles:
    """`snapshot` may be of a change that is being tried out; the asker's own rights are from before it."""
    curated = [domain.id for domain in review.curated(asker) if domain.id in snapshot.domains_by_id]
    tokens, found = revisions.current(), Troubles()
    for judge, one, wide in too_wide.sections(snapshot, curated, tokens):
        for source in filter(asker.may_open, wide):
            found[one.page, one.section, source] = partial(_wide, asker, one.page, one.section, source)
            if asker.snapshot.domains_by_id[judge.domain.id].repo:
                found["held", one.page] = partial(_held, asker, one.page)
    for judge in too_wide.judges(snapshot, curated, tokens).values():
        for yes in (yes for given in judge.yeses.values() for yes in given):
            if not yes.holds and asker.may_open(yes.source):
                found["yes", yes.id] = partial(_ended, asker, yes)
    return found


def _wide(asker: Caller, page: int, section: str, source: str) -> Iterator[Finding]:
    for seen in pages.seen_pages(asker, [page]):
        text = f"{seen.page.path}, {section_name(seen, section)}, draws on {source}"
        yield Finding("too_wide", seen.domain.name, text, section)


def _held(asker: Caller, page: int) -> Iterator[Finding]:
    return (Finding("held", seen.domain.name, seen.page.path) for seen in pages.seen_pages(asker, [page]))


def _ended(asker: Caller, yes: Given) -> Iterator[Finding]:
    for seen in pages.seen_pages(asker, [yes.page]):
        text = f"{seen.page.path}, shared from {yes.source} by {yes.giver_name} on {yes.given_at:%Y-%m-%d}"
        yield Finding("yeses_ended", seen.domain.name, text, str(yes.id))


def section_name(seen: Seen, section: str) -> str:
    if section not in seen.sections:
        return "a section that awaits review"
    return "the text at the top" if section == TOP else f"“{seen.sections[section].heading}”"
