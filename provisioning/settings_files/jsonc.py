"""JSON with comments and trailing commas, edited by replacing the smallest span of text.

Comments are blanked to spaces of the same length, so the standard decoder both checks the text and
gives each value's place in it.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from crystalline_web.errors import Unreadable
from provisioning.settings_files import line_end

Step = str | int

_STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/|(/\*.*)", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING}|[\[{{]\s*+,)|,(?=\s*+[\]}}])")
_BETWEEN = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Item(NamedTuple):
    step: Step
    start: int
    value_start: int
    end: int


@lru_cache(maxsize=2)
def _blanked(text: str) -> tuple[str, str]:
    """The text without its comments, and without its trailing commas too."""
    with suppress(ValueError, RecursionError):
        json.loads(text)
        return text, text
    code = _COMMENT.sub(lambda match: match[1] or match[2] or re.sub(r"[^\r\n]", " ", match[0]), text)
    return code, _LAST_COMMA.sub(lambda match: match[1] or " ", code)


def load(text: str) -> dict[str, Any]:
    bare = _blanked(text)[1]
    try:
        value = json.loads(bare) if bare.strip() else {}
    except json.JSONDecodeError as error:
        raise Unreadable(f"invalid JSON: {error.msg}", error.lineno) from None
    except RecursionError, ValueError:
        raise Unreadable("the JSON is nested too deep or holds too long a number") from None
    if not isinstance(value, dict):
        raise Unreadable("the file must hold one JSON object")
    return value


def has_comments(text: str) -> bool:
    """Whether a program that loads and rewrites the file would lose something of it, or refuse it."""
    return _blanked(text)[1] != text


class _Container:
    """The object or array at a path, with the places of its items."""

    def __init__(self, text: str, path: Sequence[Step]) -> None:
        self.text = text
        self.code, self._bare = _blanked(text)
        self._read(self._skip(0))
        for step in path:
            self._read(self.find(step)[-1].value_start)

    def _skip(self, position: int) -> int:
        match = _BETWEEN.match(self._bare, position)
        return match.end() if match else position

    def _read(self, opening: int) -> None:
        self.opening = opening
        self.items: list[_Item] = []
        position = self._skip(opening + 1)
        while self._bare[position] not in "]}":
            start, step = position, len(self.items)
            if self._bare[opening] == "{":
                step, position = _DECODER.raw_decode(self._bare, position)
                position = self._skip(position)
            end = _DECODER.raw_decode(self._bare, position)[1]
            self.items.append(_Item(step, start, position, end))
            position = self._skip(end)
        self.closing = position

    def find(self, step: Step) -> list[_Item]:
        return [item for item in self.items if item.step == step]

    def line_start(self, position: int) -> int:
        return self.text.rfind("\n", 0, position) + 1

    def indent_at(self, position: int) -> str:
        line = self.text[self.line_start(position) : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def comma_after(self, item: _Item) -> int | None:
        gap = self.code[item.end : self.closing]
        rest = gap.lstrip()
        return item.end + len(gap) - len(rest) if rest.startswith(",") else None

    def dump(self, value: Any, indent: str) -> str:
        text = json.dumps(value, indent=self.unit, ensure_ascii=False)
        return text.replace("\n", line_end(self.text) + indent)

    @property
    def unit(self) -> str:
        first = re.search(r'\n([ \t]+)"', self.code)
        return first[1] if first else "  "


def _check_path(text: str, path: Sequence[Step], last: type) -> int:
    """How many steps of `path` exist. Each must be an object, and the last one of the type `last`."""
    value: Any = load(text)
    for depth, step in enumerate(path):
        if step not in value:
            return depth
        value = value[step]
        if not isinstance(value, kind := last if depth == len(path) - 1 else dict):
            raise Unreadable(f"{step!r} must be a JSON {'object' if kind is dict else 'array'}")
    return len(path)


def get(text: str, path: Sequence[str], kind: type) -> Any:
    """The object or array at `path`; an empty one if there is none."""
    if _check_path(text, path, kind) < len(path):
        return kind()
    value: Any = load(text)
    for step in path:
        value = value[step]
    return value


def put(text: str, path: Sequence[str], key: str, value: Any) -> str:
    """Set one member of the object at `path`, which is created where it is missing."""
    if not _blanked(text)[0].strip():
        text += (line_end(text) if text and not text.endswith("\n") else "") + "{}" + line_end(text)
    depth = _check_path(text, path, dict)
    if depth < len(path):
        return put(text, path[:-1], path[-1], {key: value})
    if _Container(text, path).find(key):
        return replace(text, [*path, key], value)
    return _insert(_Container(text, path), json.dumps(key, ensure_ascii=False) + ": ", value)


def append(text: str, path: Sequence[str], value: Any) -> str:
    """Add to the array at `path`, which is created where it is missing."""
    if _check_path(text, path, list) < len(path):
        return put(text, path[:-1], path[-1], [value])
    return _insert(_Container(text, path), "", value)


def replace(text: str, path: Sequence[Step], value: Any) -> str:
    container = _Container(text, path[:-1])
    item = container.find(path[-1])[-1]
    return (
        text[: item.value_start] + container.dump(value, container.indent_at(item.start)) + text[item.end :]
    )


def _insert(container: _Container, label: str, value: Any) -> str:
    text, newline = container.text, line_end(container.text)
    last = container.items[-1] if container.items else None
    outer = container.indent_at(container.opening)
    at = len(text[: container.closing].rstrip())
    if last and "\n" not in text[container.opening : container.closing]:
        added = " " + label + json.dumps(value, ensure_ascii=False)
    else:
        on_own_line = last and container.line_start(last.start) > container.opening
        indent = container.indent_at(last.start) if last and on_own_line else outer + container.unit
        if "\n" in text[at : container.closing]:
            at = text.index("\n", at)
            at -= text[at - 1] == "\r"
        added = newline + indent + label + container.dump(value, indent)
        if not last and at == container.closing:
            added += newline + outer
    if not last:
        return text[:at] + added + text[at:]
    if container.comma_after(last) is not None:
        return text[:at] + added + "," + text[at:]
    return text[: last.end] + "," + text[last.end : at] + added + text[at:]


def remove(text: str, path: Sequence[Step]) -> str:
    """Take one item out, with its comma and the line break before it. It undoes `put` and `append`."""
    container = _Container(text, path[:-1])
    item = container.find(path[-1])[-1]
    comma = container.comma_after(item)
    before, after = text[: item.start], text[item.end :]
    if comma is not None:
        after = text[item.end : comma] + text[comma + 1 :]
    # Joining lines would pull whatever follows into a `//` comment that ends the line before.
    ends_line = after.lstrip(" \t").startswith(("\r", "\n"))
    comment_before = before.rstrip() != text[: len(container.code[: item.start].rstrip())]
    before = re.sub(r"(\r?\n[ \t]*| )\Z", "", before) if ends_line or not comment_before else before
    if len(container.items) == 1:
        inside = before[container.opening + 1 :] + text[item.end : container.closing]
        if not inside.strip(" \t\r\n,"):
            return text[: container.opening + 1] + text[container.closing :]
    elif comma is None and (previous := container.comma_after(container.items[-2])) is not None:
        before = before[:previous] + before[previous + 1 :]
    return before + after


def prune(text: str, path: Sequence[Step]) -> str:
    """Take out the containers along `path` that hold nothing, not even a comment."""
    for depth in range(len(path), 0, -1):
        container = _Container(text, path[:depth])
        if text[container.opening + 1 : container.closing].strip():
            break
        text = remove(text, path[:depth])
    return text
