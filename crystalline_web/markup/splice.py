"""Changing one top-level key of a YAML mapping in place. The parser says where; all other bytes stay."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from crystalline_web.markup import emit

_YAML_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_COMMENT = re.compile(r"[ \t]+#[^\r\n]*")
_COLON = re.compile(r"\s*:")


class _Entry(NamedTuple):
    start: int
    key_end: int
    value_start: int
    end: int
    column: int
    opening: Any


class Mapping:
    """Where the entries of a valid mapping stand in its text, which is empty or ends with a line break."""

    def __init__(self, text: str, newline: str) -> None:
        self.text = text
        self.newline = newline
        self.entries: dict[str, _Entry] = {}
        self.closing_brace: int | None = None
        self._lines = [int(text.startswith("\ufeff")), *(found.end() for found in _YAML_BREAK.finditer(text))]
        self._read(yaml.parse(text, yaml.CSafeLoader))

    def _at(self, mark: Any) -> int:
        return int(self._lines[mark.line] + mark.column)

    def _read(self, events: Iterator[Any]) -> None:
        root = next((event for event in events if isinstance(event, yaml.MappingStartEvent)), None)
        if root is None:
            return
        while not isinstance(key := next(events), yaml.MappingEndEvent):
            opening = next(events)
            end = self._at(_last_token(opening, events).end_mark)
            while end and self.text[end - 1] in " \t\r\n":
                end -= 1
            marks = map(self._at, (key.start_mark, key.end_mark, opening.start_mark))
            start, key_end, value_start = marks
            entry = _Entry(start, key_end, value_start, end, key.start_mark.column, opening)
            self.entries[getattr(key, "value", "")] = entry
        if root.flow_style:
            self.closing_brace = self._at(key.start_mark)

    def with_key(self, key: str, value: Any) -> str:
        entry = self.entries.get(key)
        if self.closing_brace is not None:
            return self._with_flow_key(entry, key, value, self.closing_brace)
        if entry is None:
            indent = " " * next((other.column for other in self.entries.values()), 0)
            return self.text + new_entry(key, value, indent, self.newline)
        colon = _COLON.match(self.text, entry.key_end)
        start, end = colon.end() if colon else entry.key_end, self._line_end(entry.end)
        return self.text[:start] + self._new_value(entry, value, start, end) + self.text[end:]

    def without_key(self, key: str) -> str:
        entry = self.entries[key]
        if self.closing_brace is not None:
            return self.text[: entry.start] + re.sub(r"\A\s*,\s*", "", self.text[entry.end :])
        end = self._line_end(entry.end)
        end += 2 if self.text.startswith("\r\n", end) else 1
        return self.text[: entry.start - entry.column] + self.text[end:]

    def _with_flow_key(self, entry: _Entry | None, key: str, value: Any, brace: int) -> str:
        pair = f"{emit.key_text(key, True)}: {emit.inline(value, flow=True, depth=2)}"
        if entry:
            return self.text[: entry.start] + pair + self.text[entry.end :]
        end = max((other.end for other in self.entries.values()), default=brace)
        comma = " , " if self.text[end - 1] == ":" else ", "
        return self.text[:end] + comma * bool(self.entries) + pair + self.text[end:]

    def _new_value(self, entry: _Entry, value: Any, start: int, end: int) -> str:
        """What stands between the key's colon and the end of the value's last line."""
        opening = entry.opening
        in_flow = bool(getattr(opening, "flow_style", False))
        in_block = isinstance(opening, yaml.CollectionStartEvent) and not in_flow
        comment = self.text[entry.end : end]
        if not comment.strip() or in_block:
            found = _COMMENT.match(self.text, start)
            comment = found[0] if found else ""
        if not emit.is_filled(value) or (in_flow and self.text[entry.end - 2] != "{"):
            return f" {emit.inline(value, depth=2)}{comment}"
        column = entry.column + 2 * isinstance(value, dict)
        old_lines = _YAML_BREAK.split(self.text[start:end])[1:] if in_block else []
        if first := next((line for line in old_lines if line.strip()[:1] not in ("", "#")), None):
            column = max(column, len(first) - len(first.lstrip(" ")))
        lines = list(emit.block_lines(value, " " * column, depth=2))
        if "#" in self.text[start:end]:
            lines = _with_comments(lines, old_lines)
        return self.newline.join([comment, *lines])

    def _line_end(self, position: int) -> int:
        rest = _REST_OF_LINE.match(self.text, position)
        return rest.end() if rest else position


def new_entry(key: str, value: Any, indent: str, newline: str) -> str:
    """A list of scalars goes on the key's line, as tags are usually written."""
    if isinstance(value, list) and not any(map(emit.is_filled, value)):
        return f"{indent}{emit.key_text(key)}: {emit.inline(value, depth=2)}{newline}"
    return newline.join(emit.block_lines({key: value}, indent)) + newline


def _last_token(opening: Any, events: Iterator[Any]) -> Any:
    """The last event of a value that has text of its own: a block's end lies past trailing comments."""
    last = opening
    opened = [opening] if isinstance(opening, yaml.CollectionStartEvent) else []
    while opened:
        event = next(events)
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append(event)
        elif not isinstance(event, yaml.CollectionEndEvent) or opened.pop().flow_style:
            last = event
    return last


def _with_comments(lines: list[str], old_lines: list[str]) -> list[str]:
    """A line that stays keeps the comments above and beside it; other whole-line comments go first."""
    kept: dict[str, list[str]] = {}
    above: list[str] = []
    wanted = set(lines)
    for line in old_lines:
        bare = _COMMENT.sub("", line)
        if line.lstrip().startswith("#"):
            above.append(line)
        elif bare in wanted and bare not in kept:
            kept[bare], above = [*above, line], []
    return [*above, *(text for line in lines for text in kept.pop(line, [line]))]
