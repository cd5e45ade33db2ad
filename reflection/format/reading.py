"""A page's three files as Content, given what the page held before."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from crystalline_web import files
from crystalline_web.markup import sections
from crystalline_web.markup.frontmatter import Document
from reflection.format import anchors, block, layout, paths
from reflection.format.block import Record
from reflection.format.content import Content, Section, Source, Thread, Trace
from reflection.format.lineage import Lineage, runs
from reflection.format.threadfile import CLEARED_QUOTE

# A copied passage belongs to each section that holds this many of its words in a row.
_OVERLAP = 6

# Finds the engrams that the first text repeats and the second does not.
FindCopies = Callable[[str, str], list[Source]]
# The page's earlier texts that drew on other domains, newest first. Called only for a text of unknown origin.
Past = Callable[[], Sequence[Section]]


class Author(NamedTuple):
    name: str
    # person, agent or disk
    kind: str
    at: float


def signed(section: Section, before: Section | None, author: Author) -> Section:
    """With its last change: this one, or the one before if its text is the same."""
    if before and before.trace.key == section.trace.key:
        author = Author(before.author, before.author_kind, before.at)
    return replace(section, author=author.name, author_kind=author.kind, at=author.at)


def attribute(copies: Sequence[Source], section: Section) -> list[Source]:
    own = runs(section.all_text, _OVERLAP) if copies else set()
    return [copy for copy in copies if not own.isdisjoint(runs(copy.passage, _OVERLAP))]


def read_page(
    domain: str, path: str, text: str, baseline: str, before: Content, author: Author, find: FindCopies
) -> Content:
    """The page after a change on disk. Its baseline and threads are still those of `before`."""
    files.refuse_nul(text)
    document = Document.parse(text)
    records = block.read(document, domain)
    pieces = sections.split(document.body)
    parts = layout.identify(pieces, before.sections)
    parts[0] = replace(parts[0], front=layout.front_of(document))
    for index, (piece, part) in enumerate(zip(pieces, parts, strict=True)):
        own, doubled = records.get(part.id, Record()), records.get(piece.id, Record())
        parts[index] = replace(part, sources=block.unique(own.sources + doubled.sources), record=own.rest)
    parts = _with_orphans(parts, records, before, baseline)
    parts = _with_copies(_with_inherited(parts, records, before), before, find)
    parts = [signed(with_files(path, part, before), before.by_id.get(part.id), author) for part in parts]
    return replace(before, sections=tuple(parts), head=document.head)


def with_files(path: str, part: Section, page: Content) -> Section:
    linked = paths.linked_files(path, part.text)
    had = page.by_id[part.id].files if part.id in page.by_id else ()
    return replace(part, files=tuple(file for file in linked if file in had or file not in page.blind))


def _adding(part: Section, sources: Sequence[Source]) -> Section:
    implied = (replace(source, implied=True) for source in sources)
    return replace(part, sources=block.unique([*part.sources, *implied])) if sources else part


def _with_orphans(
    parts: list[Section], records: Mapping[str, Record], before: Content, baseline: str
) -> list[Section]:
    """A foreign source whose section was never seen could be any new section's, so it is all of theirs."""
    orphans = records.keys() - {part.id for part in parts}
    unplaced = sorted(key for key in orphans if key not in before.head and f"r:{key}" not in baseline)
    lost = [source for key in unplaced for source in records[key].sources if source.domain]
    unseen = [part for part in parts if not part.empty and part.trace.key != _key_before(part, before)]
    suspects = {part.id for part in [one for one in unseen if one.id not in records] or unseen}
    return [_adding(part, lost) if part.id in suspects else part for part in parts]


def _key_before(part: Section, before: Content) -> str:
    return before.by_id[part.id].trace.key if part.id in before.by_id else ""


def _with_inherited(parts: list[Section], records: Mapping[str, Record], before: Content) -> list[Section]:
    """Text that moved keeps each foreign source which the block has not let go of."""

    def kept(elder: Section) -> list[Source]:
        listed = {source.domain for source in records.get(elder.id, Record()).sources}
        return [
            one
            for one in elder.sources
            if one.domain and not one.passage and (one.implied or one.domain in listed)
        ]

    elders = [*before.sections, *(one for one in before.baseline if one.id not in before.by_id)]
    lineage = Lineage([one for one in elders if kept(one)], {part.id: part for part in parts})
    found = []
    for part in parts:
        old = before.by_id.get(part.id)
        gained = [] if part.trace.key == _key_before(part, before) else lineage.parents(part, old)
        own = [source for source in kept(old) if source.implied] if old else []
        found.append(
            _adding(part, own + [one for elder in gained if elder.id != part.id for one in kept(elder)])
        )
    return found


def _with_copies(parts: list[Section], before: Content, find: FindCopies) -> list[Section]:
    """Copied text counts as a source for as long as the passage stays."""

    def lost_a_domain(part: Section) -> bool:
        listed = before.by_id[part.id].sources if part.id in before.by_id else ()
        return bool(
            {one.domain for one in listed if one.domain and not one.passage}
            - dict(part.trace.draws_on).keys()
        )

    looked_at = [part for part in parts if part.trace.key != _key_before(part, before) or lost_a_domain(part)]
    # Text without a foreign source has been read by all, and is no news.
    known = "\n\n".join(one.all_text for one in before.sections if not one.trace.draws_on)
    copies = find("\n\n".join(part.all_text for part in looked_at), known) if looked_at else []
    copies += [source for old in before.sections for source in old.sources if source.passage]
    for index, part in enumerate(parts):
        cited = {source.domain for source in part.sources}
        parts[index] = _adding(part, [copy for copy in attribute(copies, part) if copy.domain not in cited])
    return parts


def read_baseline(
    text: str | None, page: Content, before: Content, records: Mapping[str, Record], past: Past
) -> Content:
    """Each baseline section keeps the sources that its text had."""
    if text is None:
        reflected = (one for one in page.sections if one.record.get("reflected") == one.digest)
        return replace(page, baseline=tuple(map(layout.as_baseline, reflected)))
    known = {(one.id, one.digest): one for one in (*before.baseline, *before.sections, *page.sections)}
    found = []
    for part in layout.read_baseline(text):
        listed = page.by_id.get(part.id) or records.get(part.id, Record())
        text_of_old = known.get((part.id, part.digest)) or _traced(
            replace(part, sources=listed.sources), past()
        )
        found.append(layout.as_baseline(text_of_old))
    return replace(page, baseline=tuple(found))


def _traced(part: Section, past: Sequence[Section]) -> Section:
    """With the foreign sources of the earlier text that it is, or else of those that it has sentences of."""
    if same := next((old for old in past if old.digest == part.digest), None):
        return replace(same, id=part.id)
    elders = Lineage(past, {}).parents(part)
    return _adding(part, [source for elder in elders for source in elder.sources if source.domain])


def place_threads(threads: Sequence[Thread], page: Content, before: Content, past: Past = tuple) -> Content:
    """Put each thread beside its passage, as it followed from where it stood `before`."""
    earlier = {thread.id: thread for thread in before.threads}
    by_heading = {one.heading: one.id for one in reversed(page.sections)}
    placed = []
    for thread in threads:
        if (was := earlier.get(thread.id)) and was.quote == thread.quote:
            thread = replace(
                thread, section=was.section, occurrence=was.occurrence, origin=was.origin, anchor=was.anchor
            )
        else:
            thread = _first_seen(
                replace(thread, section=thread.section or by_heading.get(thread.heading, "")),
                page,
                before,
                past,
            )
        placed.append(_followed(thread, before.by_id.get(thread.section), page.by_id.get(thread.section)))
    return replace(page, threads=tuple(placed))


def _first_seen(thread: Thread, page: Content, before: Content, past: Past) -> Thread:
    """Its origin is the newest known text that holds its quote."""
    if thread.quote == CLEARED_QUOTE:
        return replace(thread, anchor="text_changed")
    texts = [
        one for among in (page.by_id, before.by_id, page.baseline_by_id) if (one := among.get(thread.section))
    ]
    for text in filter(thread.fits, texts):
        if not thread.quote or 0 < thread.occurrence <= len(
            anchors.occurrences(anchors.quotable(text), thread.quote)
        ):
            return replace(thread, origin=text.trace)
    earlier = [one for one in past() if thread.section == one.id or thread.heading == one.heading != ""]
    texts = [one for one in earlier if anchors.occurrences(anchors.quotable(one), thread.quote)] + texts
    return replace(
        thread,
        origin=next((one.trace for one in texts if one.trace.draws_on), Trace()),
        anchor="text_changed",
    )


def _followed(thread: Thread, old: Section | None, new: Section | None) -> Thread:
    if new is None:
        return replace(thread, anchor="section_gone")
    if not thread.fits(new):
        return replace(thread, anchor="text_changed")
    occurrence = thread.occurrence
    if thread.quote and thread.origin.key != new.trace.key:
        if old is None or thread.anchor != "found" or thread.origin.key != old.trace.key:
            return replace(thread, anchor="text_changed")
        occurrence = anchors.follow(anchors.quotable(old), anchors.quotable(new), thread.quote, occurrence)
    if thread.quote and not 0 < occurrence <= len(anchors.occurrences(anchors.quotable(new), thread.quote)):
        return replace(thread, anchor="text_changed")
    return replace(thread, anchor="found", occurrence=occurrence, origin=new.trace)
