"""What the rule puts before curators: sections that are too wide, and pages that cannot be read."""

from collections.abc import Sequence
from typing import Any

from crystalline_web.access import rule
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts, PageRight
from reflection import clearing, projection, question
from reflection.format.content import Section
from reflection.judge import Judge
from reflection.models import Citation, Page
from reflection.projection import Seen
from reflection.queries import pages

Item = dict[str, Any]


def too_wide_for(seen: Seen, section: Section) -> list[str]:
    """The domains that the section is too wide for, of those that the caller may open."""
    return list(filter(seen.caller.may_open, seen.judge.too_wide(seen.page.id, section.trace)))


def shareable(seen: Seen, section: Section) -> question.Wanted:
    """Nobody can vouch for a domain that is gone."""
    return {name: [section] for name in too_wide_for(seen, section) if name in seen.caller.snapshot.domains}


def curated(caller: Caller, names: Sequence[str] = ()) -> list[DomainFacts]:
    """Of the named domains, or of all, those whose pages the caller curates."""
    domains = [projection.served_domain(caller, name) for name in names] or pages.reflecting(caller)
    return [domain for domain in domains if caller.page_right(domain) == PageRight.CURATE]


def item(
    seen: Seen, what: str, section: Section | None, since: float, kind: str = "update", **extra: Any
) -> Item:
    return {
        "kind": kind,
        "what": what,
        "domain": seen.domain.name,
        "path": seen.page.path,
        "title": seen.title,
        "section": section.id if section else None,
        "heading": section.heading if section else None,
        "age_secs": max(0, int(seen.caller.now - since)),
        **extra,
    }


def too_wide_items(caller: Caller, domains: Sequence[DomainFacts]) -> list[Item]:
    world, doubtful = caller.snapshot, set()
    for domain, sections in clearing.cited(
        Citation.objects.filter(domain__in=[one.id for one in domains])
    ).items():
        judge = Judge(world, world.domains_by_id[domain])
        doubtful |= {
            one.page for one in sections if any(map(caller.may_open, judge.too_wide(one.page, one.trace)))
        }
    return [
        _too_wide_item(seen, section, wide)
        for seen in pages.seen_pages(caller, doubtful)
        for section in seen.content.sections
        if (wide := too_wide_for(seen, section))
    ]


def _too_wide_item(seen: Seen, section: Section, wide: list[str]) -> Item:
    caller, world = seen.caller, seen.caller.snapshot
    sources = seen.source_views(source for source in section.sources if source.domain in wide).values()
    shown = section.id in seen.sections
    wanted = shareable(seen, section) if shown and caller.can_be_asked and not seen.page.problem else {}
    known = all(
        rule.verdict(world, seen.domain, world.domains[name]).reason != rule.Reason.UNKNOWN for name in wanted
    )
    asked = question.ask(caller, seen.domain, seen.page.path, wanted) if wanted and known else None
    note = f"This section draws on {' and '.join(wide)}, which fewer people may read than this page."
    note += (
        " It reaches no new reader until a curator removes the source and its text, or shares it on purpose."
    )
    note += " Until then the page is held back from the backup." * bool(seen.domain.repo)
    return item(
        seen,
        "source_too_wide",
        section if shown else None,
        section.at if shown else caller.now,
        sources=[{key: value for key, value in one._asdict().items() if value} for one in sources],
        note=note if shown else f"{note} It also awaits the review of a domain that you cannot open.",
        text=section.text if shown else None,
        held=bool(seen.domain.repo),
        question=f"{asked.title}\n\n{asked.text}" if asked else None,
        basis=asked.basis if asked else None,
    )


def unreadable_items(caller: Caller, domains: Sequence[DomainFacts]) -> list[Item]:
    broken = Page.objects.filter(domain__in=[one.id for one in domains], gone=False).exclude(problem="")
    return [
        item(
            seen,
            "page_unreadable",
            None,
            caller.now,
            note=seen.page.problem,
            restorable=bool(seen.page.trusted),
            held=bool(seen.domain.repo),
        )
        for seen in pages.seen_pages(caller, set(broken.values_list("id", flat=True)))
    ]


def review_items(caller: Caller, names: Sequence[str] = ()) -> list[Item]:
    """For the named domains, or all. Whoever does not curate a domain gets nothing of it."""
    domains = curated(caller, names)
    found = [*too_wide_items(caller, domains), *unreadable_items(caller, domains)]
    return [{"n": number, **one} for number, one in enumerate(found, 1)]
