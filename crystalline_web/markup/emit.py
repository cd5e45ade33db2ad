"""YAML written so that every reader, 1.1 or 1.2, gets back the very same values. One scalar, one line."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

from crystalline_web import limits
from crystalline_web.errors import Invalid, NestedTooDeep

_RESERVED = frozenset(["y", "n", "yes", "no", "on", "off", "true", "false", "null"])
_PLAIN = re.compile(r"_?[^\W\d_](?:[^:# ]|:(?=[^ ])|#| (?=[^#]))*")
_FLOW_SIGN = re.compile(r"[\[\]{},:?]")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_COLLECTION = (dict, list, tuple)


@dataclass(frozen=True)
class Switch:
    """Written as a bare `on` or `off`, for a key whose reader takes the word and the boolean alike."""

    on: bool


def dump(data: Any) -> str:
    """Block YAML, with a final newline. Text that looks like a date is quoted; pass a `date` for one."""
    return "\n".join(block_lines(data)) + "\n"


def is_filled(value: Any) -> bool:
    """Whether the value is a collection that takes lines of its own in block style."""
    return isinstance(value, _COLLECTION) and bool(value)


def block_lines(value: Any, indent: str = "", depth: int = 1) -> Iterator[str]:
    _check_depth(depth)
    if not is_filled(value):
        yield indent + inline(value)
    elif isinstance(value, dict):
        for key, item in value.items():
            if is_filled(item):
                yield f"{indent}{key_text(key)}:"
                yield from block_lines(item, indent + "  " * isinstance(item, dict), depth + 1)
            else:
                yield f"{indent}{key_text(key)}: {inline(item, depth=depth + 1)}"
    else:
        for item in value:
            lines = block_lines(item, indent + "  ", depth + is_filled(item))
            yield f"{indent}- {next(lines)[len(indent) + 2 :]}"
            yield from lines


def inline(value: Any, *, flow: bool = False, depth: int = 1) -> str:
    """The value on one line. `flow` says that it will stand inside brackets."""
    if not isinstance(value, _COLLECTION):
        return _scalar(value, flow)
    _check_depth(depth)
    if isinstance(value, dict):
        pairs = (f"{key_text(k, True)}: {inline(v, flow=True, depth=depth + 1)}" for k, v in value.items())
        return "{" + ", ".join(pairs) + "}"
    return "[" + ", ".join(inline(item, flow=True, depth=depth + 1) for item in value) + "]"


def key_text(key: Any, flow: bool = False) -> str:
    text = _scalar(str(key), flow)
    limits.check("a frontmatter key", len(text.encode()), 1000)
    return text


def _scalar(value: Any, flow: bool) -> str:
    if isinstance(value, str):
        return value if _is_plain(value, flow) else _quoted(value)
    if isinstance(value, Switch):
        return "on" if value.on else "off"
    if value is None or isinstance(value, int):
        return json.dumps(value)
    if isinstance(value, float) and math.isfinite(value):
        digits = format(Decimal(repr(value)), "f")
        return digits if "." in digits else f"{digits}.0"
    if isinstance(value, datetime):
        moment = value.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        return f'"{moment}"' if flow else moment
    if isinstance(value, date):
        return value.isoformat()
    raise Invalid(f"{value!r} cannot be stored in frontmatter")


def _is_plain(text: str, flow: bool) -> bool:
    if flow and _FLOW_SIGN.search(text):
        return False
    return text.isprintable() and bool(_PLAIN.fullmatch(text)) and text.lower() not in _RESERVED


def _quoted(text: str) -> str:
    if _SURROGATE.search(text):
        raise Invalid("the text holds half of a surrogate pair, which UTF-8 cannot store")
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))


def _check_depth(depth: int) -> None:
    if depth > limits.NESTING:
        raise NestedTooDeep(f"the frontmatter is nested more than {limits.NESTING} deep")
