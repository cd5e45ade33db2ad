"""What leads to a page, and the threads in which it is someone's turn."""

import json
from functools import lru_cache

from crystalline_web.access.caller import Caller
from crystalline_web.engrams import sql
from crystalline_web.markup import links
from reflection import projection, store
from reflection.format import paths
from reflection.format.content import Section, Thread
from reflection.models import Redirect
from reflection.queries import pages
from reflection.queries.pages import Listed
from reflection.queries.threads import Placed
from reflection.store import Stored


def _names(path: str, title: str) -> set[str]:
    return {name.casefold() for name in (path, path[:-3], title)}


def page_named(caller: Caller, domain: str, name: str) -> Listed | None:
    """By its path or title, as a wikilink names it."""
    return next((one for one in pages.tree(caller, domain) if name.casefold() in _names(*one[1:3])), None)


def _targets(path: str, section: Section) -> set[str]:
    linked = (paths.resolve(path, target) or "" for target in links.link_targets(section.text))
    named = (link.text.partition("#")[0] for link in links.wikilinks(section.text))
    return {target.casefold() for target in (*linked, *named)}


@lru_cache(maxsize=32_768)
def _all_targets(page: Stored) -> set[str]:
    return {target for section in page.content.sections for target in _targets(page.path, section)}


def backlinks(caller: Caller, domain: str, path: str) -> list[Listed]:
    """The domain's other pages on which the caller sees a link to this one, or to a former path of it."""
    target = projection.see(caller, domain, path)
    former = Redirect.objects.filter(page=target.page.id).values_list("path", flat=True)
    names = _names(path, target.title) | {old.casefold() for old in former}
    linking = {page.id for page in store.of_domain(target.domain.id) if names & _all_targets(page)}
    found = []
    for seen in pages.seen_pages(caller, linking - {target.page.id}):
        if times := [one.at for one in seen.sections.values() if names & _targets(seen.page.path, one)]:
            found.append(Listed(domain, seen.page.path, seen.title, max(times)))
    return found


def answered(caller: Caller) -> list[tuple[str, Placed]]:
    """Open threads in which the caller spoke and another spoke last, each with its page's title."""
    if not caller.account:
        return []

    def is_my_turn(thread: Thread) -> bool:
        mine = [(entry.author, entry.author_kind) == (caller.name, "person") for entry in thread.entries]
        return thread.status == "open" and any(mine) and not mine[-1]

    spoke = f"SELECT page_id FROM reflection_threadrow WHERE waiting_on > '' AND {sql.contains('people')}"
    candidates = sql.rows(
        f"SELECT id, revision FROM reflection_page WHERE id IN ({spoke})", json.dumps(caller.name)
    )
    ids = [pk for pk, revision in candidates if any(map(is_my_turn, store.content(pk, revision).threads))]
    found = [
        (seen.title, Placed(seen.domain.name, seen.page.path, thread))
        for seen in pages.seen_pages(caller, ids)
        for thread in filter(is_my_turn, seen.threads.values())
    ]
    return sorted(found, key=lambda one: one[1].thread.entries[-1].at, reverse=True)
