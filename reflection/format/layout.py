"""From a page's text to its sections with their ids, and back again, byte for byte where nothing changed."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count

from django.utils.crypto import salted_hmac

from crystalline_web.errors import Invalid
from crystalline_web.markup import outline, sections
from crystalline_web.markup.frontmatter import Document
from crystalline_web.markup.sections import TOP, Piece
from reflection.format import block
from reflection.format.content import Section

_BASELINE_TOP = re.compile(r"\A\s*<!-- ?r:_top ?-->[ \t]*\n?")


def identify(
    pieces: Sequence[Piece], known: Iterable[Section], taken: Collection[str] = (), writer: str = ""
) -> list[Section]:
    """Give each piece an id: its own, that of a `known` section with its heading, or a new one.

    No piece gets an id in `taken`, unless it is known. New ids follow from the heading, so a section
    has the same one in the index as it will have in the file after the next write.
    """
    known = list(known)
    refused = set(taken) - {section.id for section in known}
    owners: dict[str, int] = {}
    for index, piece in enumerate(pieces):
        if piece.id and piece.id not in refused:
            owners.setdefault(piece.id, index)
    dropped: dict[str, list[str]] = defaultdict(list)
    for section in known:
        if section.id not in owners and section.id not in dropped[section.heading]:
            dropped[section.heading].append(section.id)
    used = {*owners, *taken, *(section.id for section in known)}
    tries: dict[str, count[int]] = defaultdict(count)
    given: set[str] = set()
    found = []
    for index, piece in enumerate(pieces):
        section_id = piece.id
        if owners.get(section_id) != index:
            restored = (one for one in dropped[piece.heading] if one not in given)
            fresh = (_new_id(writer, piece.heading, number) for number in tries[piece.heading])
            section_id = next(restored, "") or next(one for one in fresh if one not in used)
        used.add(section_id)
        given.add(section_id)
        found.append(Section(section_id, piece.heading, piece.text))
    return found


def _new_id(writer: str, heading: str, number: int) -> str:
    """Keyed, and each writer's own: an id that turned out to be taken would confirm a withheld heading."""
    digits = salted_hmac("section id", f"{writer} {number} {heading}", algorithm="sha256").hexdigest()
    return "abcdef"[int(digits[0], 16) % 6] + digits[1:8]


def front_of(document: Document) -> str:
    return sections.with_lf(block.without_block(document).head)


def title_of(top: Section) -> str:
    titled = Document.parse(top.front).meta().get("title")
    heading = next((one.text for one in outline.headings(top.text) if one.level == 1), "")
    return " ".join(str(titled if isinstance(titled, str | int) else heading).split())[:300]


def compose(
    document: Document, standing: Mapping[str, Piece], parts: Sequence[Section], removed: Iterable[Section]
) -> str:
    """The file for `parts`. `standing` is what it holds now, and `removed` sections keep their records."""
    if parts[0].front != front_of(document):
        document = document._replace(head=document.in_own_line_ends(parts[0].front))
    following = dict(zip(standing, [*list(standing)[1:], None], strict=False))
    raws = []
    for part, after in zip(parts, [*(one.id for one in parts[1:]), None], strict=True):
        piece = standing.get(part.id)
        same = piece is not None and piece.text.rstrip("\n") == part.text.rstrip("\n")
        raw = piece.with_id(part.id, document.newline).raw if piece and same else ""
        raw = raw or document.in_own_line_ends(part.marked)
        if raw.strip() and not (same and following[part.id] == after):
            raw = raw.rstrip("\r\n") + document.newline * (2 if after else 1)
        raws.append(raw)
    _check_apart("".join(raws), parts)
    document = document.with_body("")._replace(body="".join(raws))
    written = block.with_block(document, block.spelled([*parts, *removed]))
    return (
        written._replace(head="").with_body(written.body).text if not written.head else _closed(written).text
    )


def _closed(document: Document) -> Document:
    return (
        document
        if document.head.endswith(("\n", "\r"))
        else document._replace(head=document.head + document.newline)
    )


def _check_apart(body: str, parts: Sequence[Section]) -> None:
    """An open fence would swallow the sections below it, and their sources with them."""
    found = [(piece.id, sections.digest(piece.text)) for piece in sections.split(body)]
    if found != [(part.id, part.digest) for part in parts]:
        raise Invalid(
            "a section leaves a code fence open, which would take in the sections below it; close it"
        )


def read_baseline(text: str) -> list[Section]:
    top, *rest = sections.split(sections.with_lf(text.removeprefix("\ufeff")))
    top_text, marked = _BASELINE_TOP.subn("", top.body)
    found = {piece.id: Section(piece.id, piece.heading, piece.text) for piece in rest if piece.id}
    return [Section(TOP, text=top_text)] * bool(marked or top_text.strip()) + list(found.values())


def spell_baseline(parts: Sequence[Section]) -> str:
    texts = (
        f"<!-- r:{TOP} -->\n{one.text.lstrip(chr(10))}" if one.id == TOP else one.marked for one in parts
    )
    return "\n".join(text.rstrip("\n") + "\n" for text in texts)


def as_baseline(section: Section) -> Section:
    return replace(section, record={}, files=())
