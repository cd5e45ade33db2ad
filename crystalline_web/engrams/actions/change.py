"""What all changes of engrams share: the lock, the files that go back on a failure, and the index."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from crystalline_web import files, limits, manifest
from crystalline_web.access.caller import Caller, locked
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import folders, index, signals
from crystalline_web.engrams.models import Engram
from crystalline_web.errors import Conflict, Forbidden, Invalid, Refusal


class Change:
    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self.touched: dict[DomainFacts, list[str]] = defaultdict(list)
        self._done: list[tuple[DomainFacts, str, bytes | None, bytes | None]] = []
        self._indexed: dict[DomainFacts, int] = defaultdict(int)

    def domain(self, name: str) -> DomainFacts:
        """A domain whose engrams the caller may change now."""
        domain = self.caller.writable_domain(name)
        folders.check_available(domain)
        if manifest.load(domain.root).read_only:
            raise Forbidden(f"{name} is read-only by its manifest; an admin or a manager can change that")
        return domain

    def put(self, domain: DomainFacts, path: str, data: bytes | None, *, seen: bytes | None) -> None:
        """Write the file, or remove it with None, if it still holds `seen`."""
        if data != seen:
            _put(domain, path, data, seen)
            self._done.append((domain, path, seen, data))
            self.touched[domain].append(path)

    def index(self) -> None:
        for domain, paths in self.touched.items():
            if fresh := paths[self._indexed[domain] :]:
                index.refresh(domain, fresh)
            self._indexed[domain] = len(paths)

    def undo(self) -> None:
        for domain, path, before, after in reversed(self._done):
            with suppress(OSError, Refusal):
                _put(domain, path, before, after)


@contextmanager
def changing(caller: Caller) -> Iterator[Change]:
    """All of it happens and is searchable on return, or none of it does."""
    with locked(caller) as caller:
        change = Change(caller)
        try:
            yield change
            change.index()
        except BaseException:
            change.undo()
            raise
    for domain, paths in change.touched.items():
        changed = None if any(map(manifest.is_manifest, paths)) else paths
        signals.domain_synced.send_robust(Engram, domain=domain, paths=changed, wipe=False)


def check_unchanged(what: str, data: bytes | None, expected_checksum: str | None) -> None:
    if expected_checksum and (data is None or files.sha256(data) != expected_checksum.strip().lower()):
        raise Conflict(f"{what} has changed since it was read; read it again and redo the change")


def existing(domain: DomainFacts, path: str) -> bytes | None:
    """What the place that a write aims at holds now."""
    place = files.inside(domain.root, path)
    in_the_way = any(parent.is_file() for parent in place.parents[: path.count("/")])
    if in_the_way or (place.exists() and not place.is_file()):
        raise Invalid(f"{path!r} cannot be a file: a folder has that name, or a file has its folder's")
    return files.read(place, limits.ATTACHMENT_BYTES)


def _put(domain: DomainFacts, path: str, data: bytes | None, seen: bytes | None) -> None:
    place = domain.root / path
    if data is not None:
        files.replace(place, data, seen=seen)
        return
    if files.read(place, limits.ATTACHMENT_BYTES) != seen:
        raise Conflict(f"{path} changed while it was being removed; read it again and retry")
    place.unlink()
    with suppress(OSError):
        for folder in place.parents[: path.count("/")]:
            folder.rmdir()
