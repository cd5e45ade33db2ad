"""Keeping the marks in step with the pages, under the write lock."""

import time
from collections.abc import Collection, Iterator

from crystalline_web.engrams import sql
from crystalline_web.markup import links
from reflection.format import paths
from reflection.format.content import Content, Section
from reflection.queue.models import Mark
from reflection.store import Stored

# When each was first marked, by section id, by page id.
Marked = dict[int, dict[str, float]]


def differing(content: Content) -> list[str]:
    """The sections that are new, changed or removed since they were last reflected."""
    reflected = content.baseline_by_id
    present = [one.id for one in content.sections if one.differs_from(reflected.get(one.id))]
    return present + [key for key in reflected if key not in content.by_id]


def embedded_attachments(path: str, section: Section) -> list[str]:
    if "![" not in section.text or paths.ASSETS not in section.text.lower():
        return []
    images = (link.target for link in links.links(section.text) if link.is_image)
    return [target for target in dict.fromkeys(images) if paths.is_engram_attachment(path, target)]


def _wanted(page: Stored) -> Iterator[tuple[str, str]]:
    content = page.content
    yield from ((key, Mark.What.DIFFERS.value) for key in differing(content))
    for one in content.sections:
        blind = content.blind and not set(content.blind).isdisjoint(paths.linked_files(page.path, one.text))
        if blind or embedded_attachments(page.path, one):
            yield one.id, Mark.What.LINKS.value


def update(page: Stored | None, before: Stored | None) -> None:
    if (row := page or before) is None:
        return
    table, wanted = Mark._meta.db_table, set(_wanted(page)) if page else set()
    had = {
        (section, what): pk
        for pk, section, what in sql.rows(f"SELECT id, section, what FROM {table} WHERE page_id = %s", row.id)
    }
    if stale := [pk for name, pk in had.items() if name not in wanted]:
        sql.rows(f"DELETE FROM {table} WHERE {sql.among('id')}", sql.listed(stale))
    new = [(row.domain_id, row.id, *name, time.time()) for name in wanted - had.keys()]
    sql.insert(table, "domain_id, page_id, section, what, since", new)


def marked(domains: Collection[int]) -> dict[str, Marked]:
    """By `Mark.What`."""
    found: dict[str, Marked] = {what: {} for what in Mark.What.values}
    for what, page, section, since in sql.rows(
        f"SELECT what, page_id, section, since FROM {Mark._meta.db_table} WHERE {sql.among('domain_id')}",
        sql.listed(domains),
    ):
        found[what].setdefault(page, {})[section] = since
    return found
