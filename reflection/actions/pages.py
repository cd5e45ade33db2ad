"""Changes to a page that leave its words alone: moving, deleting, mending its block, following an engram."""

import posixpath
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from crystalline_web import files
from crystalline_web.access.caller import Caller, locked
from crystalline_web.access.facts import DomainFacts, PageRight
from crystalline_web.errors import Conflict, Forbidden, Invalid, Refusal
from crystalline_web.markup import sections
from crystalline_web.markup.frontmatter import Document
from reflection import clearing, folder, index, signals, store
from reflection.actions.desk import Desk
from reflection.format import block, layout, paths
from reflection.format.content import Section, Source
from reflection.format.relink import relinked
from reflection.judge import Judge
from reflection.models import Citation, Page
from reflection.store import Stored

STARTER_PACT = """\
# The pact

How these pages are written. Curators edit it, and agents read it before they write.

## Audience

The members of this domain.

## Level of detail

What a reader needs to act, with the engrams as sources for the rest.

## Presentation

Short sections in plain words. A table where things are compared.

## Structure

Each bullet here would be a pattern of page paths, such as `guides/*.md`. With none, every page fits.

## Pages

Name the pages that should exist, and what each is for.
"""


def create_pact(caller: Caller, domain: DomainFacts) -> None:
    """As Reflection is switched on, under the write lock."""
    desk = Desk.unchecked(caller, domain, paths.PACT)
    if desk.page is None:
        parts = layout.identify(sections.split(STARTER_PACT), ())
        desk.save(parts, {part.id: part for part in parts})


def delete_page(caller: Caller, domain: str, path: str, expected_checksum: str | None = None) -> None:
    """Its threads, its baseline and its yeses go with it."""
    with locked(caller) as caller:
        desk = _movable(caller, domain, path, expected_checksum)
        if desk.seen.withheld or len(desk.seen.threads) < len(desk.content.threads):
            raise Forbidden(
                "part of this page awaits review, so you cannot delete it; ask one of its curators"
            )
        store.drop(desk.domain, desk.seen.page)
        for name in paths.with_companions(path):
            folder.place(desk.base, name).unlink(missing_ok=True)
        signals.page_changed.send(Page, domain=desk.domain, page=None, before=desk.page, caller=caller)


def move_page(caller: Caller, domain: str, path: str, to: str, expected_checksum: str | None = None) -> None:
    """Within its domain. Threads, baseline, yeses and history follow, and the old path leads to the new."""
    with locked(caller) as caller:
        desk = _movable(caller, domain, path, expected_checksum)
        paths.check_page(to)
        if paths.is_pact(to):
            raise Invalid(f"no page can become {paths.PACT}")
        desk.require_free(to)
        targets = [folder.place(desk.base, name) for name in paths.with_companions(to)]
        if any(target.exists() for target in targets):
            raise Conflict(f"the threads or baseline of a former {to} are in the way; choose another path")
        if stale := store.at(desk.domain.id, to):
            store.drop(desk.domain, stale)
        moved = store.save(desk.domain, to, desk.page, desk.content, desk.author, stamps="")
        folder.move(desk.base, path, to)
        signals.page_changed.send(Page, domain=desk.domain, page=moved, before=desk.page, caller=caller)
        if posixpath.dirname(path) != posixpath.dirname(to):
            rewrite(Desk.unchecked(caller, desk.domain, to), lambda one: relinked(one, path, {path: to}))


def _movable(caller: Caller, domain: str, path: str, expected_checksum: str | None) -> Desk:
    desk = Desk.open(caller, domain, path, PageRight.EDIT)
    if paths.is_pact(path):
        raise Invalid(f"{paths.PACT} cannot be moved or deleted")
    desk.require_readable()
    desk.require_current(expected_checksum)
    return desk


def rewrite(desk: Desk, change: Callable[[Section], Section]) -> Stored | None:
    """Apply a change that says nothing new to every section, withheld ones too. Releases carry over."""
    old = [*desk.content.sections, *desk.content.baseline]
    new = list(map(change, old))
    if desk.page is None or desk.page.problem or desk.disk.problems or old == new:
        return None
    judge = Judge(desk.caller.snapshot, desk.domain, desk.page.id)
    pairs = zip(old, new, strict=True)
    clearing.carry(
        judge, desk.page.id, [clearing.Descent(after.trace, [before.trace]) for before, after in pairs]
    )
    count = len(desk.content.sections)
    return desk.save(new[:count], {one.id: one for one in new[count:]})


def follow_engram(
    caller: Caller,
    old: tuple[DomainFacts, str],
    new: tuple[DomainFacts, str],
    checksums: Mapping[tuple[int, str], tuple[str, str]],
) -> None:
    """Page sources follow a moved engram, and stay current where the move changed only links."""
    world = caller.snapshot

    def followed(home: DomainFacts, source: Source) -> Source:
        place = (world.domains.get(source.domain) if source.domain else home, source.engram)
        domain, permalink = new if place[0] and (place[0].id, place[1]) == (old[0].id, old[1]) else place
        if domain is None:
            return source
        was, now = checksums.get((domain.id, permalink)) or checksums.get(
            (place[0].id if place[0] else 0, place[1]), ("", "")
        )
        checksum = now if was and was == source.checksum else source.checksum
        return replace(
            source, domain=domain.name * (domain.id != home.id), engram=permalink, checksum=checksum
        )

    cited = Citation.objects.filter(engram__in={old[1], *(permalink for _, permalink in checksums)})
    for page in store.by_ids(set(cited.values_list("page", flat=True))).values():
        if (home := world.domains_by_id.get(page.domain_id)) and folder.is_served(home):

            def change(section: Section, home: DomainFacts = home) -> Section:
                return replace(section, sources=block.unique(followed(home, one) for one in section.sources))

            rewrite(Desk.unchecked(caller, home, page.path), change)


def restore_block(caller: Caller, domain: str, path: str) -> None:
    """Put the last good frontmatter back. What stood there is kept beside the baseline, as `.broken`."""
    with locked(caller) as caller:
        desk = Desk.open(caller, domain, path, PageRight.CURATE)
        if not desk.seen.page.problem:
            raise Conflict(f"{path} can be read, so there is nothing to put back")
        document = Document.parse(index.text_of(desk.disk.page))
        if not desk.seen.page.trusted or not document.head:
            raise Conflict(f"{path} has to be mended on disk: {desk.seen.page.problem}")
        good = Document.parse(desk.content.head)
        try:
            records: dict[str, Any] = next(
                (value for key, value in good.meta().items() if key.lower() == block.KEY), {}
            )
            mended = block.with_block(block.without_block(document), records)
        except Refusal:
            mended = document._replace(head=good.head)
        files.write(folder.place(desk.base, paths.baseline_of(path) + ".broken"), document.head.encode())
        files.replace(folder.place(desk.base, path), mended.text.encode(), seen=desk.disk.page)
        # The body was changed on disk, and is judged as such.
        index.refresh(caller.snapshot, desk.domain, path)
