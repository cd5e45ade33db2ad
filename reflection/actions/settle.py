"""Settling: a curator accepts people's changes as they stand, so that they are feedback no longer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from crystalline_web.access.caller import Caller, locked
from crystalline_web.access.facts import PageRight
from reflection import projection
from reflection.actions.desk import Desk
from reflection.format import block
from reflection.format.content import Section
from reflection.projection import Seen
from reflection.queue import feedback


class Settled(NamedTuple):
    path: str
    checksum: str
    # The ids of the sections that were waiting.
    settled: list[str]


def settle(
    caller: Caller,
    domain: str,
    path: str,
    sections: Sequence[str] | None = None,
    expected_checksum: str | None = None,
) -> Settled:
    """The named sections, removed ones too, or all that the caller sees. No text or source changes."""
    with locked(caller) as caller:
        desk = Desk.open(caller, domain, path, PageRight.CURATE)
        seen = desk.require_readable()
        desk.require_current(expected_checksum)
        waiting = {one.section.id for one in feedback.differences(seen)}
        if sections:
            waiting &= {_named(seen, name, waiting).id for name in sections}
        if not waiting:
            return Settled(path, seen.checksum, [])
        parts = [_accepted(one) if one.id in waiting else one for one in desk.content.sections]
        baseline = {key: one for key, one in desk.content.baseline_by_id.items() if key not in waiting}
        baseline |= {one.id: one for one in parts if one.id in waiting and not one.empty}
        page = desk.save(parts, baseline)
        return Settled(path, Seen(caller, desk.domain, page).checksum, sorted(waiting))


def _named(seen: Seen, name: str, waiting: set[str]) -> Section:
    removed = (one for key, one in seen.baseline.items() if key in waiting and key not in seen.sections)
    return projection.find_section([*seen.sections.values(), *removed], name)


def _accepted(section: Section) -> Section:
    kept = {key: value for key, value in section.record.items() if key not in block.STATE_KEYS}
    return replace(section, record=kept)
