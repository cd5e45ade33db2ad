"""`crystalline init`: the generic skill, written into a repository for whoever works there."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from crystalline_web import config, files, manifest
from crystalline_web.errors import Invalid
from provisioning import bundled
from provisioning.disk import free_backup_name

DEFAULT = ".agents/skills/crystalline/SKILL.md"
_NEVER_DOMAINS = ("node_modules", "site-packages")


class Written(NamedTuple):
    path: str
    status: str
    backup: str | None = None


class Detected(NamedTuple):
    name: str
    path: str
    when_to_use: tuple[str, ...]


def repository(start: Path) -> Path:
    return next((folder for folder in (start, *start.parents) if (folder / ".git").exists()), start)


def write(root: Path, destinations: Sequence[str], domains: Sequence[Detected]) -> list[Written]:
    """Every destination is checked before any is written. A copy that differs is kept as a backup."""
    paths = {given: _destination(root, given) for given in destinations or [DEFAULT]}
    generic = bundled.load(bundled.GENERIC).data
    data = generic + _section(domains).encode()
    written = []
    for given, path in paths.items():
        before, backup = files.read(path), None
        if before not in (None, data, generic):
            shutil.copy2(path, backup := free_backup_name(path))
        if before != data:
            files.replace(path, data, seen=before)
        status = "current" if before == data else "installed" if before is None else "updated"
        written.append(Written(given, status + "_backup" * bool(backup), str(backup) if backup else None))
    return written


def _destination(root: Path, given: str) -> Path:
    path = PurePosixPath(given)
    if path.is_absolute() or given.startswith("~") or "\\" in given or {"..", ".git"} & {*path.parts}:
        raise Invalid(f"--skill {given} must be relative to the repository and stay inside it")
    if path.parts[-2:] != (bundled.GENERIC, "SKILL.md"):
        raise Invalid(
            f"--skill {given} must end in crystalline/SKILL.md, since a skill is named by its folder"
        )
    real = Path(os.path.realpath(root / path))
    if not real.is_relative_to(os.path.realpath(root)):
        raise Invalid(f"--skill {given} leads out of the repository through a symlink")
    if real.is_dir() or any(parent.is_file() for parent in real.parents):
        raise Invalid(f"--skill {given} cannot be written, because a file or folder is in its way")
    return real


def detect(root: Path) -> list[Detected]:
    found = []
    for relative in sorted(set(_manifests(root))):
        folder = (root / relative).parent
        if (root / relative).is_symlink() or not (read := manifest.load(folder)).routing:
            continue
        name = re.sub(r"[^\w.-]+", "-", read.domain_name or folder.name).strip("-_.")[:64]
        name = name if config.DOMAIN_NAME.fullmatch(name) else "knowledge"
        found.append(Detected(name, str(PurePosixPath(relative).parent), read.routing))
    return found


def _manifests(root: Path) -> Iterator[str]:
    """What git ignores is somebody's own, and must not be named in a file that is committed."""
    if (root / ".git").exists():
        command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        listed = subprocess.run(command, cwd=root, capture_output=True, errors="replace")
        if listed.returncode:
            raise Invalid(f"git cannot list the files of {root}: {listed.stderr.strip()}")
        paths = listed.stdout.split("\0")
    else:
        paths = []
        for folder, below, names in os.walk(root):
            below[:] = [name for name in below if not name.startswith(".") and name not in _NEVER_DOMAINS]
            paths += [Path(folder, name).relative_to(root).as_posix() for name in names]
    return (
        path for path in paths if manifest.is_manifest(path.rpartition("/")[2]) and files.is_legible(path)
    )


def _section(domains: Sequence[Detected]) -> str:
    if not domains:
        return ""
    lines = [
        "",
        "## Domains in this repository",
        "",
        "Register one from the repository's root if it is not listed yet.",
    ]
    for domain in domains:
        path = shlex.quote(f"./{domain.path}" if domain.path.startswith(("-", "~")) else domain.path)
        lines += ["", f"### {domain.name}", "", *(f"- {' '.join(use.split())}" for use in domain.when_to_use)]
        lines += ["", "```sh", f"crystalline domain add {domain.name} {path}", "```"]
    return "\n".join(lines) + "\n"
