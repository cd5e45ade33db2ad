"""YAML read by the 1.2 core schema: `on`, `no` and dates stay text.

Values are built from the parser's events in one pass, which stops at deep nesting and at aliases that
loop or multiply before either can cost anything.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from crystalline_web import limits
from crystalline_web.errors import NestedTooDeep, Unreadable

_NODES = 200_000
_TOO_DEEP = f"the YAML is nested more than {limits.NESTING} deep"
_WORDS = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
# Numbers that would lose their spelling (007, 0x1f, 12e34) stay text: they are ids and hashes.
_NUMBER = re.compile(r"[-+]?(?:(0|[1-9][0-9]{0,30})|(?:0|[1-9][0-9]{0,30})?\.[0-9]+)")
# What looks like a space where YAML needs one: before a key, and after its colon or a list's dash.
_UNSEEN = re.compile(r"^(?: *[\t\xa0]| *(?:-|[\w.-]+:)\xa0)", re.MULTILINE)
_TYPED_TAGS = frozenset(f"tag:yaml.org,2002:{kind}" for kind in ("null", "bool", "int", "float"))


def load(text: str, first_line: int = 1) -> Any:
    """Plain JSON-like data with text keys. `first_line` is where the text stands in its file."""
    try:
        return _Builder(yaml.parse(text, yaml.CSafeLoader), max(_NODES, len(text))).document()
    except Unreadable as error:
        raise type(error)(error.cause, error.line + first_line - 1) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        if "nesting depth" in str(error.problem):  # The parser's own limit, met while it looks ahead.
            raise NestedTooDeep(_TOO_DEEP, first_line + line) from None
        if unseen := _UNSEEN.search(text, 0, len("".join(text.splitlines(True)[: line + 1]))):
            what = "a tab indents this line" if "\t" in unseen[0] else "this line has a no-break space"
            line = text.count("\n", 0, unseen.start())
            raise Unreadable(f"invalid YAML: {what}; use plain spaces", first_line + line) from None
        hint = "; put a value that holds ': ' in quotes" if "mapping values" in str(error.problem) else ""
        raise Unreadable(f"invalid YAML: {error.problem}{hint}", first_line + line) from None
    except (yaml.YAMLError, ValueError) as error:
        raise Unreadable(f"invalid YAML: {str(error).splitlines()[0]}", first_line) from None


class _Builder:
    def __init__(self, events: Iterator[Any], budget: int) -> None:
        self.events = events
        self.budget = budget
        self.deepest = 0
        self.anchors: dict[str, tuple[Any, int, int]] = {}

    def document(self) -> Any:
        starts = (event for event in self.events if isinstance(event, yaml.DocumentStartEvent))
        value = self._value(next(self.events), 0) if next(starts, None) else None
        if second := next(starts, None):
            raise Unreadable("a second YAML document starts here", _line(second))
        return value

    def _value(self, event: Any, depth: int) -> Any:
        if type(event) is yaml.AliasEvent:
            return self._alias(event, depth)
        if event.anchor is None:
            return self._node(event, depth)
        budget, deepest, self.deepest = self.budget, self.deepest, depth
        value = self._node(event, depth)
        self.anchors[event.anchor] = (value, budget - self.budget, self.deepest - depth)
        self.deepest = max(deepest, self.deepest)
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            raise Unreadable(f"the alias *{event.anchor} has no finished anchor", _line(event))
        value, size, height = self.anchors[event.anchor]
        self.budget -= size
        if self.budget < 0:
            raise NestedTooDeep("the YAML's aliases expand past the limit", _line(event))
        self._reach(depth + height, event)
        return value

    def _node(self, event: Any, depth: int) -> Any:
        if type(event) is yaml.ScalarEvent:
            self.budget -= 1 + len(event.value) // 10
            return _scalar(event)
        self.budget -= 1
        self._reach(depth + 1, event)
        if type(event) is yaml.MappingStartEvent:
            return self._mapping(depth + 1)
        items = []
        while type(item := next(self.events)) is not yaml.SequenceEndEvent:
            items.append(self._value(item, depth + 1))
        return items

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while type(key := next(self.events)) is not yaml.MappingEndEvent:
            if type(key) is not yaml.ScalarEvent:
                raise Unreadable("a key must be plain text", _line(key))
            if key.value in mapping:
                raise Unreadable(f"the key {key.value!r} appears twice", _line(key))
            self.budget -= len(key.value) // 10
            mapping[key.value] = self._value(next(self.events), depth)
        return mapping

    def _reach(self, depth: int, event: Any) -> None:
        if depth > limits.NESTING:
            raise NestedTooDeep(_TOO_DEEP, _line(event))
        self.deepest = max(self.deepest, depth)


def _scalar(event: Any) -> Any:
    text = event.value
    if not (event.tag in _TYPED_TAGS if event.tag else event.implicit[0]):
        return text
    if text in _WORDS:
        return _WORDS[text]
    if number := _NUMBER.fullmatch(text):
        return int(text) if number[1] else float(text)
    return text


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
