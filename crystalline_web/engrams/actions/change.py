"""What all changes of engrams share: the lock, the files that go back on a failure, and the index."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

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
        self._undoing: list[Callable[[], None]] = []
        self._links: list[Path] = []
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
            link = None if seen is None else self._link(domain, path)
            _put(domain, path, data, seen)
            self._undoing.append(lambda: _put_back(domain, path, seen, data, link))
            self.touched[domain].append(path)

    def rename(self, domain: DomainFacts, path: str, to: str) -> None:
        _rename(domain, path, to)
        self._undoing.append(lambda: _rename(domain, to, path))
        self.touched[domain] += [to, path]

    def _link(self, domain: DomainFacts, path: str) -> Path | None:
        """A second name for the file as it is, by which it can be put back on a full disk."""
        try:
            os.link(domain.root / path, link := files.staging_place(domain.root))
        except OSError:
            return None
        self._links.append(link)
        return link

    def index(self) -> None:
        for domain, paths in self.touched.items():
            if fresh := paths[self._indexed[domain] :]:
                index.refresh(domain, fresh)
            self._indexed[domain] = len(paths)

    def undo(self) -> None:
        """Stops at a step that fails: to go on could remove the only copy of a text."""
        with suppress(OSError, Refusal):
            for step in reversed(self._undoing):
                step()

    def close(self) -> None:
        for link in self._links:
            link.unlink(missing_ok=True)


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
        finally:
            change.close()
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
    _prune(domain, path)


def _put_back(
    domain: DomainFacts, path: str, before: bytes | None, after: bytes | None, link: Path | None
) -> None:
    place = domain.root / path
    if link and files.read(place, limits.ATTACHMENT_BYTES) == after:
        place.parent.mkdir(parents=True, exist_ok=True)
        os.replace(link, place)
    else:
        _put(domain, path, before, after)


def _rename(domain: DomainFacts, path: str, to: str) -> None:
    (domain.root / to).parent.mkdir(parents=True, exist_ok=True)
    os.rename(domain.root / path, domain.root / to)
    _prune(domain, path)


def _prune(domain: DomainFacts, path: str) -> None:
    with suppress(OSError):
        for folder in (domain.root / path).parents[: path.count("/")]:
            folder.rmdir()
