"""A page laid out for changing: opened under the write lock, and saved to its files and its index."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from crystalline_web import files, limits
from crystalline_web.access import rule
from crystalline_web.access.actions.repositories import fetch_readers
from crystalline_web.access.caller import Caller, locked
from crystalline_web.access.facts import DomainFacts, PageRight, Repo
from crystalline_web.engrams import layout as disk_layout
from crystalline_web.errors import Conflict, ReadersUnknown
from crystalline_web.markup import sections
from crystalline_web.markup.frontmatter import Document
from reflection import folder, index, projection, signals, store
from reflection.format import block, layout, paths, reading, threadfile
from reflection.format.content import Content, Section
from reflection.format.reading import Author
from reflection.index import OnDisk
from reflection.models import Page
from reflection.projection import Seen
from reflection.store import Stored


class _Stale(Exception):
    def __init__(self, repos: Iterable[Repo]) -> None:
        self.repos = set(repos)


def require_fresh(caller: Caller, domain: DomainFacts, names: Iterable[str], *, asking: bool = False) -> None:
    """Inside `under_lock`: nothing new is released by an old list of collaborators."""
    world, now = caller.snapshot, caller.now
    stale = [rule.stale_repos(world, domain, world.domains[name], now, asking=asking) for name in names]
    if any(stale):
        raise _Stale(repo for repos in stale for repo in repos)


def under_lock[Result](caller: Caller, work: Callable[[Caller], Result]) -> Result:
    """Do the work under the write lock. Lists that it finds stale are fetched outside it, once each."""
    fetched: set[int] = set()
    while True:
        try:
            with locked(caller) as fresh:
                return work(fresh)
        except _Stale as stale:
            if not (wanted := [repo for repo in stale.repos if repo.id not in fetched]):
                raise ReadersUnknown(
                    "who reads this page or its source cannot be learned from GitHub just now, so nothing "
                    "was written; try again later, or ask an admin to run 'crystalline doctor'"
                ) from None
        fetched.update(repo.id for repo in wanted)
        fetch_readers(wanted)


def author_of(caller: Caller) -> Author:
    if caller.session is None:
        return Author(caller.name, "person", time.time())
    agent = threadfile.spell_name(caller.session.agent)[:50]
    return Author(f"{agent} for {caller.name}" if caller.account else agent, "agent", time.time())


def right_for(path: str, needed: PageRight) -> PageRight:
    """Only a curator changes the pact."""
    return PageRight.CURATE if paths.is_pact(path) and needed > PageRight.COMMENT else needed


@dataclass
class Desk:
    caller: Caller
    domain: DomainFacts
    path: str
    # None while there is no such page.
    page: Stored | None
    disk: OnDisk

    @classmethod
    def open(cls, caller: Caller, name: str, path: str, needed: PageRight) -> Desk:
        """The caller holds the write lock. The page need not exist."""
        domain = folder.require_served(caller.writable_page_domain(name, right_for(path, needed)))
        paths.check_page(path)
        return cls.unchecked(caller, domain, path)

    @classmethod
    def unchecked(cls, caller: Caller, domain: DomainFacts, path: str) -> Desk:
        return cls(caller, domain, path, *index.refresh(caller.snapshot, domain, path))

    @cached_property
    def base(self) -> Path:
        return folder.root(self.domain)

    @cached_property
    def seen(self) -> Seen:
        if self.page is None:
            raise projection.no_such_page(self.domain.name, self.path)
        return Seen(self.caller, self.domain, self.page)

    @property
    def content(self) -> Content:
        return self.page.content if self.page else Content()

    @cached_property
    def author(self) -> Author:
        return author_of(self.caller)

    def require_readable(self) -> Seen:
        if self.seen.page.problem or self.disk.problems:
            raise Conflict(
                f"{self.path} or a file that goes with it cannot be read on disk, so it is not written to; "
                "a curator mends it there, or puts the last good block back from the Review"
            )
        return self.seen

    def is_current(self, checksum: str | None) -> bool:
        now = self.page.checksum if self.page else ""
        return not checksum or bool(now and checksum.lower() in (self.seen.checksum, projection.token(now)))

    def require_current(self, checksum: str | None) -> None:
        if not self.is_current(checksum):
            raise Conflict(
                f"{self.path} changed since you read it; read it again, and make your change on that"
            )

    def require_free(self, path: str) -> None:
        """Letter case alone does not make another path: some file systems could not hold both."""
        taken = disk_layout.spelled(self.base, path)
        places = [folder.place(self.base, name) for name in paths.with_companions(taken)]
        if taken != path or places[0].exists() or any(one.is_file() for one in places[0].parents):
            raise Conflict(f"{taken} is already there, or in the way; choose another path")

    def save(
        self,
        parts: Sequence[Section],
        baseline: Mapping[str, Section],
        *,
        blind: Iterable[str] = (),
        threads: Callable[[str, Content], str] | None = None,
    ) -> Stored:
        """Write these sections and this baseline. `threads` may rewrite the threads' file for the result."""
        before = self.content
        content = replace(before, blind=tuple(sorted({*before.blind, *blind})))
        parts = [self._finished(part, baseline.get(part.id), content) for part in parts]
        order = {part.id: place for place, part in enumerate(parts)}
        reflected = sorted(
            map(layout.as_baseline, baseline.values()), key=lambda one: order.get(one.id, len(order))
        )
        document = Document.parse(index.text_of(self.disk.page))
        standing = dict(zip(before.by_id, sections.split(document.body), strict=True))
        records = block.read(document, self.domain.name)
        removed = [
            replace(
                one,
                record={
                    **records.get(one.id, block.Record()).rest,
                    **baseline[one.id].record,
                    "reflected": one.digest,
                },
            )
            for one in reflected
            if one.id not in order
        ]
        text = layout.compose(document, standing, parts, removed)
        limits.check("the page", len(text.encode()), limits.DOCUMENT_BYTES)
        written = Document.parse(text)
        # The index takes each text as the file now has it, with the line ends that part it from the next.
        pieces = sections.split(written.body)
        parts = [replace(part, text=piece.text) for part, piece in zip(parts, pieces, strict=True)]
        content = replace(content, sections=tuple(parts), baseline=tuple(reflected), head=written.head)
        spelled = layout.spell_baseline(reflected).encode() if reflected or self.disk.baseline else None
        after = self.disk._replace(page=text.encode(), baseline=spelled)
        if threads and self.disk.threads:
            placed = reading.place_threads(before.threads, content, before)
            after = after._replace(threads=threads(index.text_of(self.disk.threads), placed).encode())
        return self.put(after, content)

    def _finished(self, part: Section, reflected: Section | None, content: Content) -> Section:
        before = content.by_id.get(part.id)
        sources = tuple(replace(source, implied=False, passage="") for source in part.sources)
        record = {"reflected": None} | part.record | {"reflected": reflected.digest if reflected else None}
        part = replace(part, sources=sources, record={key: value for key, value in record.items() if value})
        part = (
            replace(part, files=before.files)
            if before and before.text == part.text
            else reading.with_files(self.path, part, content)
        )
        return reading.signed(part, before, self.author)

    def put(self, after: OnDisk, content: Content) -> Stored:
        """Write the files that differ, the page first, and index them as this caller's change."""
        row = self.page or store.at(self.domain.id, self.path, gone=True)
        if self.page is None:
            self.disk = index.read(self.base, self.path)
            after = after._replace(threads=self.disk.threads)
        before = row.content if row else Content()
        content = reading.place_threads(threadfile.parse(index.text_of(after.threads))[0], content, before)
        # Rows first: a failure from here on rolls them back, and the files then count as edited on disk.
        facts = {
            "stamps": "",
            "checksums": after.checksums,
            "problem": self.page.problem if self.page else "",
        }
        stored = store.save(
            self.domain,
            self.path,
            row,
            content,
            self.author,
            trusted=not self.page or self.page.trusted,
            **facts,
        )
        old = (self.disk.page, self.disk.threads, self.disk.baseline)
        new = (after.page, after.threads, after.baseline)
        files.replace_all(
            [
                (folder.place(self.base, name), data, was)
                for name, was, data in zip(paths.with_companions(self.path), old, new, strict=True)
                if data is not None and data != was
            ]
        )
        signals.page_changed.send(Page, domain=self.domain, page=stored, before=self.page, caller=self.caller)
        return stored
