"""Searching by what a query means while its last word is still being typed."""

from typing import Any

from crystalline_web.access.caller import Caller
from crystalline_web.engrams import fulltext, sql
from crystalline_web.engrams.fulltext import Query, Selection
from crystalline_web.engrams.fulltext.completion import completed, is_whole
from crystalline_web.engrams.fulltext.search import expect
from crystalline_web.engrams.queries import finding
from reflection.queries import pages, search

# A total above this says only that there are more, and whether there is another page of hits.
COUNTED = 1000


def as_meant(caller: Caller, text: str) -> Query:
    typed, engrams = Query.parse(sql.storable(text)), finding.selection(caller)
    if is_whole(typed, engrams):
        return typed
    return search.among_sections(
        caller, pages.reflecting(caller), lambda seen: completed(typed, [seen, engrams])
    )


def everywhere(
    caller: Caller, text: str, page: int, limit: int
) -> tuple[Query, search.Found, dict[str, Any]]:
    """The query as it is meant, with its hits in pages and in engrams."""
    typed, engrams = Query.parse(sql.storable(text)), finding.selection(caller)

    def ask(sections: Selection) -> tuple[Query, fulltext.Found]:
        expect(sections, typed)
        meant = completed(typed, [sections, engrams])
        return meant, fulltext.search(
            sections, meant, offset=(page - 1) * limit, limit=limit, count_to=COUNTED + 1
        )

    query, found = search.among_sections(caller, pages.reflecting(caller), ask)
    in_engrams = finding.search(caller, query, limit=limit, page=page, used=engrams, count_to=COUNTED + 1)
    return query, search.shown(caller, query, found), in_engrams
