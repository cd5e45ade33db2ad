"""Where a markdown text has its code, headings and bullets. Positions count characters."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pyromark

OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES
_BULLET = re.compile(r"(?<![^\r\n])-[ \t\xa0]+([^\r\n]*)")
_LONE_CR = re.compile(r"\r(?!\n)")


class Heading(NamedTuple):
    level: int
    text: str
    start: int
    end: int


class Bullet(NamedTuple):
    text: str
    start: int


def events(markdown: str) -> Iterator[tuple[Any, Any]]:
    """The parser's events, each with its range in bytes. `character_at` converts those."""
    return pyromark.events_with_range(_LONE_CR.sub("\n", markdown), options=OPTIONS)


def character_at(markdown: str) -> Callable[[int], int]:
    """Turns byte offsets into character offsets, each from the last, so that a pass stays linear."""
    if markdown.isascii():
        return int
    data = markdown.encode()
    last_byte = last_character = 0

    def convert(offset: int) -> int:
        nonlocal last_byte, last_character
        step = len(data[min(offset, last_byte) : max(offset, last_byte)].decode())
        last_character += step if offset > last_byte else -step
        last_byte = offset
        return last_character

    return convert


def opened(event: Any, kind: str) -> Any:
    """The details of an event that starts an element of this kind, else None."""
    start = event.get("Start") if isinstance(event, dict) else None
    return start.get(kind) if isinstance(start, dict) else None


class Code:
    """The code spans and blocks of a text: `position in Code(text)`. It parses when it is first asked."""

    def __init__(self, markdown: str) -> None:
        self._markdown = markdown
        self._edges: list[int] | None = None

    def __contains__(self, position: int) -> bool:
        if self._edges is None:
            self._edges = list(self._find_edges())
        return bisect_right(self._edges, position) % 2 == 1

    def _find_edges(self) -> Iterator[int]:
        if any(sign in self._markdown for sign in ("`", "~~~", "    ", "\t")):
            at = character_at(self._markdown)
            for event, span in events(self._markdown):
                if isinstance(event, dict) and ("Code" in event or event.get("End") == "CodeBlock"):
                    yield from (at(span["start"]), at(span["end"]))


def headings(markdown: str) -> Iterator[Heading]:
    """The headings that stand at the top level, not inside a quote or list. `end` is past the line break."""
    at = character_at(markdown)
    depth = 0
    level, parts = 0, []
    for event, span in events(markdown):
        if not isinstance(event, dict):
            parts.append(" ")
        elif "Start" in event:
            if depth == 0:
                level, parts = int((opened(event, "Heading") or {"level": "H0"})["level"][1]), []
            depth += 1
        elif "End" in event:
            depth -= 1
            if depth == 0 and level:
                yield Heading(level, "".join(parts).strip(), at(span["start"]), at(span["end"]))
        elif level:
            parts.append(event.get("Text") or event.get("Code") or "")


def bullets(markdown: str, code: Code | None = None) -> list[Bullet]:
    """The `- ` bullets at column 0, outside code."""
    code = Code(markdown) if code is None else code
    found = _BULLET.finditer(markdown)
    return [Bullet(match[1].strip(), match.start()) for match in found if match.start() not in code]


def line_counter(markdown: str, first_line: int = 1) -> Callable[[int], int]:
    """Gives the line on which a position stands."""
    starts = [match.end() for match in re.finditer(r"\r\n|\r|\n", markdown)]
    return lambda position: first_line + bisect_right(starts, position)
