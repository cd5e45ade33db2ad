"""A team domain's folder: which of its files travel to and from GitHub, and how they are touched."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from crystalline_web import artifact_folders, files, limits, manifest
from crystalline_web.config import Origin
from crystalline_web.errors import Invalid
from crystalline_web.github.git import EXECUTABLE, Entry, blob_sha
from crystalline_web.manifest import Manifest

_OVERRIDES = ".crystalline.yaml"
_SETTLED_NS = 2_000_000_000


def declared_folders(origin: Origin, *manifests: Manifest) -> Iterator[tuple[str, bool]]:
    """Each Provisioning folder's path in the repository, and whether it lies beside the domain."""
    for declared in {path for one in manifests for path in one.provisioning.values()}:
        # Provisioning itself reports a path that leads nowhere.
        with suppress(Invalid):
            yield (
                artifact_folders.repository_path(origin, declared),
                artifact_folders.is_mirrored(origin, declared),
            )


def below(tree: Mapping[str, Entry], folder: str) -> dict[str, Entry]:
    prefix = f"{folder}/" if folder else ""
    return {path.removeprefix(prefix): entry for path, entry in tree.items() if path.startswith(prefix)}


def is_plain(path: str) -> bool:
    """Relative, printable, and with no dot-led part."""
    try:
        return bool(files.segments(path))
    except Invalid:
        return False


class Folder:
    """`manifests` adds GitHub's to the one here, so that the Provisioning folders of both count."""

    def __init__(self, root: Path, origin: Origin, *manifests: Manifest) -> None:
        self.root, self.origin = root, origin
        self.manifest = manifest.load(root)
        inside = (path for path, beside in declared_folders(origin, self.manifest, *manifests) if not beside)
        self._artifacts = [path.removeprefix(self.prefix) + "/" for path in inside]

    @property
    def prefix(self) -> str:
        return f"{self.origin.path}/" if self.origin.path else ""

    def is_pulled(self, path: str) -> bool:
        if path.split("/")[0].casefold() == "reflections":
            return False
        rest = (path.removeprefix(folder) for folder in self._artifacts if path.startswith(folder))
        return path == _OVERRIDES or is_plain(path) or any(map(is_plain, rest))

    def is_shared(self, path: str) -> bool:
        """Engrams and their attachments. Whoever can edit a note must not be able to ship code."""
        lower = path.casefold()
        if not (is_plain(path) and self.is_pulled(path)) or lower.startswith(
            tuple(map(str.casefold, self._artifacts))
        ):
            return False
        if lower.rpartition("/")[2] == "index.md":
            return self.manifest.generated_indexes == "shared"
        return lower.endswith(".md") or lower.startswith("assets/")

    def is_empty(self) -> bool:
        return not self.root.is_dir() or all(name.startswith(".") for name in os.listdir(self.root))

    def versions(self) -> dict[str, str]:
        """Git's hash of each file that may be shared."""
        found = {}
        for folder, folders, names in os.walk(self.root, onerror=_raise):
            at = "" if folder == str(self.root) else Path(folder).relative_to(self.root).as_posix() + "/"
            folders[:] = [name for name in folders if self.is_pulled(at + name)]
            for name in names:
                if self.is_shared(at + name) and not os.path.islink(path := f"{folder}/{name}"):
                    found[at + name] = file_version(path)
        return found

    def read(self, path: str) -> bytes | None:
        return files.read(place(self.root, path), limits.ATTACHMENT_BYTES)

    def put(self, path: str, data: bytes | None, *, seen: bytes | None) -> None:
        """Write or remove one file, if it still holds `seen`. The caller holds the write lock."""
        target = place(self.root, path)
        if data is not None:
            files.replace(target, data, seen=seen)
        elif seen is not None and self.read(path) == seen:
            remove(self.root, target)


def place(root: Path, path: str) -> Path:
    for part in path.split("/"):
        root = root / part
        if part in ("", ".", "..") or root.is_symlink():
            raise Invalid(f"the path {path!r} leads through a symlink or out of the folder")
    return root


def remove(root: Path, target: Path) -> None:
    """Remove a file, and the folders that it leaves empty."""
    target.unlink(missing_ok=True)
    with suppress(OSError):
        for parent in target.relative_to(root).parents[:-1]:
            (root / parent).rmdir()


def set_mode(target: Path, entry: Entry) -> None:
    mode = target.stat().st_mode & 0o777
    wanted = mode | (mode & 0o444) >> 2 if entry.mode == EXECUTABLE else mode & ~0o111
    if wanted != mode:
        target.chmod(wanted)


def version_of(data: bytes | None) -> str | None:
    return None if data is None else blob_sha(data)


def file_version(path: str) -> str:
    """Git's hash of a file, which is read only when it has changed."""
    status = os.stat(path)
    # File times are coarse: a file that has just changed may change again and keep its stamp.
    settled = time.time_ns() - status.st_ctime_ns > _SETTLED_NS
    return (_hashed if settled else _hashed.__wrapped__)(path, files.stamp_of(status))


@lru_cache(maxsize=200_000)
def _hashed(path: str, _stamp: str) -> str:
    return blob_sha(Path(path).read_bytes())


def _raise(error: OSError) -> None:
    raise error
