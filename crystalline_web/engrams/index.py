"""Keeping the index in step with the files."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from crystalline_web import config, manifest
from crystalline_web.access import epoch, snapshot
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import entries, folders, layout, signals, sql, store
from crystalline_web.engrams.entries import Broken, Entry, Gone, Outcome, Reader, Unchanged
from crystalline_web.engrams.models import Engram, Folder, Problem
from crystalline_web.errors import Refusal, Unreadable

# Files are stored a few at a time, so that a first index never keeps a writer waiting for long.
_BATCH_FILES = 200
_BATCH_BYTES = 1024 * 1024
_READ_AGAIN = "again"

Progress = Callable[[str, int, int], None]


class Synced(NamedTuple):
    domain: DomainFacts
    added: int = 0
    updated: int = 0
    removed: int = 0
    unavailable: str = ""
    # The paths that were looked at; None for all.
    paths: list[str] | None = None


def sync(
    domains: Iterable[DomainFacts] | None = None,
    *,
    paths: Mapping[int, Collection[str]] | None = None,
    full: bool = False,
    wipe: bool = False,
    progress: Progress | None = None,
) -> list[Synced]:
    """Index what changed in these domains, or in all. `paths` narrows a domain, by id, to what is known to
    have changed. `full` reads every file again, and `wipe` first forgets what was indexed.
    """
    if domains is None:
        _forget_unregistered()
        domains = snapshot.current().domains.values()
    results = [_sync(one, (paths or {}).get(one.id), full, wipe, progress) for one in domains]
    for result in results:
        if not result.unavailable:
            signals.domain_synced.send(Engram, domain=result.domain, paths=result.paths, wipe=wipe)
    return results


def refresh(domain: DomainFacts, paths: Collection[str]) -> Synced:
    """Index these files, and tell nobody yet: for a writer under the lock."""
    return _sync(domain, paths, False, False, None)


def holds_pages(domain: DomainFacts) -> bool:
    """Whether Reflection is on, or ever was. `reflections/` then holds no engrams."""
    return (
        layout.shows_pages(domain.root, manifest.load(domain.root)) or folders.stored(domain.id).holds_pages
    )


def report(domain: DomainFacts, path: str, problem: Refusal | None, *, for_admins: bool = False) -> None:
    """List a broken page among the domain's problems, or take it off. `path` starts at the domain's root."""
    path = sql.storable(path)
    sql.rows("DELETE FROM engrams_problem WHERE domain_id = %s AND path = %s", domain.id, path)
    if problem is not None:
        line, cause = (
            (problem.line, problem.cause) if isinstance(problem, Unreadable) else (1, problem.message)
        )
        kind = Problem.Kind.UNSEEN if for_admins else Problem.Kind.PAGE
        found = {"kind": kind, "line": line, "cause": sql.storable(cause)}
        Problem.objects.update_or_create(domain_id=domain.id, path=path, defaults=found)


def _forget_unregistered() -> None:
    def strays() -> list[int]:
        indexed = Folder.objects.exclude(rules={}).values_list("domain", "domain__name")
        return [domain_id for domain_id, name in indexed if name not in config.load().domains]

    if strays():
        with epoch.held():
            for domain_id in strays():
                store.clear(domain_id)
                Folder.objects.filter(domain=domain_id).update(rules={})


def _sync(
    domain: DomainFacts, paths: Collection[str] | None, full: bool, wipe: bool, progress: Progress | None
) -> Synced:
    before = folders.stored(domain.id)
    state = folders.observe(domain, before)
    if state != before or (wipe and not state.unavailable):
        _change_state(domain, before, state, wipe)
        paths = None
    if state.unavailable:
        return Synced(domain, unavailable=state.unavailable)
    if full:
        # What rests on the rows is then worked out again too, even for an engram that has no file to read.
        with epoch.held():
            signals.index_changed.send(Engram, domain_id=domain.id, permalinks=None)
    reader = folders.reader(domain, state)
    if paths is not None and any(
        _may_be_folder(reader, path) or manifest.is_manifest(path) for path in paths
    ):
        paths = None
    indexed = _indexed(domain.id, paths)
    if paths is None:
        stale = _stale(reader, indexed, full)
    else:
        stale = sorted(path for path in paths if reader.layout.holds(path) and path == sql.storable(path))
    checksums = {path: "" if full else checksum for path, (_, checksum) in indexed.items()}
    tell = (lambda done: progress(domain.name, done, len(stale))) if progress else None
    outcomes = _index(reader, stale, checksums, tell)
    if outcomes:
        _retry_contested(reader)
    known = {path for path, (_, checksum) in indexed.items() if checksum}
    added = sum(kind is Entry and path not in known for path, kind in outcomes)
    updated = sum(kind is Entry and path in known for path, kind in outcomes)
    removed = sum(kind is not Entry and path in known for path, kind in outcomes)
    return Synced(domain, added, updated, removed, paths=None if paths is None else sorted(paths))


def _change_state(domain: DomainFacts, before: folders.State, state: folders.State, wipe: bool) -> None:
    with epoch.held():
        if state.unavailable != folders.stored(domain.id).unavailable:
            signals.index_changed.send(Engram, domain_id=domain.id, permalinks=None)
        folders.save(domain.id, state)
        if state.unavailable:
            return
        if wipe or before.rules.get("version") != entries.VERSION:
            store.clear(domain.id)
        elif any(before.rules[rule] != state.rules[rule] for rule in ("root", "aliases")):
            # Marked in the rows, so that a sync which is cut short is taken up by the next.
            Engram.objects.filter(domain=domain.id).update(stamp=_READ_AGAIN)


def _may_be_folder(reader: Reader, path: str) -> bool:
    place = reader.layout.root / path
    is_file = place.is_file() or (path.lower().endswith(".md") and not place.exists())
    return not is_file and reader.layout.reaches(path)


def _indexed(domain_id: int, paths: Collection[str] | None) -> dict[str, tuple[str, str]]:
    """Stamp and checksum by path. A file that is not served has no checksum."""
    where, parameters = "WHERE domain_id = %s", [domain_id]
    if paths is not None:
        where, parameters = (
            f"{where} AND {sql.among('path')}",
            [domain_id, sql.listed(map(sql.storable, paths))],
        )
    rows = sql.rows(
        f"SELECT path, stamp, checksum FROM engrams_engram {where} "
        f"UNION ALL SELECT path, stamp, '' FROM engrams_problem {where} AND kind != 'page'",
        *parameters * 2,
    )
    return {path: (stamp, "?" if stamp == _READ_AGAIN else checksum) for path, stamp, checksum in rows}


def _stale(reader: Reader, indexed: dict[str, tuple[str, str]], full: bool) -> list[str]:
    """What must be read, with the files that are gone first, so that their permalinks are free."""
    stamps, closed = reader.layout.walk()
    stale = sorted(path for path, stamp in stamps.items() if full or indexed.get(path, ("",))[0] != stamp)
    misnamed = {path for path in stale if path != sql.storable(path) or len(path.encode()) > 2000}
    obstacles = {
        sql.storable(path)[:500]: "its name is too long or is not UTF-8; rename it" for path in misnamed
    }
    obstacles |= {sql.storable(folder)[:500]: cause for folder, cause in closed.items()}
    if fresh := [Broken(path, "", 1, cause) for path, cause in obstacles.items() if path not in indexed]:
        with epoch.held():
            store.apply(reader.domain_id, fresh)
    gone = indexed.keys() - stamps.keys() - obstacles.keys()
    unseen = tuple(closed)
    return [path for path in sorted(gone) if not path.startswith(unseen)] + [
        p for p in stale if p not in misnamed
    ]


def _index(
    reader: Reader, paths: list[str], checksums: Mapping[str, str], tell: Callable[[int], None] | None = None
) -> list[tuple[str, type]]:
    """Read and store these files. Gives each that changed, with the kind of its outcome."""
    changed: list[tuple[str, type]] = []
    batch: list[tuple[Outcome, int]] = []
    size = 0
    for done, path in enumerate(paths, 1):
        read_at = time.time_ns()
        outcome = reader.read(path, checksums.get(path, ""))
        batch.append((outcome, read_at))
        size += len(outcome.parsed.document.body) if isinstance(outcome, Entry) else 0
        if done == len(paths) or len(batch) >= _BATCH_FILES or size >= _BATCH_BYTES:
            with epoch.held():
                stored = [_confirmed(reader, *pair) for pair in batch]
                store.apply(reader.domain_id, stored)
            changed += [(one.path, type(one)) for one in stored if not isinstance(one, Unchanged)]
            batch, size = [], 0
            if tell:
                tell(done)
    return changed


def _confirmed(reader: Reader, outcome: Outcome, read_at: int) -> Outcome:
    """Under the lock: a file that a writer changed since it was read is read again."""
    if reader.layout.stamp(outcome.path) != outcome.stamp:
        read_at = time.time_ns()
        outcome = reader.read(outcome.path)
    return (
        outcome
        if isinstance(outcome, Gone)
        else outcome._replace(stamp=entries.trusted(outcome.stamp, read_at))
    )


def _retry_contested(reader: Reader) -> None:
    statement = "SELECT path FROM engrams_problem WHERE domain_id = %s AND kind = 'contested' ORDER BY path"
    _index(reader, [path for (path,) in sql.rows(statement, reader.domain_id)], {})
