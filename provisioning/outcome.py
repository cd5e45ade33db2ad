"""What a run did, and what it has to say."""

from collections import Counter
from typing import Any, Literal, NamedTuple
lazy import difflib

from crystalline_web.errors import Refusal

Level = Literal["note", "widens", "problem", "failure"]
"""A problem is in what a domain ships; a failure is a step that could not be carried out here."""


class Notice(NamedTuple):
    text: str
    level: Level = "note"
    domain: str = ""
    source: str = ""

    def __str__(self) -> str:
        return ": ".join(part for part in (self.domain, self.source, self.text) if part)


class Action(NamedTuple):
    harness: str
    target: str
    status: str
    domain: str = ""
    source: str = ""
    path: str = ""
    backup: str | None = None
    diff: str | None = None


class Outcome:
    def __init__(self, *, dry_run: bool = False, diff: bool = False) -> None:
        self.dry_run = dry_run or diff
        self.diff = diff
        self.harnesses: list[str] = []
        self.actions: list[Action] = []
        self.notices: dict[Notice, None] = {}
        self.counts: Counter[tuple[str, str, str]] = Counter()
        """By harness, domain and state: what stood there before the run."""

    def notice(self, text: str, level: Level = "note", domain: str = "", source: str = "") -> None:
        self.notices[Notice(text, level, domain, source)] = None

    @property
    def failed(self) -> bool:
        return any(notice.level == "failure" for notice in self.notices)

    def as_dict(self) -> dict[str, Any]:
        rows: dict[str, list[dict[str, str]]] = {harness: [] for harness in self.harnesses}
        for action in self.actions:
            shown = {key: value for key, value in action._asdict().items() if value and key != "harness"}
            rows.setdefault(action.harness, []).append(shown)
        return {
            "dry_run": self.dry_run,
            "harnesses": [{"harness": harness, "actions": actions} for harness, actions in rows.items()],
            "notices": [str(notice) for notice in self.notices],
        }


def cause(error: Exception) -> str:
    if isinstance(error, Refusal):
        return error.message
    return error.strerror if isinstance(error, OSError) and error.strerror else str(error)


def difference(path: str, before: bytes, after: bytes) -> str:
    try:
        old, new = before.decode().splitlines(), after.decode().splitlines()
    except UnicodeDecodeError:
        return f"{path}: binary, {len(before):,} bytes become {len(after):,}"
    return "\n".join(difflib.unified_diff(old, new, path, path, lineterm=""))
