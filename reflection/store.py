"""The rows of a page's index. Whoever changes them holds the write lock."""

import json
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import batched

from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import fulltext, sql
from crystalline_web.recent import Recent
from reflection import citations
from reflection.format import layout
from reflection.format.content import Content, Section, Trace
from reflection.format.reading import Author
from reflection.models import Citation, FileLink, Page, Redirect, SectionRow, ThreadRow, Version, Yes

SECTIONS = fulltext.Table("reflection_search")
_COLUMNS = "id, domain_id, path, stamps, checksums, problem, trusted, revision"


@dataclass(frozen=True)
class Stored:
    """A page as indexed, whole. It reaches a reader only through the projection."""

    id: int
    domain_id: int
    path: str
    stamps: str
    checksums: str
    problem: str
    trusted: bool
    revision: str

    @property
    def checksum(self) -> str:
        return self.checksums.partition(" ")[0]

    @property
    def content(self) -> Content:
        return content(self.id, self.revision)

    @property
    def title(self) -> str:
        return _content(self.id, self.revision)[1]


def content(page: int, revision: str) -> Content:
    return _content(page, revision)[0]


_contents = Recent[tuple[Content, str]](2048)


def _content(page: int, revision: str) -> tuple[Content, str]:
    return _contents.get((page, revision), lambda: _load([page])[page])


def _load(ids: list[int]) -> dict[int, tuple[Content, str]]:
    """The row may have changed since it was found, so the title comes with the text that it is judged by."""
    rows = sql.rows(
        f"SELECT id, content, title FROM reflection_page WHERE {sql.among('id')}", sql.listed(ids)
    )
    return {pk: (Content.loads(content), title) for pk, content, title in rows}


def loaded(pages: Iterable[Stored]) -> Iterator[Stored]:
    """The same pages, with the contents of many fetched at a time."""
    for some in batched(pages, 100, strict=False):
        if wanted := {one.id: one.revision for one in some if (one.id, one.revision) not in _contents}:
            for pk, found in _load(list(wanted)).items():
                _contents.put((pk, wanted[pk]), found)
        yield from some


def _select(where: str, *parameters: object) -> list[Stored]:
    rows = sql.rows(f"SELECT {_COLUMNS} FROM reflection_page WHERE {where}", *parameters)
    return [Stored(*row) for row in rows]


def at(domain_id: int, path: str, *, gone: bool = False) -> Stored | None:
    found = _select("domain_id = %s AND path = %s AND gone = %s ORDER BY id DESC", domain_id, path, gone)
    return found[0] if found else None


def of_domain(domain_id: int) -> list[Stored]:
    return sorted(of_domains([domain_id]).values(), key=lambda page: page.path)


def of_domains(ids: Iterable[int]) -> dict[int, Stored]:
    return {page.id: page for page in _select(f"{sql.among('domain_id')} AND NOT gone", sql.listed(ids))}


def by_ids(ids: Iterable[int]) -> dict[int, Stored]:
    return {page.id: page for page in _select(f"{sql.among('id')} AND NOT gone", sql.listed(ids))}


def save(
    domain: DomainFacts,
    path: str,
    before: Stored | None,
    content: Content,
    author: Author,
    **facts: str | bool,
) -> Stored:
    """`before` is the row to keep, even one that was gone. `facts` are the row's other columns."""
    old = before.content if before and at(domain.id, before.path) == before else Content()
    fields = facts | {
        "path": path,
        "gone": False,
        "title": sql.storable(layout.title_of(content.sections[0])),
        "changed_at": max(section.at for section in content.sections),
        "revision": secrets.token_hex(8),
        "content": content.dumps(),
    }
    if before:
        Page.objects.filter(pk=(pk := before.id)).update(**fields)
    else:
        pk = Page.objects.create(domain_id=domain.id, **fields).pk
    if not before or before.path != path or old.sections == Content().sections:
        Redirect.objects.filter(domain=domain.id, path=path).delete()
    if before and before.path != path:
        Redirect.objects.update_or_create(domain_id=domain.id, path=before.path, defaults={"page_id": pk})
    stored = by_ids([pk])[pk]
    _save_parts(domain, pk, old, content)
    # Text whose sources cannot be read stays out of the history, which would show it as having none.
    if stored.trusted and _history(old if before and before.trusted else Content()) != _history(content):
        past = Content(tuple(map(layout.as_baseline, content.sections))).dumps()
        signed = {"at": author.at, "author": author.name, "author_kind": author.kind}
        Version.objects.create(page_id=pk, checksum=stored.checksum, content=past, **signed)
    return stored


def _history(content: Content) -> list[tuple[str, Trace]]:
    return [(section.id, section.trace) for section in content.sections]


def foreign_past(page: int) -> list[Section]:
    """Every text of the page's history that drew on another domain, newest first."""
    versions = Version.objects.filter(page=page, content__contains='"domain":').order_by("-id")
    texts = (
        one for text in versions.values_list("content", flat=True) for one in Content.loads(text).sections
    )
    return list({(one.id, one.trace): one for one in texts if one.trace.draws_on}.values())


def drop(domain: DomainFacts, page: Stored) -> None:
    """The yeses go. Its history stays, and the clearances by which that is withheld."""
    _save_parts(domain, page.id, page.content, Content())
    Page.objects.filter(pk=page.id).update(gone=True, stamps="", problem="")


def _save_parts(domain: DomainFacts, page: int, old: Content, new: Content) -> None:
    def indexed(content: Content) -> list[tuple[str, Trace, object]]:
        return [(one.id, one.trace, (one.sources, one.files)) for one in content.sections]

    if indexed(old) != indexed(new):
        rows = _save_sections(domain, page, new)
        _save_citations(domain, page, old, new, rows)
        _save_links(domain, page, old, new)
    if (threads := _thread_rows(page, new)) != _thread_rows(page, old):
        sql.rows(f"DELETE FROM {ThreadRow._meta.db_table} WHERE page_id = %s", page)
        sql.insert(ThreadRow._meta.db_table, "page_id, thread, waiting_on, people", threads)


def _thread_rows(page: int, content: Content) -> list[tuple[int, str, str, str]]:
    return [(page, one.id, one.waiting_on, json.dumps(one.people)) for one in content.threads]


def _save_sections(domain: DomainFacts, page: int, new: Content) -> dict[str, int]:
    """Gives each section's row id. Only those whose text changed are analysed again."""
    wanted = {(one.id, one.trace.key): one for one in new.sections if not one.empty}
    rows = SectionRow.objects.filter(page=page)
    had = {(section, key): pk for pk, section, key in rows.values_list("id", "section", "key")}
    if stale := [pk for name, pk in had.items() if name not in wanted]:
        sql.rows(f"DELETE FROM {SectionRow._meta.db_table} WHERE {sql.among('id')}", sql.listed(stale))
        SECTIONS.remove(domain.id, stale)
    added = SectionRow.objects.bulk_create(
        SectionRow(page_id=page, section=section, key=key)
        for section, key in wanted
        if (section, key) not in had
    )
    SECTIONS.put(_searchable(domain, row.pk, wanted[row.section, row.key]) for row in added)
    return {name[0]: pk for name, pk in had.items() if name in wanted} | {
        row.section: row.pk for row in added
    }


def _searchable(domain: DomainFacts, row: int, section: Section) -> fulltext.Text:
    return fulltext.Text(row, domain.id, section.heading or layout.title_of(section), section.body)


def _save_citations(domain: DomainFacts, page: int, old: Content, new: Content, rows: dict[str, int]) -> None:
    sql.rows(f"DELETE FROM {Citation._meta.db_table} WHERE page_id = %s", page)
    cited = [
        (
            *(domain.id, page, section.id, rows.get(section.id, 0)),
            *(sql.storable(text)[:1000] for text in (source.domain, source.engram, source.checksum)),
            *(section.trace.key, dict(section.trace.draws_on).get(source.domain, "")),
        )
        for section in new.sections
        for source in section.sources
    ]
    columns = "domain_id, page_id, section, section_row, source, engram, checksum, key, release"
    sql.insert(Citation._meta.db_table, columns, cited)
    if cited:
        citations.check("page_id = %s", page)
    was, now = (
        {source.domain for one in page_of.sections for source in one.sources} for page_of in (old, new)
    )
    if was - now - {""}:
        Yes.objects.filter(page=page).exclude(source__name__in=now).delete()


def _save_links(domain: DomainFacts, page: int, old: Content, new: Content) -> None:
    was, now = (
        {(sql.storable(file.lower())[:1000], one.trace) for one in content.sections for file in one.files}
        for content in (old, new)
    )
    if was == now:
        return
    linked = {file for file, _ in now}
    own = FileLink.objects.filter(page=page)
    own.filter(file__in=linked).delete()
    own.update(current=False)
    FileLink.objects.bulk_create(
        FileLink(domain_id=domain.id, page_id=page, file=file, trace=trace) for file, trace in now
    )
