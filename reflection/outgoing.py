"""What of a domain's Reflection may leave for its repository, judged on the very bytes that would go."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from crystalline_web import limits
from crystalline_web.access import epoch
from crystalline_web.access import snapshot as snapshots
from crystalline_web.access.facts import DomainFacts, Snapshot
from reflection import folder, index, store
from reflection.format import layout, paths, threadfile
from reflection.format.content import Trace
from reflection.index import OnDisk
from reflection.judge import Judge
from reflection.queries import files as page_files
from reflection.store import Stored


@dataclass
class Outgoing:
    # What it was judged by.
    snapshot: Snapshot
    # By path below `reflections/`.
    files: dict[str, bytes] = field(default_factory=dict)
    # The pages' own files are judged by what links them, so they are not read until they are sent.
    assets: dict[str, Path] = field(default_factory=dict)
    # For each of those files, the other domains that its text draws on.
    draws_on: dict[str, set[str]] = field(default_factory=dict)
    # Paths that the branch must not have, with the reason.
    held: dict[str, str] = field(default_factory=dict)


def outgoing(domain: DomainFacts) -> Outgoing:
    """Raises while the folder cannot be read, so that nothing is taken for deleted."""
    base = folder.root(folder.require_served(domain))
    index.sync(domain)
    if folder.is_missing(base) and store.of_domain(domain.id):
        raise folder.unavailable(domain, "their folder is missing or empty")
    assets = [path for path in page_files.on_disk(domain) if _fits(base / path)]
    # Read before the lock, so that writers do not wait for it. Under it, each must match the index.
    disks = {path: _read(base, path) for path in folder.walk(base) if paths.is_page(path)}
    with epoch.held() as stamp:
        result = Outgoing(snapshots.current(stamp))
        domain = result.snapshot.domains[domain.name]
        indexed = {page.path: page for page in store.of_domain(domain.id)}
        read = [
            (page, disk)
            if (page := indexed.get(path)) and page.checksums == disk.checksums
            else index.refresh(result.snapshot, domain, path)
            for path, disk in disks.items()
        ]
        judge = Judge(result.snapshot, domain)
        held = {page.id for page, disk in read if page and not _add(result, judge, page, disk)}
        drawn: set[str] = set()

        def is_open(page: int, trace: Trace) -> bool:
            drawn.update(dict(trace.draws_on))
            return page not in held and not judge.too_wide(page, trace)

        for path in assets:
            drawn = result.draws_on[path] = set()
            if page_files.closed_files(domain, [path], is_open):
                result.held[path] = "only held text links it"
            else:
                result.assets[path] = base / path
    return result


def held_by_index(domain: DomainFacts) -> Outgoing:
    """While the files cannot be read or are not served, the index still knows what must not stay out."""
    result = Outgoing(snapshots.current())
    judge, held = Judge(result.snapshot, result.snapshot.domains[domain.name]), set()
    for page in store.of_domain(domain.id):
        wide = {trace for trace in page.content.traces if judge.too_wide(page.id, trace)}
        names = paths.with_companions(page.path)
        if any(section.trace in wide for section in page.content.sections):
            held.add(page.id)
        if wide:
            result.held.update(
                dict.fromkeys(names if page.id in held else names[1:], "a section is too wide")
            )
    closed = page_files.closed_files(
        domain, None, lambda page, trace: page not in held and not judge.too_wide(page, trace)
    )
    result.held.update(dict.fromkeys(closed, "only held text links it"))
    return result


def _fits(asset: Path) -> bool:
    with suppress(FileNotFoundError):
        return asset.stat().st_size <= limits.ATTACHMENT_BYTES
    return False


def _read(base: Path, path: str) -> OnDisk:
    """A stamp that was too young to trust differs from the one asked for, and is read anew."""
    stamps = folder.stamps(base, path)
    disk = _read_once(base, path, stamps)
    return disk if disk.stamps == stamps else index.read(base, path)


@lru_cache(maxsize=2048)
def _read_once(base: Path, path: str, _stamps: str) -> OnDisk:
    return index.read(base, path)


def _may_quote_unjudged(page: Stored, threads: bytes) -> bool:
    """A thread that cannot be read has no known origin, and may quote anything that the page once had."""
    unread = threadfile.count(index.text_of(threads)) > len(page.content.threads)
    return unread and bool(store.foreign_past(page.id))


def _add(result: Outgoing, judge: Judge, page: Stored, disk: OnDisk) -> bool:
    """Whether the page may leave. Older text that is too wide is left out of its baseline and its threads."""
    content = page.content
    wide = {trace for trace in content.traces if judge.too_wide(page.id, trace)}
    names = paths.with_companions(page.path)
    if page.problem or any(section.trace in wide for section in content.sections):
        reason = "its block cannot be read" if page.problem else "a section is too wide"
        result.held.update(dict.fromkeys(names, reason))
        return False
    threads, baseline = disk.threads, disk.baseline
    if threads and (wide or _may_quote_unjudged(page, threads)):
        open_threads = {thread.id for thread in content.threads if thread.origin not in wide}
        threads = threadfile.only_threads(index.text_of(threads), open_threads).encode()
    if baseline and any(section.trace in wide for section in content.baseline):
        baseline = layout.spell_baseline([one for one in content.baseline if one.trace not in wide]).encode()
    for name, data in zip(names, (disk.page, threads, baseline), strict=True):
        if data is not None:
            result.files[name] = data
            result.draws_on[name] = {
                source for trace in content.traces - wide for source, _ in trace.draws_on
            }
    return True
