"""The edit operations, from one document to the next. Each changes only the bytes it means to."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal, get_args

from crystalline_web import limits
from crystalline_web.engrams.parse import normal, spelling, tag_list
from crystalline_web.errors import Conflict, Invalid
from crystalline_web.markup import outline
from crystalline_web.markup.frontmatter import Document

Operation = Literal[
    "append",
    "prepend",
    "find_replace",
    "set_frontmatter",
    "replace_section",
    "insert_before_section",
    "insert_after_section",
]
OPERATIONS: tuple[str, ...] = get_args(Operation)
DATE_KEYS = ("recorded_at", "valid_from", "valid_to", "source_date", "stale_after")

_MOST_KEYS = 200
_LIST_ITEM = re.compile(r"[ \t]*(?:[-*+]|\d+[.)]) |\|")
_BREAK = r"(?:\r\n|\r|\n)"


@dataclass(frozen=True)
class Edit:
    operation: str
    content: str | None = None
    section: str | None = None
    find_text: str | None = None
    expected_replacements: int | None = None
    include_subsections: bool = False
    key: str | None = None
    # None removes the key.
    value: Any = None

    def apply(self, document: Document) -> Document:
        if self.operation not in OPERATIONS:
            raise Invalid(f"there is no operation {self.operation!r}; choose from {', '.join(OPERATIONS)}")
        if self.operation == "set_frontmatter":
            return with_values(document, {self._needs("key"): self.value})
        if self.content is None or not (self.content.strip() or "replace" in self.operation):
            raise Invalid(f"{self.operation} needs `content`")
        content = document.in_own_line_ends(self.content)
        if self.operation == "find_replace":
            return document.with_body(self._replaced(document, content))
        start, end, content = self._place(document.body, content)
        return document.with_body(_spliced(document, start, end, content))

    def _needs(self, name: str) -> str:
        if not (value := getattr(self, name)):
            raise Invalid(f"{self.operation} needs `{name}`")
        return str(value)

    def _replaced(self, document: Document, content: str) -> str:
        pattern = re.compile(_BREAK.join(map(re.escape, re.split(_BREAK, self._needs("find_text")))))
        found, expected = len(pattern.findall(document.body)), self.expected_replacements or 1
        if not found and pattern.search(document.text):
            raise Invalid(
                "that text is in the frontmatter, which find_replace leaves alone; use set_frontmatter"
            )
        if not found:
            raise Invalid("`find_text` does not occur in the engram; read it again and copy the text exactly")
        if found != expected:
            raise Conflict(
                f"`find_text` occurs {found} times, not {expected}; "
                f"give more of the text around it, or set `expected_replacements` to {found}"
            )
        return pattern.sub(lambda _: content, document.body)

    def _place(self, body: str, content: str) -> tuple[int, int, str]:
        """The range that the content takes the place of."""
        if self.operation == "append":
            return len(body), len(body), content
        if self.operation == "prepend":
            return 0, 0, content
        headings = list(outline.headings(body))
        heading = _heading(headings, self._needs("section"))
        start = max(body.rfind("\n", 0, heading.start), body.rfind("\r", 0, heading.start)) + 1
        if self.operation == "insert_before_section":
            return start, start, content
        deepest = heading.level if self.include_subsections or self.operation != "replace_section" else 6
        end = next((h.start for h in headings if h.start > heading.start and h.level <= deepest), len(body))
        if self.operation == "insert_after_section":
            return end, end, content
        repeated = next(outline.headings(content), None)
        if repeated and repeated[:2] == heading[:2] and not content[: repeated.start].strip():
            content = content[repeated.end :]
        return heading.end, end, content


def with_values(document: Document, values: Mapping[str, Any]) -> Document:
    """Set keys under the spelling that the file has for them. None removes one."""
    limits.check("the frontmatter", len(values), _MOST_KEYS, "keys to set")
    meta = document.meta()
    kept: dict[str, Any] = {}
    for given, value in values.items():
        if not (key := given.strip()):
            raise Invalid("a frontmatter key cannot be empty")
        if value is None:
            document = document.without_key(spelling(meta, key))
        else:
            kept[spelling(meta | kept, key)] = _typed(key.lower(), value)
    return document.with_keys(kept)


def _typed(key: str, value: Any) -> Any:
    """Known keys get their proper kind of value, also when it comes as text."""
    if key == "tags" and not isinstance(value, list):
        return tag_list(value)
    if key == "salience" and re.fullmatch(r"[0-9]{1,2}", str(value)):
        return int(value)
    if key in DATE_KEYS and re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", str(value)):
        try:
            return date.fromisoformat(str(value))
        except ValueError:
            raise Invalid(f"{key} must be a date, and there is no {value}") from None
    return value


def _heading(headings: list[outline.Heading], section: str) -> outline.Heading:
    """By its text, with or without its `#` marks, or as `Outer > Inner`."""
    found = _called(headings, section)
    outer, _, inner = section.rpartition(" > ")
    if not found and outer:
        parent = _heading(headings, outer) if section.count(" > ") < 6 else headings[0]
        below = [heading for heading in headings if heading.start > parent.start]
        last = next((at for at, heading in enumerate(below) if heading.level <= parent.level), len(below))
        found = _called(below[:last], inner)
    if len(found) > 1:
        raise Invalid(
            f"{len(found)} headings read {section!r}; name one as 'Outer > Inner', or use find_replace"
        )
    if not found:
        known = ", ".join(repr("#" * heading.level + " " + heading.text) for heading in headings[:30])
        raise Invalid(f"there is no section {section!r}; the headings are: {known or 'none'}")
    return found[0]


def _called(headings: list[outline.Heading], name: str) -> list[outline.Heading]:
    marked = next(outline.headings(name.strip()), None)
    plain = marked or next(outline.headings(f"# {name}"), None)
    keys = {normal(name), normal(plain.text if plain else name)}
    return [one for one in headings if normal(one.text) in keys and (not marked or one.level == marked.level)]


def _spliced(document: Document, start: int, end: int, content: str) -> str:
    """The content as a block of its own, or as further items where it continues a list."""
    before, after, newline = document.body[:start], document.body[end:], document.newline
    content = re.sub(rf"\A(?:[ \t]*{_BREAK})+", "", content).rstrip()
    if not content:
        return before + (newline + after if after else "")
    if not before and document.head:
        blank = len(after) - len(after.lstrip("\r\n"))
        before, after = after[:blank], after[blank:]
    written = before.rstrip("\r\n")
    gap = before[len(written) :]
    if written and _continues(written.splitlines()[-1], content):
        before, after = written + newline, gap.removeprefix(newline) + after
    elif written:
        before += newline * max(0, 2 - len(re.findall(_BREAK, gap)))
    parted = after and after[0] not in "\r\n" and not _continues(content.splitlines()[-1], after)
    return before + content + newline * (2 if parted else 1) + after


def _continues(line: str, following: str) -> bool:
    return bool(_LIST_ITEM.match(line) and _LIST_ITEM.match(following))
