"""The two receipts: which harnesses were onboarded, and which files and servers are ours to change."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy from filelock import FileLock, Timeout

from crystalline_web import config, files
from crystalline_web.errors import Conflict, Invalid
from provisioning.harnesses.known import HARNESSES
from provisioning.harnesses.target import Target
from provisioning.plan import Record
lazy from provisioning.disk import free_backup_name

FORMAT = 1
BUNDLED = ""
"""The domain on the records of what Crystalline itself ships."""

_DAMAGE = (ValueError, TypeError, KeyError, AttributeError, RecursionError)


@contextmanager
def locked(wait: float = 120) -> Iterator[None]:
    """Only one process at a time changes a harness."""
    try:
        with FileLock(config.state_dir() / "provisions.lock", timeout=wait):
            yield
    except Timeout:
        raise Conflict("another process is provisioning; try again when it is done") from None


class Holder:
    """What one installation holds, by `<kind>/<relative path>`; a server's key is `mcps/<name>`.

    `pending` is saved before anything is written, so what a killed run wrote is still known as ours.
    """

    def __init__(self, label: str, target: Target) -> None:
        self.label = label
        self.target = target
        self.files: dict[str, Record] = {}
        self.mcps: dict[str, Record] = {}
        self.pending: dict[str, Record] = {}

    @property
    def empty(self) -> bool:
        return not (self.files or self.mcps or self.pending)

    def _read(self, stored: dict[str, Any]) -> None:
        self.pending = {key: _record(key, entry) for key, entry in stored.get("pending", {}).items()}
        self.files = {key: _record(key, entry) for key, entry in stored.get("files", {}).items()}
        self.mcps = {name: _record(f"mcps/{name}", entry) for name, entry in stored.get("mcps", {}).items()}

    def _stored(self) -> dict[str, Any]:
        parts = {"files": self.files, "mcps": self.mcps} | ({"pending": self.pending} if self.pending else {})
        stored = {part: {key: _entry(each) for key, each in held.items()} for part, held in parts.items()}
        return stored | ({"moved_to": self.target.moved_to} if self.target.moved_to else {})


def _record(key: str, entry: dict[str, Any]) -> Record:
    kind, *parts = key.split("/")
    if kind not in ("skills", "commands", "agents", "mcps") or not parts or {"", ".", ".."} & {*parts}:
        raise ValueError(key)
    # A server has two hashes: `sha256` covers it as the domain wrote it, the other as the harness stores it.
    written = entry.get("entry_sha256")
    return Record(
        _text(entry["domain"]),
        _text(entry.get("source", key)),
        _text(written or entry["sha256"]),
        bool(entry.get("executable")),
        _text(entry["sha256"]) if written else "",
    )


def _entry(record: Record) -> dict[str, Any]:
    entry: dict[str, Any] = {"domain": record.domain, "sha256": record.sha256, "source": record.source}
    if record.source_sha256:
        entry.update(sha256=record.source_sha256, entry_sha256=record.sha256)
    if record.executable:
        entry["executable"] = True
    return entry


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    return value


def _target(harness: Any, moved_to: Any, project: Any = None) -> Target:
    return Target(HARNESSES[harness].id, moved_to and _text(moved_to), project and _text(project))


class Receipt:
    """Every save leaves a spare copy, which stands in when the receipt is damaged."""

    name: str
    when_lost: str

    def __init__(self) -> None:
        self.path = config.state_dir() / self.name
        self.damage = ""
        self.lost = False
        self._spare = self.path.with_name(f".{self.name}.spare")
        self._saved: bytes | None = None
        self._read({})
        if not self.path.exists() or self._try(self.path):
            return
        self._saved = None
        if self._spare.exists() and self._try(self._spare):
            self._saved, self.damage = None, f"{self.path} was damaged; its spare copy stands in"
        else:
            self._read({})
            self.lost, self.damage = True, f"{self.path} was damaged; {self.when_lost}"

    def _try(self, path: Path) -> bool:
        data = path.read_bytes()
        try:
            stored = json.loads(data)
            if stored["format"] != FORMAT:
                raise Invalid(f"{path} has the format {stored['format']!r}, which this release cannot read")
            self._read(stored)
        except _DAMAGE:
            return False
        self._saved = data
        return True

    def save(self) -> None:
        data = json.dumps({"format": FORMAT, **self._stored()}).encode() + b"\n"
        if data == self._saved:
            return
        if self._saved is None and self.damage:
            files.write(free_backup_name(self.path), self.path.read_bytes(), mode=0o600)
        files.write(self._spare, data, mode=0o600, durable=False)
        files.write(self.path, data, mode=0o600)
        self._saved = data

    def _read(self, stored: dict[str, Any]) -> None:
        raise NotImplementedError

    def _stored(self) -> dict[str, Any]:
        raise NotImplementedError


class Install(Holder):
    """An onboarded harness. It holds the bundled skills and our own MCP server."""

    def __init__(self, target: Target) -> None:
        super().__init__(target.id, target)
        self.version = ""
        self.bundle = ""
        self.parts = {"mcp": False, "hooks": False, "skills": False}
        self.leaving = False
        """An uninstall has begun, and has not yet taken everything out."""

    def _read(self, stored: dict[str, Any]) -> None:
        skills = {
            f"skills/{each['name']}/SKILL.md": {**each, "domain": BUNDLED, "source": f"skills/{each['name']}"}
            for each in stored.get("skills", [])
        }
        super()._read({**stored, "files": skills})
        self.version, self.bundle = str(stored.get("version")), str(stored.get("bundle"))
        self.parts = {part: bool(stored["parts"].get(part)) for part in self.parts}
        self.leaving = bool(stored.get("leaving"))

    def _stored(self) -> dict[str, Any]:
        project = self.target.project
        return {
            "harness": self.target.id,
            **({"scope": "project", "project_path": project} if project else {"scope": "user"}),
            "version": self.version,
            "parts": self.parts,
            "skills": [
                {"name": key.split("/")[1], "sha256": each.sha256} for key, each in self.files.items()
            ],
            "bundle": self.bundle,
            **{key: value for key, value in super()._stored().items() if key != "files"},
            **({"leaving": True} if self.leaving else {}),
        }


class Installs(Receipt):
    name = "installs.json"
    when_lost = "run `crystalline install` again for each harness"

    def _read(self, stored: dict[str, Any]) -> None:
        self.installs: list[Install] = []
        for entry in stored.get("installs", []):
            install = Install(_target(entry["harness"], entry.get("moved_to"), entry.get("project_path")))
            install._read(entry)
            self.installs.append(install)

    def _stored(self) -> dict[str, Any]:
        return {"installs": [install._stored() for install in self.installs]}

    def targets(self) -> list[Target]:
        """Domains ship to a person's own folders, never into a project, which has other readers."""
        return list(dict.fromkeys(each.target.for_user for each in self.installs if not each.leaving))


class Provisions(Receipt):
    name = "provisions.json"
    when_lost = "whatever still matches what the domains ship is adopted again"

    def _read(self, stored: dict[str, Any]) -> None:
        self.sources: dict[str, dict[str, Any]] = {
            domain: {
                **source,
                "folders": [*map(_text, source.get("folders", []))],
                "files": {key: {**entry} for key, entry in source["files"].items()},
            }
            for domain, source in stored.get("sources", {}).items()
        }
        self.basis: Any = stored.get("basis")
        """What the last complete reconcile started from, beside the source files."""
        self.deferred = int(stored.get("deferred", 0))
        self.holders: list[Holder] = []
        for label, entry in stored.get("harnesses", {}).items():
            self.holders.append(Holder(label, _target(label.partition("@")[0], entry.get("moved_to"))))
            self.holders[-1]._read(entry)

    def _stored(self) -> dict[str, Any]:
        return {
            "sources": self.sources,
            "harnesses": {holder.label: holder._stored() for holder in self.holders},
            "basis": self.basis,
            "deferred": self.deferred,
        }

    def holder(self, target: Target) -> Holder:
        """The record of an installation, made if there is none. A second one of a harness is `id@folder`."""
        for holder in self.holders:
            if holder.target == target:
                return holder
        taken = any(holder.label == target.id for holder in self.holders)
        self.holders.append(Holder(f"{target.id}@{target.root}" if taken else target.id, target))
        return self.holders[-1]
