"""What commands print: text for a person, or one JSON value with `--json`."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import click

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get("json"))


def show(value: Any, text: str | None = None) -> None:
    """Print `text`, or `value` as JSON when that was asked for or there is no text."""
    if text is None or wants_json():
        click.echo(json.dumps(value, ensure_ascii=False, indent=2, default=str))
    elif text:
        click.echo(plain(text))


def note(text: str) -> None:
    """A remark beside the result, on standard error."""
    click.echo(plain(text), err=True)


def plain(text: str) -> str:
    """Users' text cannot steer the terminal."""
    return _CONTROL.sub("\ufffd", text)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [list(header), *([("" if cell is None else str(cell)) for cell in row] for row in rows)]
    widths = [max(len(line[column]) for line in lines) for column in range(len(header))]
    return "\n".join("  ".join(map(str.ljust, line, widths, strict=False)).rstrip() for line in lines)


def progress(label: str, done: int, total: int) -> None:
    """One line on a terminal that counts up, and goes when the work is done."""
    if sys.stderr.isatty():
        sys.stderr.write("\r\x1b[K" + (f"{plain(label)}: {done:,} of {total:,}" if done < total else ""))
        sys.stderr.flush()
