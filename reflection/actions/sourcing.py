"""Which sources each section of a write has, and whether the page may draw on them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from crystalline_web import limits
from crystalline_web.access import rule
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts, PageRight
from crystalline_web.engrams.queries import lookup
from crystalline_web.errors import CopiedText, Refusal, SourceNotOnGitHub, SourceTooWide
from reflection import clearing, index, question
from reflection.actions.desk import Desk, require_fresh
from reflection.format import block, reading
from reflection.format.content import Section, Source
from reflection.format.lineage import Lineage
from reflection.judge import Judge

TOO_WIDE = (
    "this source is in a domain fewer people may read than this page's domain; leave out the source and "
    "every sentence drawn from it, since the check sees only named sources, or write that text on a page "
    "in that domain instead"
)
NOT_ON_GITHUB = (
    "this source is in a domain that is not shared through GitHub, and this page is backed up to a GitHub "
    "repository; leave out the source and every sentence drawn from it, or cite it from a page in that "
    "domain instead"
)


@dataclass
class Change:
    """One section of a write that the writer can see."""

    section: Section
    # The same section until now.
    before: Section | None
    # Whether the write names its sources.
    curated: bool = False
    # The older texts with foreign sources that it is made of.
    parents: list[Section] = field(default_factory=list)
    # The domains of the sources that this write adds to it.
    added: set[str] = field(default_factory=set)

    @property
    def rewritten(self) -> bool:
        return self.before is None or self.before.trace.key != self.section.trace.key

    @property
    def dropped(self) -> set[str]:
        had = dict(self.before.trace.draws_on) if self.before else {}
        return had.keys() - dict(self.section.trace.draws_on).keys()

    def add(self, sources: Iterable[Source]) -> None:
        self.section = replace(self.section, sources=block.unique([*self.section.sources, *sources]))


def resolve(desk: Desk, names: Sequence[str]) -> list[Source]:
    limits.check("a section", len(names), limits.SOURCES, "sources")
    found = (lookup.cite(desk.caller, desk.domain.name, name) for name in names)
    return [
        Source(one.permalink, one.checksum, one.domain_name * (one.domain_name != desk.domain.name))
        for one in found
    ]


def sourced(
    desk: Desk, parts: Sequence[Section], named: Mapping[str, list[Source]], elders: Sequence[Section]
) -> list[Change]:
    """Give each section its sources: those named or kept, those of text that moved, those of copied text.

    `elders` are the older texts that the writer sees, present ones first.
    """
    standing = desk.seen.sections if desk.page else {}
    lineage = Lineage(elders, {part.id: part for part in parts})
    namesakes = {elder.id: elder for elder in reversed(elders)}
    changes = []
    for part in parts:
        before = standing.get(part.id)
        elder = namesakes.get(part.id)
        kept = elder.sources if elder and not (part.empty and part.id not in named) else ()
        change = Change(
            replace(part, sources=kept, record=before.record if before else {}), before, part.id in named
        )
        change.parents = [elder] if elder and elder.trace.draws_on else []
        if change.curated:
            hidden = [one for one in kept if one.domain and not desk.caller.may_open(one.domain)]
            change.section = replace(change.section, sources=block.unique([*named[part.id], *hidden]))
            change.added = {
                one.domain for one in named[part.id] if one.address not in {old.address for old in kept}
            }
        for parent in lineage.parents(part, before) if change.rewritten else ():
            if parent is not elder:
                change.parents.append(parent)
                change.add(source for source in parent.sources if source.domain)
        changes.append(change)
    _add_copies(desk, changes, "\n\n".join(one.all_text for one in standing.values()))
    for change in changes:
        limits.check("a section", len(change.section.sources), limits.SOURCES, "sources")
    return changes


def copied(
    caller: Caller, home: DomainFacts, text: str, known: str = "", among: Iterable[str] | None = None
) -> list[Source]:
    """Only what the writer may open is compared: anything more would let them probe hidden text."""
    world = caller.snapshot
    suspects = [
        domain
        for domain in caller.engram_domains
        if (among is None or domain.name in among) and not rule.may_draw(world, home, domain, caller.now)
    ]
    return index.copied_from(world, home, suspects, text, known)


def _add_copies(desk: Desk, changes: Sequence[Change], known: str) -> None:
    rewritten = [change for change in changes if change.rewritten]
    found = copied(
        desk.caller, desk.domain, "\n\n".join(change.section.all_text for change in rewritten), known
    )
    for change in changes:
        copies = reading.attribute(found, change.section) if change.rewritten else []
        if dropped := change.dropped:
            copies += copied(desk.caller, desk.domain, change.section.all_text, among=dropped)
        cited = {source.address for source in change.section.sources}
        change.added.update(copy.domain for copy in copies if copy.address not in cited)
        change.add(copies)


def copied_refusal(copies: Sequence[Source]) -> CopiedText:
    first = copies[0]
    return CopiedText(
        f'this text repeats {first.domain}:{first.engram}, which fewer people may read than this page: "'
        f'{first.passage[:300]}"; leave the passage out, or write it on a page in that domain instead',
        passages=[{"domain": one.domain, "permalink": one.engram, "passage": one.passage} for one in copies],
    )


@dataclass
class Ruling:
    """What a write that may go ahead does to the page's yeses."""

    descents: list[clearing.Descent] = field(default_factory=list)
    # Texts that the writer's own earlier yeses take in, by the id of the yes.
    covered: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    # What the writer has just said yes to.
    wanted: dict[str, list[Section]] = field(default_factory=lambda: defaultdict(list))


def rule_on(desk: Desk, judge: Judge, changes: Sequence[Change], basis: str | None) -> Ruling:
    """Each source that the write adds, or that the writer may open on a text it changes, must pass."""
    caller, page = desk.caller, desk.page.id if desk.page else 0
    ruling = Ruling()
    for change in changes:
        trace = change.section.trace
        judged = [
            name
            for name, _ in trace.draws_on
            if name in caller.snapshot.domains
            and (name in change.added or (change.rewritten and caller.may_open(name)))
        ]
        ruling.descents.append(clearing.Descent(trace, [one.trace for one in change.parents], judged))
        for name in judged:
            if (
                rule.verdict(caller.snapshot, desk.domain, caller.snapshot.domains[name]).reason
                != rule.Reason.NOT_ON_GITHUB
            ):
                require_fresh(caller, desk.domain, [name])
            if judge.passes(name):
                continue
            own = next(
                (
                    one
                    for one in judge.yeses.get((page, name), ())
                    if one.holds and one.giver == caller.reader
                ),
                None,
            )
            # What arrived on disk needs a yes of its own, and gets none by having a typo mended.
            if own and not any(name in judge.too_wide(page, parent.trace) for parent in change.parents):
                require_fresh(caller, desk.domain, [name], asking=True)
                ruling.covered[own.id].add(dict(trace.draws_on)[name])
            else:
                ruling.wanted[name].append(change.section)
    _require_yes(desk, ruling.wanted, basis)
    return ruling


def _require_yes(desk: Desk, wanted: question.Wanted, basis: str | None) -> None:
    caller = desk.caller
    if wanted and not (caller.can_be_asked and caller.page_right(desk.domain) == PageRight.CURATE):
        raise _refusal(desk, wanted)
    require_fresh(caller, desk.domain, wanted, asking=True)
    if basis is not None:
        question.accept(caller, desk.domain, desk.path, wanted, basis)
    elif wanted:
        raise question.NeedsYes(_refusal(desk, wanted), question.ask(caller, desk.domain, desk.path, wanted))


def _refusal(desk: Desk, wanted: question.Wanted) -> Refusal:
    sources = [
        one
        for name, sections in wanted.items()
        for part in sections
        for one in part.sources
        if one.domain == name
    ]
    if all(source.passage for source in sources):
        return copied_refusal(sources)
    world = desk.caller.snapshot
    reasons = {rule.verdict(world, desk.domain, world.domains[name]).reason for name in wanted}
    return (
        SourceNotOnGitHub(NOT_ON_GITHUB) if rule.Reason.NOT_ON_GITHUB in reasons else SourceTooWide(TOO_WIDE)
    )
