"""`crystalline config`."""

import json
import sys
from typing import Any

import click

from crystalline_web.access.actions.settings import set_setting
from crystalline_web.access.caller import Caller
from crystalline_web.access.queries import settings as queries
from crystalline_web.cli.output import note, show, table
from crystalline_web.config_keys import AT_START


@click.group()
def config() -> None:
    """Show and change the settings in config.yaml."""


@config.command("show")
@click.argument("key", required=False)
def show_settings(key: str | None) -> None:
    """Show every setting, or the value of one. Secrets are left out."""
    rows = queries.shown(Caller.owner(), key)
    cells = [(name, _spelled(row["value"]), row["source"]) for name, row in rows.items()]
    text = cells[0][1] if key else table(("SETTING", "VALUE", "FROM"), cells)
    show({name: row["value"] for name, row in rows.items()}, text)
    if ignored := queries.ignored_keys(Caller.owner()):
        note(f"These keys in config.yaml are not settings, and are ignored: {', '.join(ignored)}.")


@config.command("set")
@click.argument("key")
@click.argument("value")
def set_value(key: str, value: str) -> None:
    """Set one setting. A list is separated by commas, and - reads the value from standard input."""
    _store(key, sys.stdin.readline().rstrip("\r\n") if value == "-" else value)


@config.command()
@click.argument("key")
def unset(key: str) -> None:
    """Return one setting to its default."""
    _store(key, None)


def _store(key: str, value: str | None) -> None:
    set_setting(Caller.owner(), key, value)
    row = queries.shown(Caller.owner(), key)[key]
    show({key: row["value"]}, f"{key} is {_spelled(row['value']) or 'not set'}.")
    if row["source"] not in ("file", "default"):
        note(f"The file is changed, but {row['source']} overrides it.")
    elif key in AT_START:
        note("A running server takes this up when it next starts.")


def _spelled(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(value)
    return json.dumps(value) if isinstance(value, bool) else "" if value is None else str(value)
