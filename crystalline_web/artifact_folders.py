"""Where a path in a manifest's Provisioning section leads on this machine."""

import os
import posixpath
from pathlib import Path

from crystalline_web import config, files
from crystalline_web.config import DomainEntry, Origin
from crystalline_web.errors import Invalid


def mirror_root(domain: str) -> Path:
    """Stands for a team domain's repository: a pull puts the folders beside the domain below it."""
    return config.state_dir() / "mirrors" / domain


def repository_path(origin: Origin, declared: str) -> str:
    """The folder's path within the repository."""
    _check_spelling(declared)
    path = posixpath.normpath(posixpath.join(origin.path, declared))
    if path.split("/")[0] == "..":
        raise Invalid(f"the path {declared!r} leaves the repository {origin.repo}")
    if path == "." or f"{origin.path}/".startswith(f"{path}/"):
        raise _holds_the_domain(declared)
    return path


def is_mirrored(origin: Origin, declared: str) -> bool:
    """Whether the folder lies beside the team domain, so that pulling the domain does not bring it."""
    return bool(origin.path) and not repository_path(origin, declared).startswith(f"{origin.path}/")


def folder(entry: DomainEntry, declared: str) -> Path:
    """The folder itself, which need not exist. Refused if it leaves the repository or follows a symlink."""
    if origin := entry.origin:
        path = repository_path(origin, declared)
        if is_mirrored(origin, declared):
            return _below(mirror_root(entry.name), path, declared)
        return _below(entry.root, path.removeprefix(origin.path).lstrip("/"), declared)
    _check_spelling(declared)
    base, path = entry.root, posixpath.normpath(declared)
    while path.split("/")[0] == "..":
        if base == base.parent or os.path.lexists(base / ".git"):
            raise Invalid(f"the path {declared!r} leaves the repository that holds the domain")
        base, path = base.parent, path[3:]
    if entry.root.is_relative_to(base / path):
        raise _holds_the_domain(declared)
    return _below(base, path, declared)


def _check_spelling(declared: str) -> None:
    if (
        declared.startswith(("/", "~"))
        or ":" in declared
        or "\\" in declared
        or not files.is_legible(declared)
    ):
        raise Invalid(f"the path {declared!r} must be relative to the manifest, with '/' between its parts")
    if ".git" in declared.lower().split("/"):
        raise Invalid(f"the path {declared!r} leads into git's own folder")


def _holds_the_domain(declared: str) -> Invalid:
    return Invalid(f"the path {declared!r} holds the domain itself; give the artifacts a folder of their own")


def _below(base: Path, path: str, declared: str) -> Path:
    for part in path.split("/"):
        base = base / part
        if os.path.islink(base):
            raise Invalid(f"the path {declared!r} leads through a symlink, which is not followed")
    return base
