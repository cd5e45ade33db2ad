"""Keeping the index of pages in step with the files, whoever changed them."""

import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from crystalline_web import files, limits
from crystalline_web.access import epoch, rule
from crystalline_web.access import snapshot as snapshots
from crystalline_web.access.facts import DomainFacts, Snapshot
from crystalline_web.engrams import copies, entries, layout
from crystalline_web.engrams import index as engram_index
from crystalline_web.errors import Refusal, Unreadable
from crystalline_web.markup import sections
from crystalline_web.markup.frontmatter import Document
from reflection import clearing, folder, signals, store
from reflection.format import block, paths, reading, threadfile
from reflection.format import layout as page_layout
from reflection.format.content import Content, Source
from reflection.format.reading import Author
from reflection.judge import Judge
from reflection.models import Page, Yes
from reflection.store import Stored

COMPANION_BYTES = 8 * limits.DOCUMENT_BYTES
_BATCH = 25


class OnDisk(NamedTuple):
    """The bytes of a page, its threads and its baseline. None where there is none, or it cannot be read."""

    page: bytes | None = None
    threads: bytes | None = None
    baseline: bytes | None = None
    stamps: str = ""
    # By path below `reflections/`.
    problems: dict[str, Refusal] = {}

    @property
    def checksums(self) -> str:
        return " ".join("" if data is None else files.sha256(data) for data in self[:3])


def text_of(data: bytes | None) -> str:
    return files.decode(data or b"")


def read(base: Path, path: str) -> OnDisk:
    read_at, stamps = time.time_ns(), folder.stamps(base, path)
    found: list[bytes | None] = []
    problems: dict[str, Refusal] = {}
    for name in paths.with_companions(path):
        data = None
        try:
            if (place := folder.place(base, name)).is_file():
                data = files.read(place, limits.DOCUMENT_BYTES if name == path else COMPANION_BYTES)
                text_of(data)
        except Refusal as error:
            data, problems[name] = None, error
        except OSError as error:
            problems[name] = Unreadable(f"the file cannot be read: {error.strerror}")
        found.append(data)
    trusted = " ".join(stamp and (entries.trusted(stamp, read_at) or "?") for stamp in stamps.split(" "))
    return OnDisk(found[0], found[1], found[2], trusted, problems)


def current(domain: DomainFacts, path: str) -> Stored | None:
    """The page as it is on disk now. While its files stand still this costs one query."""
    base, page = folder.root(domain), store.at(domain.id, path)
    if page and page.stamps == folder.stamps(base, path):
        return page
    if not layout.is_plain_file(base, path):
        if page and folder.is_missing(base):
            raise folder.unavailable(domain, "their folder is missing or empty")
        return None
    # A file written a moment ago has no stamp to go by. While its bytes stay, no reader takes the lock.
    if page and not (disk := read(base, path)).problems and disk.checksums == page.checksums:
        return page
    with epoch.held() as stamp:
        return refresh(snapshots.current(stamp), domain, path)[0]


def refresh(snapshot: Snapshot, domain: DomainFacts, path: str) -> tuple[Stored | None, OnDisk]:
    """Index one page from its bytes, and give both. The caller holds the write lock."""
    base, page = folder.root(domain), store.at(domain.id, path)
    if not layout.is_plain_file(base, path) or layout.spelled(base, path) != path:
        return None, OnDisk()
    disk = read(base, path)
    if page and page.checksums == disk.checksums and not (disk.problems and page.stamps != disk.stamps):
        if page.stamps != disk.stamps:
            Page.objects.filter(pk=page.id).update(stamps=disk.stamps)
        return replace(page, stamps=disk.stamps), disk
    return _absorb(snapshot, snapshot.domains_by_id.get(domain.id, domain), path, page, disk), disk


def _absorb(snapshot: Snapshot, domain: DomainFacts, path: str, page: Stored | None, disk: OnDisk) -> Stored:
    row = page or store.at(domain.id, path, gone=True)
    before = row.content if row and row.trusted else Content()
    author = Author("", "disk", min(time.time(), (folder.root(domain) / path).stat().st_mtime))
    problems = dict(disk.problems)
    past = cache(lambda: store.foreign_past(row.id) if row else [])
    try:
        if path in problems:
            raise problems[path]
        same_page = page is not None and not page.problem and disk.checksums.startswith(page.checksum + " ")
        content = before if same_page else _page_content(snapshot, domain, path, disk, before, author)
        records = block.read(Document.parse(content.head), domain.name)
        baseline = None if disk.baseline is None else text_of(disk.baseline)
        content = reading.read_baseline(baseline, content, before, records, past)
    except Refusal as error:
        problems[path] = error
        content = before if row and row.trusted else _for_admins(path, disk)
    threads, skipped = threadfile.parse(text_of(disk.threads))
    if skipped:
        problems[paths.threads_of(path)] = Unreadable(
            "this thread cannot be read, and is skipped", skipped[0]
        )
    unread = paths.threads_of(path) in disk.problems
    content = reading.place_threads(before.threads if unread else threads, content, before, past)

    if page and page.trusted:
        _clear_readers_of(snapshot, domain, page, content)
    facts = {"stamps": disk.stamps, "checksums": disk.checksums}
    problem = problems[path].message if path in problems else ""
    trusted = not problem or bool(row and row.trusted)
    stored = store.save(domain, path, row, content, author, problem=problem, trusted=trusted, **facts)
    clearing.record_page(snapshot, domain.id, stored.id, [one.trace for one in content.sections])
    for name in paths.with_companions(path):
        engram_index.report(domain, f"{paths.FOLDER}/{name}", problems.get(name), for_admins=not trusted)
    signals.page_changed.send(Page, domain=domain, page=stored, before=page, caller=None)
    return stored


def _page_content(
    snapshot: Snapshot, domain: DomainFacts, path: str, disk: OnDisk, before: Content, author: Author
) -> Content:
    def find(text: str, known: str) -> list[Source]:
        narrower = [
            one for one in snapshot.domains.values() if not rule.verdict(snapshot, domain, one).passes
        ]
        return copied_from(snapshot, domain, narrower, text, known)

    baseline = text_of(disk.baseline)
    return reading.read_page(domain.name, path, text_of(disk.page), baseline, before, author, find)


def copied_from(
    snapshot: Snapshot, domain: DomainFacts, suspects: Collection[DomainFacts], text: str, known: str
) -> list[Source]:
    """The engrams of `suspects` that `text` repeats, unless the page could have had the words elsewhere."""
    ids = {one.id for one in suspects}
    if not ids or not text.strip():
        return []
    passing = (one for one in snapshot.domains.values() if rule.verdict(snapshot, domain, one).passes)
    found = copies.find(text, ids, [one.id for one in passing if one.id not in ids], known)
    names = snapshot.domains_by_id
    return [
        Source(one.permalink, one.checksum, names[one.domain_id].name, passage=one.passage) for one in found
    ]


def _for_admins(path: str, disk: OnDisk) -> Content:
    try:
        pieces = sections.split(Document.parse(text_of(disk.page).replace("\0", "")).body)
    except Refusal:
        return Content()
    return Content(
        tuple(reading.with_files(path, part, Content()) for part in page_layout.identify(pieces, ()))
    )


def _clear_readers_of(snapshot: Snapshot, domain: DomainFacts, page: Stored, content: Content) -> None:
    """A text that is only now given a foreign source has been before everyone's eyes until this moment."""
    foreign = {one.trace.key for one in content.sections if one.trace.draws_on}
    had = [one.trace for one in page.content.sections if one.trace.draws_on or one.trace.key in foreign]
    if had:
        judge = Judge(snapshot, domain, page.id, [trace.key for trace in had])
        clearing.record(judge, ((page.id, trace) for trace in had))


def sync(domain: DomainFacts, changed: Collection[str] | None = None, *, wipe: bool = False) -> None:
    """Index what changed below `reflections/`. `changed` are paths from the domain's root, if known."""
    if wipe:
        with epoch.held() as stamp:
            clearing.record_all(snapshots.current(stamp))
            Yes.objects.filter(page__domain=domain.id).delete()
            Page.objects.filter(domain=domain.id).update(stamps="", checksums="")
            signals.domain_changed.send(Yes, domain=domain)
    if changed is not None and not any(layout.is_below(path, paths.FOLDER) for path in changed):
        return
    if not folder.is_served(domain):
        return
    try:
        base = folder.root(domain)
        listed = None if folder.is_missing(base) else list(filter(paths.is_page, folder.walk(base)))
    except OSError, Refusal:
        listed = None
    indexed = {page.path: page for page in store.of_domain(domain.id)}
    lost = Unreadable("the folder is missing, empty or unreadable; no page was dropped")
    engram_index.report(domain, paths.FOLDER, lost if listed is None and indexed else None)
    if listed is None:
        return
    if vanished := [indexed[path] for path in indexed.keys() - set(listed)]:
        _drop_or_follow(domain, base, vanished, [path for path in listed if path not in indexed])
    stale = [
        path for path in listed if path not in indexed or indexed[path].stamps != folder.stamps(base, path)
    ]
    for start in range(0, len(stale), _BATCH):
        with epoch.held() as stamp:
            for path in stale[start : start + _BATCH]:
                refresh(snapshots.current(stamp), domain, path)


def _drop_or_follow(domain: DomainFacts, base: Path, vanished: list[Stored], arrived: list[str]) -> None:
    """A page that turns up elsewhere with the same bytes was moved, and keeps all that goes with it."""
    moved_to = {read(base, path).checksums.partition(" ")[0]: path for path in arrived}
    with epoch.held():
        for page in vanished:
            if store.at(domain.id, page.path) != page or layout.is_plain_file(base, page.path):
                continue
            path, after = moved_to.pop(page.checksum, None), None
            if path and not store.at(domain.id, path):
                with suppress(OSError, Refusal):
                    folder.move(base, page.path, path)
                author = Author("", "disk", time.time())
                after = store.save(domain, path, page, page.content, author, stamps="", checksums="")
            else:
                store.drop(domain, page)
            for name in paths.with_companions(page.path):
                engram_index.report(domain, f"{paths.FOLDER}/{name}", None)
            signals.page_changed.send(Page, domain=domain, page=after, before=page, caller=None)
