"""Pages, threads and hits as the tools and the API spell them."""

from typing import Any

from crystalline_web.access.caller import Caller
from crystalline_web.engrams.dates import utc
from crystalline_web.engrams.queries import paging
from reflection.format import threadfile
from reflection.format.content import Thread
from reflection.projection import PageView, SectionView
from reflection.queries import files, overview, pages, search

Answer = dict[str, Any]


def page(view: PageView) -> Answer:
    shown = [one for one in view.sections if not one.withheld]
    return {
        "domain": view.domain,
        "path": view.path,
        "title": view.title,
        "right": overview.right_name(view.right),
        "checksum": view.checksum,
        "markdown": view.markdown,
        "sections": [_section(one, view.lines[one.id]) for one in shown if one.text.strip() or one.sources],
        "withheld_sections": len(view.sections) - len(shown),
        "threads": [thread(view.domain, view.path, one) for one in view.threads],
    } | ({"problem": view.problem} if view.problem else {})


def _section(section: SectionView, line: int) -> Answer:
    return {
        "id": section.id,
        "heading": section.heading,
        "line": line,
        "changed": section.changed,
        "sources": [{key: value for key, value in one._asdict().items() if value} for one in section.sources],
        "hidden_sources": section.hidden_sources,
        "disclosed": [
            {"domain": one.domain, "by": one.by, "at": utc(one.at.timestamp())} for one in section.disclosed
        ],
    } | ({"too_wide": list(section.too_wide)} if section.too_wide else {})


def thread(domain: str, path: str, found: Thread) -> Answer:
    label = threadfile.label_of(found.entries[0].text if found.entries else "")
    anchor = {
        "section": found.section,
        "quote": found.quote,
        "occurrence": found.occurrence,
        "state": found.anchor,
    }
    return {
        "id": found.id,
        "domain": domain,
        "path": path,
        "anchor": anchor,
        "status": found.status,
        "waiting_on": found.waiting_on or None,
        "label": label.name or None,
        "blocking": label.blocking,
        "entries": [entry._asdict() for entry in found.entries],
    } | ({"suggestion": {"was": found.was, "becomes": found.becomes}} if found.suggests else {})


def tree(caller: Caller, domain: str, number: int, limit: int) -> Answer:
    listed = pages.tree(caller, domain)
    shown = listed[paging.offset(number, limit, 10_000) :][:limit]
    rows = [{"path": one.path, "title": one.title, "changed_at": utc(one.changed_at)} for one in shown]
    return {"domain": domain, **paging.paged(len(listed), number, limit, len(rows)), "pages": rows}


def hits(caller: Caller, domain: str, query: str, number: int, limit: int) -> Answer:
    found = search.search_pages(caller, query, [domain], offset=paging.offset(number, limit), limit=limit)
    rows = [hit._asdict() for hit in found.hits]
    return {"domain": domain, **paging.paged(found.total, number, limit, len(rows)), "hits": rows}


def assets(caller: Caller, domain: str) -> Answer:
    return {"domain": domain, "assets": [one._asdict() for one in files.list_files(caller, domain)]}
