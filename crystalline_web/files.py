"""Reading and replacing users' files without losing or exposing any."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from crystalline_web import limits
from crystalline_web.errors import Conflict, Invalid, Unreadable

# The name under which a file is written, before the rename that puts it in place.
STAGED = re.compile(r"\.[0-9a-f]{16}\.tmp")
_SPACES_AND_JOINERS = dict.fromkeys([0xA0, *range(0x2000, 0x200B), 0x200C, 0x200D, 0x202F, 0x205F, 0x3000])


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def decode(data: bytes) -> str:
    """UTF-8 text. A BOM stays, so that encoding it again gives the same bytes."""
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Unreadable("this is not UTF-8 text; save the file as UTF-8", line) from None


def refuse_nul(text: str) -> None:
    """UTF-16 without a BOM decodes, and is known by these."""
    if (at := text.find("\0")) >= 0:
        raise Unreadable("this holds a NUL character; save it as UTF-8 text", text.count("\n", 0, at) + 1)


def stamp(path: Path | str) -> str:
    """A value that changes when the file does; empty when there is no file."""
    try:
        return stamp_of(os.stat(path))
    except FileNotFoundError, NotADirectoryError:
        return ""


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_size}"


def read(path: Path, limit: int = limits.DOCUMENT_BYTES) -> bytes | None:
    """The file's bytes, or None when there is no such file."""
    try:
        with path.open("rb") as file:
            limits.check("the file", os.fstat(file.fileno()).st_size, limit)
            return file.read()
    except FileNotFoundError, NotADirectoryError:
        return None


def is_legible(name: str) -> bool:
    """No control code, line break or change of direction. macOS puts narrow spaces in screenshots' names."""
    return name.translate(_SPACES_AND_JOINERS).isprintable()


def segments(relative: str) -> list[str]:
    """The parts of a path that a user gave, none of which can climb or hide."""
    parts = relative.split("/")
    if "\\" in relative or not is_legible(relative):
        raise Invalid(f"the path {relative!r} holds a backslash or a control character")
    if any(not part or part.startswith(".") for part in parts):
        raise Invalid(f"the path {relative!r} must be relative, with no empty or dot-led part")
    if len(relative.encode()) > 1024 or any(len(part.encode()) > 240 for part in parts):
        raise Invalid("the path is too long: at most 240 bytes a part and 1,024 in all")
    return parts


def inside(root: Path, relative: str) -> Path:
    """The path below `root`, refused if it would lead through a symlink."""
    path = root
    for part in segments(relative):
        path = path / part
        if path.is_symlink():
            raise Invalid(f"the path {relative!r} leads through a symlink, which is not followed")
    return path


def write(path: Path, data: bytes, *, mode: int | None = None, durable: bool = True) -> None:
    """Put `data` at `path` by one rename. The file keeps its permissions unless `mode` is given."""
    os.replace(_staged(path, data, mode, durable), path)


def replace(path: Path, data: bytes, *, seen: bytes | None) -> None:
    """Write only if the file still holds `seen` (None: does not exist). The caller holds the write lock."""
    replace_all([(path, data, seen)])


def replace_all(changes: Sequence[tuple[Path, bytes, bytes | None]]) -> None:
    """`replace` for each path, data and seen. All are staged first, so a full disk changes none of them."""
    staged: dict[Path, Path] = {}
    try:
        for path, data, _ in changes:
            staged[path] = _staged(path, data, None, durable=True)
        for path, _, seen in changes:
            if read(path, limit=max(len(seen or b""), limits.ATTACHMENT_BYTES)) != seen:
                raise Conflict(f"{path.name} changed while it was being written; read it again and retry")
        for path in list(staged):
            os.replace(staged[path], path)
            del staged[path]
    finally:
        for unused in staged.values():
            unused.unlink(missing_ok=True)


def staging_place(folder: Path) -> Path:
    return folder / f".{os.urandom(8).hex()}.tmp"


def _staged(path: Path, data: bytes, mode: int | None, durable: bool) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    if mode is None and path.exists():
        mode = path.stat().st_mode & 0o7777
    staged = staging_place(path.parent)
    descriptor = os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if mode is None else 0o600)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            if mode is not None:
                os.fchmod(descriptor, mode)
            if durable:
                os.fsync(descriptor)
    except BaseException:
        staged.unlink()
        raise
    return staged
