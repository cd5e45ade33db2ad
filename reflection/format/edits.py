"""What a writer asked for, as the page's sections in their new order. They carry no sources yet."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from crystalline_web import limits
from crystalline_web.errors import Conflict, Forbidden, Invalid
from crystalline_web.markup import sections
from crystalline_web.markup.frontmatter import Document
from crystalline_web.markup.sections import TOP, Piece
from reflection.format import layout
from reflection.format.content import Section

# Stands in a page's markdown for a withheld section. A write takes no notice of it.
WITHHELD_LINE = "<!-- A section awaits review. -->"

OPERATIONS = (
    "replace_section",
    "append_to_section",
    "insert_before_section",
    "insert_after_section",
    "remove_section",
    "append",
)


def submitted(text: str) -> str:
    limits.check("the text", len(text.encode(errors="replace")), limits.DOCUMENT_BYTES)
    if "\0" in text or text.encode(errors="replace").decode() != text:
        raise Invalid("the text holds a NUL or half of a character; send plain Unicode text")
    return (
        sections.with_lf(text.removeprefix("\ufeff"))
        .replace(f"{WITHHELD_LINE}\n\n", "")
        .replace(WITHHELD_LINE, "")
    )


def whole(markdown: str, visible: Sequence[Section], taken: Collection[str], writer: str) -> list[Section]:
    """A `reflection:` block in the text has no effect."""
    document = Document.parse(submitted(markdown))
    front = layout.front_of(document)
    top, *rest = layout.identify(sections.split(document.body), visible, set(taken) - {TOP}, writer)
    return [replace(top, front=front if not front or front.endswith("\n") else front + "\n"), *rest]


def by_section(
    operation: str,
    target: Section | None,
    content: str,
    visible: Sequence[Section],
    taken: Collection[str],
    writer: str,
) -> list[Section]:
    if operation not in OPERATIONS:
        raise Invalid(f"the operation must be one of {', '.join(OPERATIONS)}, not {operation!r}")
    if target is None and operation != "append":
        raise Invalid(f"{operation} needs a section: its id, its heading or {TOP}")
    lead, *added = sections.split(submitted(content))
    if operation != "remove_section" and not content.strip() and operation != "replace_section":
        raise Invalid(f"{operation} needs content")
    if operation == "append":
        target = visible[-1] if visible else Section(TOP)
    assert target is not None
    own = sections.split(target.marked)[-1]
    pieces = [sections.split(one.marked)[-1] for one in visible] or [own]
    at = next(place for place, piece in enumerate(pieces) if piece.id == target.id)
    pieces[at : at + 1] = _replacement(
        operation, own, lead.body.strip("\n") if lead.body.strip() else "", added
    )
    # Ids in the new text cannot take over another section, nor its sources.
    others = {one.id for one in visible} - {target.id}
    pieces = [
        piece._replace(id="") if piece.id in others and any(piece is new for new in added) else piece
        for piece in pieces
    ]
    parts = layout.identify(pieces, visible, set(taken) - {TOP}, writer)
    front = visible[0].front if visible and visible[0].id == TOP else ""
    return [replace(part, front=front) if part.id == TOP else part for part in parts]


def _replacement(operation: str, own: Piece, lead: str, added: list[Piece]) -> list[Piece]:
    def saying(body: str) -> Piece:
        heading = own.heading_line.rstrip("\n") + "\n" if own.heading_line else ""
        return own._replace(heading_line=heading, body=("\n" * bool(heading) + body + "\n") if body else "")

    if operation == "remove_section":
        return [saying("")] if own.id == TOP else []
    if operation == "replace_section":
        if lead or not added or own.id == TOP:
            return [saying(lead), *added]
        first = next((place for place, piece in enumerate(added) if piece.id == own.id), 0)
        return [piece._replace(id=own.id) if place == first else piece for place, piece in enumerate(added)]
    if operation in ("append", "append_to_section"):
        return [saying("\n\n".join(filter(None, [own.body.strip("\n"), lead]))) if lead else own, *added]
    if lead or (operation == "insert_before_section" and own.id == TOP):
        raise Invalid("a new section starts with a '## ' heading, below the top of the page")
    added = [piece._replace(id="") if piece.id == own.id else piece for piece in added]
    return [*added, own] if operation == "insert_before_section" else [own, *added]


def with_withheld(
    parts: Sequence[Section], before: Sequence[Section], withheld: Collection[str]
) -> list[Section]:
    """Each section that the writer does not see stays, below the nearest one above it that is left."""
    if TOP in withheld:
        if any(part.id == TOP and not part.empty for part in parts):
            raise Forbidden("the top of this page awaits review; write below a '## ' heading instead")
        parts = [before[0], *(part for part in parts if part.id != TOP)]
    below: dict[str, list[Section]] = {part.id: [] for part in parts}
    above = TOP
    for old in before[1:]:
        if old.id in withheld:
            below[above].append(old)
        elif old.id in below:
            above = old.id
    return [one for part in parts for one in (part, *below[part.id])]


def merged(base: Sequence[Section], mine: Sequence[Section], theirs: Sequence[Section]) -> list[Section]:
    """My changes to `base` on top of `theirs`, unless we both changed one section."""
    was, ours, now = ({one.id: one for one in listed} for listed in (base, mine, theirs))

    def key(among: dict[str, Section], section_id: str) -> str | None:
        return among[section_id].trace.key if section_id in among else None

    chosen: dict[str, Section | None] = {}
    for section_id in ours | now:
        before, my, their = (key(among, section_id) for among in (was, ours, now))
        if len({before, my, their}) == 3:
            heading = (ours.get(section_id) or now[section_id]).heading or "the top of the page"
            raise Conflict(f"someone else changed {heading!r} while you were editing it", section=section_id)
        chosen[section_id] = now.get(section_id) if my == before else ours.get(section_id)
    reordered = [one for one in ours if one in was] != [one for one in was if one in ours]
    order, other = (list(ours), list(now)) if reordered else (list(now), list(ours))
    for place, section_id in enumerate(other):
        if section_id not in order:
            order.insert(order.index(other[place - 1]) + 1 if place else 0, section_id)
    return [section for section_id in order if (section := chosen[section_id])]
