"""What the commands that change access share: `--dry-run`."""

from typing import Any

import click

from crystalline_web.access import impact
from crystalline_web.access.caller import Caller
from crystalline_web.cli.output import show

dry_run_option = click.option("--dry-run", is_flag=True, help="Say what this would change, and save nothing.")


def carry_out(change: impact.Change, dry_run: bool, done: str, **value: Any) -> None:
    if not dry_run:
        change(Caller.owner())
        return show(value, done)
    found = impact.rehearse(Caller.owner(), change)
    lines = [
        line
        for title, findings in found.groups
        for line in (f"{title}:", *(f"  {one.domain}: {one.text}" for one in findings))
    ]
    text = "\n".join([*(lines or ["Nobody would gain or lose access."]), "Nothing was saved."])
    return show({**value, "dry_run": True, "impact": found.as_dict()}, text)
