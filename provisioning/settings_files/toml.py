"""One table of a TOML file, added or taken out by whole lines.

A TOML library's round trip hands the comments above a table to the table before it, and drops them with
it. So the lines are cut here, and the parser confirms that nothing else changed.
"""

import re
import tomllib
from typing import Any

lazy import tomlkit

from crystalline_web.errors import Unreadable
from provisioning.settings_files import line_end


def load(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise Unreadable(f"invalid TOML: {error.msg}", error.lineno) from None
    except RecursionError:
        raise Unreadable("the TOML is nested too deep") from None


def has_comments(text: str) -> bool:
    return "#" in text


def get(text: str, table: str) -> dict[str, Any]:
    found = load(text).get(table, {})
    if not isinstance(found, dict):
        raise Unreadable(f"{table!r} must be a table")
    return found


def dump(values: dict[str, Any]) -> str:
    """One line a key, but for text of several lines. TOML has no null, so one is left out."""
    return "".join(
        f"{tomlkit.key(key).as_string()} = {_written(value)}\n"
        for key, value in values.items()
        if value is not None
    )


def _written(value: Any) -> str:
    if isinstance(value, str) and "\n" in value:
        escaped = "\n".join(tomlkit.string(line).as_string()[1:-1] for line in value.split("\n"))
        return f'"""\n{escaped}"""'
    return str(_inline(value).as_string())


def _inline(value: Any) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(each) for key, each in value.items() if each is not None})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(_inline(each) for each in value if each is not None)
        return array
    return tomlkit.item(value)


def put(text: str, table: str, name: str, entry: dict[str, Any]) -> str:
    entries = get(text, table)
    rest = remove(text, table, name) if name in entries else text
    block = ("\n" if rest else "") + f"[{table}.{name}]\n{dump(entry)}"
    return _confirmed(text, rest + block.replace("\n", line_end(text)), table, {**entries, name: entry})


def remove(text: str, table: str, name: str) -> str:
    ours = re.compile(rf"""\s*\[\s*["']?{re.escape(table)}["']?\s*\.\s*["']?{re.escape(name)}["']?\s*[.\]]""")
    kept: list[str] = []
    inside = False
    for line in re.findall(r"[^\n]*\n|[^\n]+", text):
        if line.lstrip().startswith("["):
            inside = bool(ours.match(line))
            if inside and kept and not kept[-1].strip():
                kept.pop()
        if not inside or not line.strip() or line.lstrip().startswith("#"):
            kept.append(line)
    others = {key: entry for key, entry in get(text, table).items() if key != name}
    return _confirmed(text, "".join(kept), table, others)


def _confirmed(before: str, after: str, table: str, entries: dict[str, Any]) -> str:
    try:
        same = {table: {}, **load(after)} == {**load(before), table: entries}
    except Unreadable:
        same = False
    if not same:
        raise Unreadable(f"{table!r} cannot be edited safely; give each server a [{table}.NAME] table")
    return after
