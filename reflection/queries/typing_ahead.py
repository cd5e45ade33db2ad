"""A query as it is meant while its last word is still being typed."""

from crystalline_web.access.caller import Caller
from crystalline_web.engrams import sql
from crystalline_web.engrams.fulltext import Query
from crystalline_web.engrams.fulltext.completion import completed, is_whole
from crystalline_web.engrams.models import SEARCH
from reflection import store
from reflection.queries import pages, search
from reflection.queue.revisions import steadily


def as_meant(caller: Caller, text: str) -> Query:
    typed = Query.parse(sql.storable(text))
    if is_whole(typed, engrams := SEARCH.select([one.id for one in caller.engram_domains])):
        return typed
    places = pages.reflecting(caller)

    def meant(hidden: list[int]) -> Query:
        sections = store.SECTIONS.select([one.id for one in places], hidden)
        return typed if is_whole(typed, sections) else completed(typed, [sections, engrams])

    return steadily(lambda: search.hidden_rows(caller, places), meant)
