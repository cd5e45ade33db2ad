"""What a domain ships, found by listing and stat alone: the hook does this at every session start."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from crystalline_web import artifact_folders, config, limits, manifest
from crystalline_web.config import DomainEntry
from crystalline_web.errors import Invalid, Refusal
from crystalline_web.files import is_legible
from provisioning.outcome import Notice, cause

FILES_PER_DOMAIN = 10_000
_SUFFIXES = {"commands": (".md", ".toml"), "agents": (".md", ".toml"), "mcps": (".json",)}


class SourceFile(NamedTuple):
    path: str
    mtime_ns: int
    size: int
    executable: bool


class Listing:
    """One domain's artifacts, by source such as `skills/NAME` or `commands/git/commit.md`."""

    def __init__(self, entry: DomainEntry) -> None:
        self.entry = entry
        self.name = entry.name
        self.declares = False
        self.folders: dict[str, str] = {}
        self.artifacts: dict[str, dict[str, SourceFile]] = {}
        self.unknown: set[str] = set()
        """Kinds and sources that could not be read. What they shipped before stays as it is."""
        self.notices: list[Notice] = []
        self.scanned: list[str] = []
        self._seen = 0
        if not entry.virtual:
            self._list_domain()

    @property
    def counts(self) -> dict[str, int]:
        kinds = [source.partition("/")[0] for source in self.artifacts]
        return {kind: kinds.count(kind) for kind in sorted(set(kinds))}

    @property
    def files(self) -> dict[str, SourceFile]:
        return {key: file for held in self.artifacts.values() for key, file in held.items()}

    def is_unknown(self, source: str) -> bool:
        return source in self.unknown or source.partition("/")[0] in self.unknown

    def give_up(self, source: str, why: str) -> None:
        self.unknown.add(source)
        text = f"{why}; what it shipped before stays as it is"
        self.notices.append(Notice(text, "problem", self.name, source))

    def _list_domain(self) -> None:
        found = manifest.load(self.entry.root)
        self.declares = found.declares_provisioning
        problems = "; ".join(f"{found.file_name}:{line}: {why}" for line, why in found.problems)
        if not found.exists or not found.readable:
            why = problems or f"{self.entry.root / found.file_name} is missing"
            self.unknown.update(manifest.KINDS)
            self.notices.append(Notice(f"{why}; nothing is installed or retired", "problem", self.name))
            return
        if problems and self.declares:
            # A mistyped bullet is no wish to retire its kind.
            self.unknown.update(set(manifest.KINDS) - found.provisioning.keys())
            self.notices.append(Notice(problems, "problem", self.name))
        for kind in manifest.KINDS:
            if kind in found.provisioning:
                self._list_kind(kind, found.provisioning[kind])

    def _list_kind(self, kind: str, declared: str) -> None:
        try:
            _check_holds_only_code(path := artifact_folders.folder(self.entry, declared), self.entry)
            _check_in_no_other_team_domain(declared, self.entry)
            folder = self.folders[kind] = str(path)
            self.artifacts.update(
                dict(self._skills(folder) if kind == "skills" else self._single(kind, folder))
            )
        except OSError as error:
            self.give_up(kind, f"{error.filename} cannot be read ({cause(error)})")
        except Refusal as error:
            self.give_up(kind, error.message)

    def _skills(self, folder: str) -> Iterator[tuple[str, dict[str, SourceFile]]]:
        for entry in self._entries(folder, "skills"):
            if not entry.is_dir(follow_symlinks=False):
                continue
            source = f"skills/{entry.name}"
            try:
                held = dict(self._walk(entry.path, source))
            except OSError as error:
                self.give_up(source, f"{error.filename} cannot be read ({cause(error)})")
                continue
            anchor = f"{source}/SKILL.md"
            if spelled := min((key for key in held if key.lower() == anchor.lower()), default=None):
                held[anchor] = held.pop(spelled)
                yield source, held
            elif held:
                self._skip(source, "it has no SKILL.md")

    def _single(self, kind: str, folder: str) -> Iterator[tuple[str, dict[str, SourceFile]]]:
        for key, file in self._walk(folder, kind):
            if key.lower().endswith("/readme.md"):
                continue
            if not key.lower().endswith(_SUFFIXES[kind]):
                self._skip(key, f"{kind} are {' or '.join(_SUFFIXES[kind])} files")
            elif kind != "commands" and key.count("/") > 1:
                self._skip(key, f"{kind} are not read from subfolders")
            else:
                yield key, {key: file}

    def _walk(self, folder: str, prefix: str) -> Iterator[tuple[str, SourceFile]]:
        limits.check("the folder", prefix.count("/"), limits.NESTING, "levels")
        for entry in self._entries(folder, prefix):
            key = f"{prefix}/{entry.name}"
            if entry.is_dir(follow_symlinks=False):
                yield from self._walk(entry.path, key)
            elif entry.is_file(follow_symlinks=False):
                status = entry.stat(follow_symlinks=False)
                yield (
                    key,
                    SourceFile(entry.path, status.st_mtime_ns, status.st_size, bool(status.st_mode & 0o100)),
                )

    def _entries(self, folder: str, prefix: str) -> Iterator[os.DirEntry[str]]:
        self.scanned.append(folder)
        with os.scandir(folder) as scan:
            entries = sorted(scan, key=lambda entry: entry.name)
        self._seen += len(entries)
        limits.check("what the domain ships", self._seen, FILES_PER_DOMAIN, "files and folders or more")
        for entry in entries:
            if entry.name.startswith(".") or entry.name == "__pycache__":
                continue
            if not is_legible(entry.name) or "\\" in entry.name or entry.name.startswith("-"):
                self._skip(
                    f"{prefix}/{entry.name!a}", "a name cannot start with '-' or hold '\\' or a control code"
                )
            elif entry.is_symlink():
                self._skip(f"{prefix}/{entry.name}", "a symlink is not followed")
            else:
                yield entry

    def _skip(self, source: str, why: str) -> None:
        self.notices.append(Notice(f"skipped: {why}", "note", self.name, source))


def _check_holds_only_code(folder: Path, own: DomainEntry) -> None:
    """Whoever may edit a page, an attachment or another domain's engram must not thereby ship code."""
    if folder.is_relative_to(own.root):
        if folder.relative_to(own.root).parts[0].casefold() in ("reflections", "assets"):
            raise Invalid(f"{folder} is for pages or attachments; give the artifacts a folder of their own")
        return
    path = f"{folder}/"
    for other in config.load().domains.values():
        root = f"{other.root}/"
        if root.startswith(path) or (path.startswith(root) and not _is_declared(path, other)):
            raise Invalid(
                f"{folder} holds another domain's engrams; give the artifacts a folder of their own"
            )


def _is_declared(path: str, entry: DomainEntry) -> bool:
    declared = manifest.load(entry.root).provisioning.values()
    return any(path.startswith(f"{os.path.normpath(entry.root / each)}/") for each in declared)


def _check_in_no_other_team_domain(declared: str, own: DomainEntry) -> None:
    """A mirror lies apart from every domain here, but their editors share changes into its repository."""
    if not own.origin or not artifact_folders.is_mirrored(own.origin, declared):
        return
    path = artifact_folders.repository_path(own.origin, declared) + "/"
    for other in config.load().domains.values():
        if not (origin := other.origin) or origin.repo.lower() != own.origin.repo.lower():
            continue
        root = f"{origin.path}/".lstrip("/")
        if root.startswith(path) or (
            path.startswith(root) and not _is_declared(f"{other.root}/{path.removeprefix(root)}", other)
        ):
            raise Invalid(
                f"{declared} holds another domain's engrams; give the artifacts a folder of their own"
            )


def describe_counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{kind}: {count}" for kind, count in counts.items())
