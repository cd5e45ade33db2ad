"""Which files of a domain's folder are engrams. No Django."""

import os
import posixpath
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from crystalline_web import files
from crystalline_web.manifest import Manifest

ASSETS = "assets"
PAGES = "reflections"
RESERVED = ("index.md", "log.md")


def folded(path: str) -> str:
    """A path as the most forgiving file system compares it."""
    return unicodedata.normalize("NFC", path).casefold()


def is_below(path: str, folder: str) -> bool:
    return (folded(path) + "/").startswith(folded(folder).rstrip("/") + "/")


def provisioning_folders(root: Path, declared: Iterable[str]) -> list[str]:
    """The declared folders that lie inside the root, by their real path from it."""
    real = os.path.realpath
    inside = (os.path.relpath(real(root / path), real(root)).replace(os.sep, "/") for path in declared)
    return sorted({path for path in inside if path.partition("/")[0] not in (".", "..")})


def shows_pages(root: Path, manifest: Manifest) -> bool:
    """Whether Reflection is on, or has left its marks in the folder, which then outlive any database."""
    if manifest.reflection:
        return True
    return any(os.path.exists(f"{root}/{PAGES}/{mark}") for mark in ("PACT.md", ".reflected"))


class Listing(NamedTuple):
    stamps: dict[str, str]
    # Folders that cannot be listed, with the cause. What they held is not thereby gone.
    closed: dict[str, str]


class Layout(NamedTuple):
    root: Path
    # Folders that hold no engrams, folded.
    excluded: frozenset[str]

    @classmethod
    def of(cls, root: Path, provisioning: Iterable[str], *, pages: bool) -> Layout:
        return cls(root, frozenset(map(folded, [ASSETS, *provisioning, *[PAGES] * pages])))

    def reaches(self, path: str) -> bool:
        """Whether engrams can be at or below this path."""
        hidden = path.startswith(".") or "/." in path
        return not hidden and not any(is_below(path, folder) for folder in self.excluded)

    def holds(self, path: str) -> bool:
        return _is_engram_name(posixpath.basename(path)) and self.reaches(path)

    def stamp(self, path: str) -> str:
        """The stamp of the engram at this path; empty if none is there."""
        return files.stamp(self.root / path) if self.holds(path) and is_plain_file(self.root, path) else ""

    def walk(self) -> Listing:
        listing = Listing({}, {})
        folders = [""]
        while folders:
            folder = folders.pop()
            try:
                with os.scandir(self.root / folder) as entries:
                    folders += filter(None, (self._visit(folder, entry, listing) for entry in entries))
            except FileNotFoundError, NotADirectoryError:
                continue
            except OSError as error:
                listing.closed[folder] = f"the folder cannot be read: {error.strerror}"
        return listing

    def _visit(self, folder: str, entry: os.DirEntry[str], listing: Listing) -> str | None:
        """Note an engram's stamp, or give a folder to go into."""
        path = folder + entry.name
        if entry.name.startswith("."):
            return None
        if entry.is_dir(follow_symlinks=False):
            return None if folded(path) in self.excluded else path + "/"
        if _is_engram_name(entry.name) and entry.is_file(follow_symlinks=False):
            try:
                listing.stamps[path] = files.stamp_of(entry.stat(follow_symlinks=False))
            except FileNotFoundError:
                return None
        return None


def is_plain_file(root: Path, path: str) -> bool:
    """Whether a regular file is there, with no symlink on the way."""
    place = str(root)
    for part in path.split("/"):
        if os.path.islink(place := os.path.join(place, part)):
            return False
    return os.path.isfile(place)


def _is_engram_name(name: str) -> bool:
    return name[-3:].lower() == ".md" and name not in RESERVED


def why_unavailable(root: Path, *, expects_files: bool) -> str:
    """Empty when the folder can be read. An empty one that had files is most likely an unmounted volume."""
    try:
        with os.scandir(root) as entries:
            if expects_files and all(entry.name.startswith(".") for entry in entries):
                return "its folder is empty"
    except FileNotFoundError:
        return "its folder is missing"
    except OSError as error:
        return f"its folder cannot be read: {error.strerror}"
    return ""


def spelled(root: Path, relative: str) -> str:
    """The path with each part as it is already spelled on disk, so that no two differ only in case."""
    parts: list[str] = []
    for part in files.segments(relative):
        folder = root.joinpath(*parts)
        if not os.path.lexists(folder / part) and folder.is_dir():
            wanted = folded(part)
            part = min((name for name in os.listdir(folder) if folded(name) == wanted), default=part)
        parts.append(part)
    return "/".join(parts)
