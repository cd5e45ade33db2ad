"""YAML read by the 1.2 core schema: `on`, `no` and dates stay text."""

import re
from typing import Any

import yaml

from crystalline_web import limits
from crystalline_web.errors import NestedTooDeep, Unreadable

_NODES = 200_000
_CORE = {
    "null": (r"~|null|Null|NULL|", ["~", "n", "N", ""]),
    "bool": (r"true|True|TRUE|false|False|FALSE", list("tTfF")),
    "int": (r"[-+]?(?:0|[1-9][0-9]{0,30})", list("-+0123456789")),
    "float": (r"[-+]?(?:0|[1-9][0-9]*)?\.[0-9]+", list("-+.0123456789")),
}


class _Loader(yaml.CSafeLoader):
    # Numbers that would lose their spelling (007, 0x1f, 12e34) stay text: they are ids and hashes.
    yaml_implicit_resolvers: dict[Any, Any] = {}

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise Unreadable("a key must be plain text", key.start_mark.line + 1)
            if key.value in mapping:
                raise Unreadable(f"the key {key.value!r} appears twice", key.start_mark.line + 1)
            mapping[key.value] = self.construct_object(value, deep=deep)
        return mapping


for _kind, (_pattern, _first) in _CORE.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_kind}", re.compile(f"(?:{_pattern})\\Z"), _first)
for _kind in ("timestamp", "binary"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_kind}", _Loader.construct_scalar)
_Loader.add_constructor("tag:yaml.org,2002:set", _Loader.construct_yaml_map)


def load(text: str, first_line: int = 1) -> Any:
    """Plain JSON-like data with text keys. `first_line` is where the text stands in its file."""
    try:
        _check_shape(text)
        return yaml.load(text, _Loader)
    except Unreadable as error:
        raise type(error)(error.cause, error.line + first_line - 1) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        hint = "; put a value that holds ': ' in quotes" if "mapping values" in str(error.problem) else ""
        raise Unreadable(f"invalid YAML: {error.problem}{hint}", first_line + line) from None
    except (yaml.YAMLError, ValueError, KeyError, IndexError) as error:
        raise Unreadable(f"invalid YAML: {str(error).splitlines()[0]}", first_line) from None


def _check_shape(text: str) -> None:
    """Refuse deep nesting, and aliases that loop or multiply, before anything is built."""
    anchors: dict[str, tuple[int, int]] = {}
    opened: list[tuple[str | None, int]] = []
    heights = [0]
    nodes = 0
    for event in yaml.parse(text, _Loader):
        nodes += 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, nodes))
            heights.append(0)
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, start), height = opened.pop(), heights.pop() + 1
            heights[-1] = max(heights[-1], height)
            if anchor:
                anchors[anchor] = (nodes - start, height)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise Unreadable(f"the alias *{event.anchor} has no finished anchor", _line(event))
            size, height = anchors[event.anchor]
            nodes += size
            heights[-1] = max(heights[-1], height)
        elif isinstance(event, yaml.ScalarEvent) and event.anchor:
            anchors[event.anchor] = (len(event.value) // 10, 0)
        if len(opened) + heights[-1] > limits.NESTING:
            raise NestedTooDeep(f"the YAML is nested more than {limits.NESTING} deep", _line(event))
        if nodes > max(_NODES, len(text)):
            raise NestedTooDeep("the YAML's aliases expand past the limit", _line(event))


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1
