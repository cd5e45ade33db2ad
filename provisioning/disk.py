"""Looking at a harness's folders, and carrying one step out in them."""

import errno
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from crystalline_web import files
from crystalline_web.errors import Conflict
from provisioning.plan import BACKS_UP, RETIRES, WRITES, Found, Step

# One name is enough under the lock, and lets the next run clear what a killed one left.
_STAGED = ".crystalline.tmp"


class Place(NamedTuple):
    """A harness's folder may be a symlink, so `folder` is its real path. Below it no link is followed."""

    folder: str
    relative: str

    @property
    def path(self) -> str:
        return f"{self.folder}/{self.relative}"

    @property
    def parents(self) -> list[str]:
        """The folders between the harness's folder and the file, outermost first."""
        parts = self.relative.split("/")
        return ["/".join([self.folder, *parts[:depth]]) for depth in range(1, len(parts))]

    @property
    def anchor(self) -> Place:
        return Place(self.folder, self.relative.partition("/")[0] + "/SKILL.md")

    @property
    def staged(self) -> str:
        return f"{os.path.dirname(self.path)}/{_STAGED}"


def read(path: str) -> tuple[bytes, os.stat_result] | None:
    """A regular file's bytes and status; None for a symlink, a folder or a pipe."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError as error:
        if error.errno == errno.ELOOP:
            return None
        raise
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            return None
        with open(descriptor, "rb", buffering=0, closefd=False) as file:
            return file.read(), status
    finally:
        os.close(descriptor)


def look(place: Place) -> Found | None:
    try:
        if not all(stat.S_ISDIR(os.lstat(parent).st_mode) for parent in place.parents):
            return Found(None)
        content = read(place.path)
    except FileNotFoundError:
        return None
    return Found(files.sha256(content[0]), bool(content[1].st_mode & 0o100)) if content else Found(None)


def carry_out(step: Step[Place], data: bytes) -> str | None:
    """Do one step, unless the file changed since it was planned. Gives the backup's path, if one was made."""
    place, backup = step.place, None
    if step.status == "adopted" and step.record.executable:
        mode = os.stat(place.path).st_mode
        os.chmod(place.path, mode | (mode & 0o444) >> 2)
    if step.status == "forgotten":
        tidy(place)
    if step.status not in WRITES | RETIRES:
        return None
    try:
        if step.status in WRITES:
            _stage(place, data, step.record.executable)
        if look(place) != step.found if step.found else os.path.lexists(place.path):
            raise Conflict("it changed just now; run `crystalline provision` again")
        if step.status in BACKS_UP:
            backup = str(free_backup_name(Path(place.path)))
            os.rename(place.path, backup)
        if step.status in WRITES:
            os.replace(place.staged, place.path)
        elif not backup:
            os.unlink(place.path)
    except OSError, Conflict:
        tidy(place)
        raise
    if step.status == "removed":
        tidy(place)
    return backup


def free_backup_name(path: Path) -> Path:
    """`x.bak`, then `x.bak.2` and so on: a backup never replaces another."""
    backup, number = Path(f"{path}.bak"), 1
    while os.path.lexists(backup):
        number += 1
        backup = Path(f"{path}.bak.{number}")
    return backup


def _stage(place: Place, data: bytes, executable: bool) -> None:
    if not os.path.isdir(parent := os.path.dirname(place.path)):
        os.makedirs(parent)
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    mode = 0o777 if executable else 0o666
    try:
        descriptor = os.open(place.staged, flags, mode)
    except FileExistsError:
        os.unlink(place.staged)
        descriptor = os.open(place.staged, flags, mode)
    with open(descriptor, "wb") as file:
        file.write(data)


def tidy(place: Place) -> None:
    """Clear a staged file, and the folders around a place that hold nothing."""
    if any(os.path.islink(parent) for parent in place.parents):
        return
    with suppress(OSError):
        os.unlink(place.staged)
    for parent in reversed(place.parents):
        with suppress(OSError):
            os.rmdir(parent)
