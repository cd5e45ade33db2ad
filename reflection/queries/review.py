"""The Review: every open item. Those that the rule raises are found here, the rest in `reflection.queue`."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count

from crystalline_web.access import rule
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts, PageRight
from reflection import folder, projection, question, too_wide
from reflection.format.content import Section
from reflection.projection import Seen
from reflection.queue import assets, feedback, sources, structure, unreflected
from reflection.queue.items import Item, Row, Scope, in_order, on_page, ranked


def too_wide_for(seen: Seen, section: Section) -> list[str]:
    """The domains that the section is too wide for, of those that the caller may open."""
    return list(filter(seen.caller.may_open, seen.judge.too_wide(seen.page.id, section.trace)))


def shareable(seen: Seen, section: Section) -> question.Wanted:
    """Nobody can vouch for a domain that is gone."""
    return {name: [section] for name in too_wide_for(seen, section) if name in seen.caller.snapshot.domains}


def curated(caller: Caller, names: Sequence[str] = ()) -> list[DomainFacts]:
    """Of the named domains, or of all, those whose pages the caller curates."""
    if not names:
        return list(filter(folder.is_served, caller.curated_domains))
    domains = [projection.served_domain(caller, name) for name in dict.fromkeys(names)]
    return [domain for domain in domains if caller.page_right(domain) == PageRight.CURATE]


def _too_wide(scope: Scope) -> Iterator[Item]:
    caller = scope.caller
    doubtful = scope.only_pages or {
        one.page
        for _, one, wide in too_wide.sections(caller.snapshot, scope.by_id, scope.revisions)
        if any(map(caller.may_open, wide))
    }
    for seen in scope.pages(doubtful):
        # Withheld sections have no id to tell their items apart by.
        numbers = map(str, count(1))
        for section in seen.content.sections:
            shown = seen.sections.get(section.id)
            if scope.wants(seen.page.id, shown.id if shown else None) and (
                wide := too_wide_for(seen, section)
            ):
                named = scope.sources(seen, [one for one in section.sources if one.domain in wide])
                details = partial(_too_wide_row, seen, section, wide, named, scope.asks)
                since, state = (shown.at, "") if shown else (caller.now, next(numbers))
                yield on_page(seen, "source_too_wide", shown, since, state, details)


def _too_wide_row(
    seen: Seen, section: Section, wide: list[str], named: Callable[[], list[Row]], asks: bool
) -> Row:
    caller, world = seen.caller, seen.caller.snapshot
    shown = section.id in seen.sections
    wanted = shareable(seen, section) if shown and caller.can_be_asked and not seen.page.problem else {}
    known = all(
        rule.verdict(world, seen.domain, world.domains[name]).reason != rule.Reason.UNKNOWN for name in wanted
    )
    asked = question.ask(caller, seen.domain, seen.page.path, wanted) if wanted and known and asks else None
    note = f"This section draws on {' and '.join(wide)}, which fewer people may read than this page."
    note += (
        " It reaches no new reader until a curator removes the source and its text, or shares it on purpose."
    )
    note += " Until then the page is held back from the backup." * bool(seen.domain.repo)
    return {
        "sources": named(),
        "note": note if shown else f"{note} It also awaits the review of a domain that you cannot open.",
        "text": section.text if shown else None,
        "held": bool(seen.domain.repo),
        "question": f"{asked.title}\n\n{asked.text}" if asked else None,
        "basis": asked.basis if asked else None,
    } | ({} if asks else {"can_share": bool(wanted and known)})


def _unreadable(scope: Scope) -> Iterator[Item]:
    for seen in scope.pages([page.id for page in scope.stored.values() if page.problem]):
        page = seen.page
        details = {"note": page.problem, "restorable": bool(page.trusted), "held": bool(seen.domain.repo)}
        yield on_page(seen, "page_unreadable", None, scope.caller.now, page.problem, details.copy)


# No change to an engram changes which items these find. The first reads the rows that the rest use.
OF_PAGES = (
    _unreadable,
    _too_wide,
    feedback.changes,
    feedback.threads,
    structure.off_structure,
    assets.assets,
)
FINDERS = (*OF_PAGES, sources.stale, unreflected.unreflected)


def open_items(caller: Caller, domains: Sequence[DomainFacts]) -> list[Item]:
    """`domains` come from `curated`."""
    scope = Scope(caller, domains)
    return in_order(ranked(item for find in FINDERS for item in find(scope))) if domains else []


def holding(caller: Caller, domain: DomainFacts) -> list[Row]:
    """The items for which a page of a curated domain is held back from the backup."""
    scope = Scope(caller, [domain])
    return [item.row(0, caller.now) for find in (_too_wide, _unreadable) for item in find(scope)]


def review_items(caller: Caller, names: Sequence[str] = ()) -> list[Row]:
    """For the named domains, or all. Whoever does not curate a domain gets nothing of it."""
    found = open_items(caller, curated(caller, names))
    return [item.row(number, caller.now) for number, item in enumerate(found, 1)]


def is_open(caller: Caller, domain: str, fingerprint: str) -> bool:
    """Whether an item still stands as it was shown."""
    return any(item.fingerprint == fingerprint for item in open_items(caller, curated(caller, [domain])))
