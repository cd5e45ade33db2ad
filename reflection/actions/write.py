"""Writing a page, whole or by section. Every door that changes a page's text comes through here."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import PageRight
from crystalline_web.engrams.dates import utc
from crystalline_web.errors import Conflict, Invalid
from crystalline_web.markup import links, nesting
from crystalline_web.markup.sections import TOP
from reflection import clearing, projection, question
from reflection.actions import sourcing
from reflection.actions.desk import Desk, under_lock
from reflection.actions.sourcing import Change
from reflection.format import edits, paths, threadfile
from reflection.format.content import Content, Section
from reflection.judge import Judge
from reflection.projection import Seen
from reflection.queries import files, history

_PENDING = ("changed_at", "changed_by", "answered_by")


@dataclass(frozen=True)
class Edit:
    """One of `markdown`, `operation` and `version`, or `sources` alone."""

    markdown: str | None = None
    # One of `edits.OPERATIONS`, on `section`, with `content`.
    operation: str | None = None
    section: str | None = None
    content: str = ""
    # The number of a version to restore.
    version: int | None = None
    # Permalinks, titles or addresses, by a section's id or heading. Each list replaces that section's.
    sources: Mapping[str, Sequence[str]] | None = None
    expected_checksum: str | None = None
    # Refuse if the page is there.
    create: bool = False
    # With a stale checksum, go ahead if the others changed only other sections.
    merge: bool = False


class Written(NamedTuple):
    path: str
    checksum: str
    created: bool
    ids_assigned: list[str]
    # The sections that were given sources.
    curated: list[str]
    unsourced_sections: list[str]


def write_page(caller: Caller, domain: str, path: str, edit: Edit, *, basis: str | None = None) -> Written:
    """Raises `question.NeedsYes` where the caller's yes would let it through. `basis` is that yes."""

    def work(caller: Caller) -> Written:
        needed = PageRight.CURATE if edit.sources else PageRight.EDIT
        return write_on(Desk.open(caller, domain, path, needed), edit, basis)

    return under_lock(caller, work)


def write_on(
    desk: Desk, edit: Edit, basis: str | None = None, *, forget: Mapping[str, Collection[str]] | None = None
) -> Written:
    """`forget` names sections that drop these source domains, and leave the baseline and the quotes."""
    forget = forget or {}
    parts, elders = _drafted(desk, edit)
    withheld = {one.id for one in desk.seen.withheld} if desk.page else set()
    ordered = edits.with_withheld(parts, desk.content.sections, withheld)
    parts = [part for part in ordered if part.id not in withheld]
    named = {
        projection.find_section(parts, name).id: sourcing.resolve(desk, sources)
        for name, sources in (edit.sources or {}).items()
    }
    for key in forget.keys() & {part.id for part in parts}:
        named[key] = [one for one in desk.content.by_id[key].sources if one.domain not in forget[key]]
    changes = sourcing.sourced(desk, parts, named, elders)
    for change in changes:
        if change.rewritten:
            nesting.check(change.section.text)
    blind = _check_links(desk, changes)
    judge = Judge(
        desk.caller.snapshot, desk.domain, desk.page.id if desk.page else 0, {one.trace.key for one in elders}
    )
    ruling = sourcing.rule_on(desk, judge, changes, basis)

    baseline = _reflect(desk, changes, withheld, forget)
    final = {change.section.id: change.section for change in changes}
    let_go = {*forget, *(change.section.id for change in changes if change.dropped)}
    if desk.page:
        clearing.carry(judge, desk.page.id, ruling.descents)
    page = desk.save(
        [final.get(part.id, part) for part in ordered],
        baseline,
        blind=blind,
        threads=(lambda text, content: _without_quotes(text, content, let_go)) if let_go else None,
    )
    for yes, releases in ruling.covered.items():
        clearing.release_under(yes, releases)
    question.record(desk.caller, desk.domain, page.id, desk.path, ruling.wanted)
    clearing.record_page(desk.caller.snapshot, desk.domain.id, page.id, [one.trace for one in final.values()])
    sent = (edit.markdown or "") + edit.content
    return Written(
        desk.path,
        Seen(desk.caller, desk.domain, page).checksum,
        created=desk.page is None,
        ids_assigned=[
            key for key in final if key != TOP and key not in desk.content.by_id and key not in sent
        ],
        curated=list(named),
        unsourced_sections=[key for key, one in final.items() if key != TOP and not one.sources],
    )


def _drafted(desk: Desk, edit: Edit) -> tuple[list[Section], list[Section]]:
    """The sections that the writer wants, and the older texts that those may be made of."""
    ways, writer = [edit.markdown, edit.operation, edit.version], desk.caller.name
    if ways.count(None) < 2 or (ways.count(None) == 3 and not edit.sources):
        raise Invalid("send markdown for the whole page, or an operation on a section, or sources alone")
    if desk.page is None and (edit.markdown is not None or edit.operation == "append"):
        desk.require_current(edit.expected_checksum)
        desk.require_free(desk.path)
        return edits.whole(edit.content if edit.markdown is None else edit.markdown, [], (), writer), []
    if edit.create and desk.page:
        raise Conflict(f"{desk.path} is already there; choose another path")
    seen = desk.require_readable()
    visible = list(seen.sections.values())
    elders = [*visible, *seen.baseline.values()]
    base = visible
    if not desk.is_current(edit.expected_checksum):
        older = history.sections_at(seen, edit.expected_checksum or "") if edit.merge else None
        if older is None:
            desk.require_current(edit.expected_checksum)
        base = older or visible
        elders += base
    content = seen.content
    taken = {*content.by_id, *content.baseline_by_id, *(thread.section for thread in content.threads)}
    if edit.version is not None:
        restored = history.version_seen(seen, edit.version).sections
        parts = [Section(one.id, one.heading, one.text, front=one.front) for one in restored.values()]
        parts = [part for part in parts if part.id in seen.sections or part.id not in content.by_id]
        # What the writer cannot see of the old version is no reason to remove what stands there now.
        unseen = history.version_seen(seen, edit.version).withheld
        parts += [seen.sections[one.id] for one in unseen if one.id in seen.sections]
        parts.sort(key=lambda part: part.id != TOP)
        elders += restored.values()
    elif edit.markdown is not None:
        parts = edits.whole(
            edit.markdown, base, taken - (seen.baseline.keys() - content.by_id.keys() & _ids_in(edit)), writer
        )
    elif edit.operation is not None:
        target = projection.find_section(base, edit.section) if edit.section else None
        parts = edits.by_section(edit.operation, target, edit.content, base, taken, writer)
    else:
        parts = base
    return (parts if base is visible else edits.merged(base, parts, visible)), elders


def _ids_in(edit: Edit) -> set[str]:
    return {piece.partition(" ")[0] for piece in (edit.markdown or "").split("<!-- r:")[1:]}


def _check_links(desk: Desk, changes: Sequence[Change]) -> set[str]:
    """Refuses a new embed of an engram's attachment. Gives the linked files that the writer may not see."""
    linked: set[str] = set()
    for change in (
        change for change in changes if change.rewritten and paths.ASSETS in change.section.text.lower()
    ):
        had = change.before.text if change.before else ""
        for link in links.links(change.section.text):
            if (
                link.is_image
                and link.target not in had
                and paths.is_engram_attachment(desk.path, link.target)
            ):
                raise Invalid(
                    f"{link.target} is an engram's attachment, which not every reader of the page may open; "
                    "add the file to the page's own assets/ instead"
                )
        linked.update(paths.linked_files(desk.path, change.section.text))
    return files.withheld_files(desk.caller, desk.domain, linked) if linked else set()


def _reflect(
    desk: Desk, changes: Sequence[Change], withheld: Collection[str], forget: Collection[str]
) -> dict[str, Section]:
    """The next baseline. A person's change stays out of it, and so is feedback, until it is given sources."""
    baseline = {key: one for key, one in desk.content.baseline_by_id.items() if key not in forget}
    by_agent = desk.author.kind == "agent"

    def settled(old: Section | None) -> bool:
        return old is None or not old.differs_from(baseline.get(old.id))

    def marked(record: dict[str, object]) -> dict[str, object]:
        names = record.get("changed_by")
        earlier = names if isinstance(names, list) else []
        return record | {
            "changed_at": utc(desk.author.at),
            "changed_by": list(dict.fromkeys([*map(str, earlier), desk.author.name])),
        }

    for change in changes:
        section, record = change.section, change.section.record
        if change.curated or (by_agent and change.rewritten and settled(change.before)):
            baseline[section.id] = section
            record = {key: value for key, value in record.items() if key not in _PENDING}
        elif change.rewritten and not by_agent and not (section.empty and change.before is None):
            record = marked(record)
        change.section = replace(section, record=record)
    left = {change.section.id for change in changes}
    for old in desk.content.sections:
        if old.id in baseline and old.id not in left and old.id not in withheld:
            if by_agent and settled(old):
                del baseline[old.id]
            elif not by_agent:
                baseline[old.id] = replace(baseline[old.id], record=marked(old.record))
    return {key: one for key, one in baseline.items() if not one.empty}


def _without_quotes(text: str, after: Content, sections: Collection[str]) -> str:
    lost = (one for one in after.threads if one.section in sections and one.anchor != "found")
    quoting = (one for one in lost if one.quote or one.suggests)
    return threadfile.without_quotes(text, {one.id for one in quoting if one.origin.draws_on})
