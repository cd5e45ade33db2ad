"""Where a page's sections begin. Nothing else decides that."""

import re
from typing import NamedTuple

from crystalline_web import files, limits
from crystalline_web.markup import outline

TOP = "_top"
_END = r"(?:\r\n|\r|\n|\Z)"
_HEADING = re.compile(rf"(?<![^\r\n])##(?:[ \t]([^\r\n]*))?{_END}")
_ID_LINE = re.compile(rf"(?:[ \t]*+(?:\r\n|\r|\n))*+[ \t]*<!-- ?r:([0-9a-fA-F]{{4,16}}) ?-->[ \t]*{_END}")
_BREAK = re.compile(r"\r\n?")


class Piece(NamedTuple):
    """A section as it stands in the file. The text before the first heading has the id `_top`."""

    id: str
    heading: str
    heading_line: str
    id_line: str
    body: str

    @property
    def raw(self) -> str:
        return self.heading_line + self.id_line + self.body

    @property
    def text(self) -> str:
        """Without the id line, and with LF line ends."""
        return with_lf(self.heading_line + self.body)

    def with_id(self, section_id: str, newline: str = "\n") -> Piece:
        if section_id == self.id:
            return self
        ending = "" if self.heading_line.endswith(("\n", "\r")) else newline
        id_line = f"<!-- r:{section_id} -->{newline}"
        return self._replace(id=section_id, heading_line=self.heading_line + ending, id_line=id_line)


def with_lf(text: str) -> str:
    return _BREAK.sub("\n", text) if "\r" in text else text


def split(body: str) -> list[Piece]:
    """The top, then each `##` section outside code. Joined, their `raw` is the body again."""
    starts = list(_HEADING.finditer(body))
    if starts and ("```" in body or "~~~" in body):
        code = outline.Code(body)
        starts = [match for match in starts if match.start() not in code]
    limits.check("the page", len(starts), limits.SECTIONS, "sections")
    ends = [*(match.start() for match in starts), len(body)]
    pieces = [Piece(TOP, "", "", "", body[: ends[0]])]
    for match, end in zip(starts, ends[1:], strict=True):
        marked = _ID_LINE.match(body, match.end(), end)
        section_id, id_line = (marked[1].lower(), marked[0]) if marked else ("", "")
        rest = body[match.end() + len(id_line) : end]
        pieces.append(Piece(section_id, _title(match[1] or ""), match[0], id_line, rest))
    return pieces


def _title(written: str) -> str:
    bare = written.strip().rstrip("#")
    return bare.strip() if not bare or bare[-1] in " \t" else written.strip()


def digest(text: str) -> str:
    """The hash of a section's text, which trailing spaces and blank lines do not change."""
    return files.sha256("\n".join(line.rstrip() for line in text.split("\n")).strip("\n").encode())
