"""One page, a domain's pages, and the pages that changed lately."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import sql
from crystalline_web.markup.sections import TOP
from reflection import folder, projection, store, too_wide
from reflection.clearing import Cited
from reflection.judge import Judge
from reflection.models import Citation, Redirect
from reflection.projection import PageView, Seen
from reflection.queries import sight
from reflection.queue import revisions
from reflection.queue.revisions import Revisions


class Listed(NamedTuple):
    domain: str
    path: str
    title: str
    changed_at: float


def read_page(caller: Caller, domain: str, path: str) -> PageView:
    return projection.see(caller, domain, path).view()


def moved_to(caller: Caller, domain: str, path: str) -> str | None:
    """Where the page is now that was at `path`."""
    rows = Redirect.objects.filter(domain=projection.served_domain(caller, domain).id, page__gone=False)
    return (
        rows.filter(path=sql.storable(path), page__trusted=True).values_list("page__path", flat=True).first()
    )


def reflecting(caller: Caller) -> list[DomainFacts]:
    """The domains whose pages the caller reads here."""
    return [domain for domain in caller.page_domains if folder.is_served(domain)]


def withheld(caller: Caller, domains: Sequence[DomainFacts], now: Revisions) -> list[Cited]:
    """Every section of these domains that the caller does not see, without loading a page."""
    if caller.is_admin:
        return []

    def look(ids: Collection[int]) -> dict[int, list[Cited]]:
        found = defaultdict(list)
        for judge, one, _ in too_wide.sections(caller.snapshot, ids, now):
            if not judge.shows(caller, one.page, one.trace):
                found[judge.domain.id].append(one)
        return found

    return sight.kept(caller, "withheld", now).of([domain.id for domain in domains], now.pages, look)


def seen_pages(caller: Caller, ids: Collection[int]) -> Iterator[Seen]:
    """These pages as indexed, for those that the caller reads, by domain and path."""
    stored = store.by_ids(ids).values()
    homes = {page.domain_id for page in stored}
    served = {one.id: one for one in caller.page_domains if one.id in homes and folder.is_served(one)}
    judges = Judge.together(caller.snapshot, served)
    pages = (page for page in stored if page.domain_id in served)
    for page in store.loaded(sorted(pages, key=lambda page: (served[page.domain_id].name, page.path))):
        if page.trusted or caller.is_admin:
            yield Seen(caller, served[page.domain_id], page, judges[page.domain_id] if len(ids) > 1 else None)


def _rows(caller: Caller, domains: Sequence[DomainFacts], newest: int | None = None) -> list[Any]:
    # Adding 0 keeps the planner from the index of domains, so that it walks the one of times.
    among = sql.among("domain_id + 0" if newest else "domain_id")
    latest = f" ORDER BY changed_at DESC LIMIT {newest:d}" if newest else ""
    return sql.rows(
        f"SELECT id, domain_id, path, title, changed_at FROM reflection_page WHERE {among} "
        f"AND NOT gone AND (trusted OR %s){latest}",
        sql.listed(domain.id for domain in domains),
        caller.is_admin,
    )


def _listed(caller: Caller, domains: Sequence[DomainFacts], rows: list[Any]) -> list[Listed]:
    """A withheld section lends a page neither its title nor its time."""
    names, homes = {domain.id: domain.name for domain in domains}, {row[1] for row in rows}
    hidden = withheld(caller, [one for one in domains if one.id in homes], revisions.current())
    partly = {one.page for one in hidden}
    found = [
        Listed(names[domain], path, title or projection.name_of(path), at)
        for pk, domain, path, title, at in rows
        if pk not in partly
    ]
    for seen in seen_pages(caller, partly.intersection(row[0] for row in rows)) if partly else ():
        at = max((one.at for one in seen.sections.values() if one.id != TOP or not one.empty), default=0)
        found.append(Listed(seen.domain.name, seen.page.path, seen.title, at))
    return found


def tree(caller: Caller, domain: str) -> list[Listed]:
    """By path."""
    domains = [projection.served_domain(caller, domain)]
    return sorted(revisions.steadily(lambda _: _rows(caller, domains), partial(_listed, caller, domains)))


def titles(caller: Caller, domain: DomainFacts) -> list[tuple[str, str]]:
    """The paths and titles of `tree`, for a domain that is served. Only a page's top holds its title."""
    rows = sql.rows(
        "SELECT path, title, id, id IN (SELECT page_id FROM reflection_citation WHERE domain_id = %s "
        "AND source > '' AND section = %s) FROM reflection_page "
        "WHERE domain_id = %s AND NOT gone AND (trusted OR %s)",
        *(domain.id, TOP, caller.page_domain(domain.name).id, caller.is_admin),
    )
    found = [(path, title or projection.name_of(path)) for path, title, _, foreign in rows if not foreign]
    if len(found) < len(rows):
        found += [
            (seen.page.path, seen.title) for seen in seen_pages(caller, [row[2] for row in rows if row[3]])
        ]
    return sorted(found)


def recent(caller: Caller, limit: int = 20) -> list[Listed]:
    """To a caller a page is at most as new as its row says, so rows are read until none further can count."""
    domains, wanted = reflecting(caller), 2 * limit + 1

    def rows(_: Revisions) -> list[Any]:
        return _rows(caller, domains, wanted)

    def newest(rows: list[Any]) -> list[Listed] | None:
        found = sorted(_listed(caller, domains, rows), key=lambda one: (-one.changed_at, one))[:limit]
        return found if len(rows) < wanted or all(one.changed_at > rows[-1][-1] for one in found) else None

    while (found := revisions.steadily(rows, newest)) is None:
        wanted *= 4
    return found


def citing(caller: Caller, domain: str, permalink: str) -> list[Listed]:
    """The pages on which the caller sees a section that has this engram as a source."""
    home = caller.domain(domain)
    pages = Citation.objects.filter(engram=sql.storable(permalink)).values_list("page", flat=True)
    found = []
    for seen in seen_pages(caller, set(pages)):
        address = (home.name * (home.id != seen.domain.id), permalink)
        times = [
            one.at for one in seen.sections.values() if address in (source.address for source in one.sources)
        ]
        found += [Listed(seen.domain.name, seen.page.path, seen.title, max(times))] if times else []
    return found
