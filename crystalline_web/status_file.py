"""What the server leaves for the session hook, which starts without Django and so has no database."""

import json
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

lazy from filelock import FileLock

from crystalline_web import config, files


class Run(NamedTuple):
    """A run without an account. While it lasts, this machine's other sessions read only `readable`."""

    domain: str
    loop: str
    expires: float
    """When its lease goes stale, in seconds since the epoch, so that a killed run is forgotten."""
    readable: tuple[str, ...] = ()


class Status(NamedTuple):
    open_items: dict[str, int]
    runs: list[Run]


def path() -> Path:
    return config.state_dir() / "status.json"


def read() -> Status:
    """The counts and the runs that are still live. The file is a cache: a damaged one is an empty one."""
    try:
        stored = json.loads(path().read_bytes())
        runs = [
            Run(str(domain), str(loop), float(expires), tuple(readable))
            for domain, loop, expires, readable in stored["runs"]
        ]
        counts = {name: int(count) for name, count in stored["open_items"].items()}
    except OSError, ValueError, TypeError, KeyError, AttributeError:
        return Status({}, [])
    return Status(counts, [run for run in runs if run.expires > time.time()])


def write(*, open_items: Mapping[str, int] | None = None, runs: Iterable[Run] | None = None) -> None:
    """Set the counts of the domains given, or replace the list of runs. The rest stays."""
    with FileLock(config.state_dir() / "status.lock"):
        before = read()
        counts = {**before.open_items, **(open_items or {})}
        after = Status(
            {name: count for name, count in counts.items() if count},
            before.runs if runs is None else list(runs),
        )
        if after != before:
            files.write(path(), json.dumps(after._asdict()).encode(), durable=False)
