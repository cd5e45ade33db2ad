"""A page as one caller sees it. The reader, editor, search, history, tools and export all start here."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from django.utils.crypto import salted_hmac

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts, PageRight
from crystalline_web.engrams.queries import lookup
from crystalline_web.errors import Invalid, NotFound
from crystalline_web.markup.frontmatter import Document
from crystalline_web.markup.sections import TOP
from crystalline_web.recent import Recent
from reflection import folder, index
from reflection.format import block, layout, paths
from reflection.format.content import Content, Section, Source, Thread, Trace
from reflection.format.edits import WITHHELD_LINE
from reflection.judge import Judge
from reflection.store import Stored

States = dict[tuple[int, str], lookup.State]


class SourceView(NamedTuple):
    # Empty for the page's own domain.
    domain: str
    permalink: str
    title: str
    # current, changed, retired, missing or unavailable
    state: str
    # The words that were found copied from it, when that is why it counts as a source.
    passage: str = ""


class Disclosure(NamedTuple):
    domain: str
    by: str
    at: datetime


@dataclass(frozen=True)
class SectionView:
    """For a withheld section, every other field is empty."""

    withheld: bool = False
    id: str = ""
    heading: str = ""
    # With the heading line; `body` is without it.
    text: str = ""
    body: str = ""
    sources: tuple[SourceView, ...] = ()
    hidden_sources: int = 0
    disclosed: tuple[Disclosure, ...] = ()
    # For a curator, the domains that they may open and that this section is too wide for.
    too_wide: tuple[str, ...] = ()
    # Whether it differs from what was last reflected.
    changed: bool = False
    author: str = ""
    author_kind: str = ""
    at: float = 0


@dataclass(frozen=True)
class PageView:
    """Nothing in here is hidden from the caller that it was made for."""

    domain: str
    path: str
    title: str
    checksum: str
    right: PageRight
    # The top comes first, even when it is empty.
    sections: tuple[SectionView, ...]
    threads: tuple[Thread, ...]
    # For a curator, why the file cannot be read; the page is then as it was last indexed.
    problem: str = ""
    front: str = ""
    records: tuple[Section, ...] = field(default=(), repr=False)

    @cached_property
    def body(self) -> str:
        """The markdown below the frontmatter, with id lines."""
        texts = [
            f"{WITHHELD_LINE}\n\n" if one.withheld else Section(one.id, text=one.text).marked
            for one in self.sections
        ]
        return "".join(texts)

    @cached_property
    def markdown(self) -> str:
        """With a `reflection:` block that has only the sources which the caller may see."""
        return block.with_block(
            Document(False, "\n", self.front, self.body), block.spelled(self.records)
        ).text

    @cached_property
    def lines(self) -> dict[str, int]:
        """The line of `markdown` at which each section starts."""
        line, found = self.markdown.count("\n") - self.body.count("\n") + 1, {}
        for one in self.sections:
            found[one.id] = line
            line += 2 if one.withheld else one.text.count("\n") + (one.id != TOP)
        return found


_views = Recent[PageView](1024)


def no_such_page(domain: str, path: str) -> NotFound:
    return NotFound(f"there is no page {path!r} in {domain}")


def name_of(path: str) -> str:
    return PurePosixPath(path).stem


class Seen:
    """One page, whole, with what one caller sees of it. It stays inside queries and actions."""

    def __init__(
        self,
        caller: Caller,
        domain: DomainFacts,
        page: Stored,
        judge: Judge | None = None,
        content: Content | None = None,
        without: Collection[str] = (),
    ) -> None:
        """`content` is an older version to judge in the page's place, `without` the ids withheld today."""
        if not page.trusted and not caller.is_admin:
            raise no_such_page(domain.name, page.path)
        self.caller, self.domain, self.page = caller, domain, page
        self.content, self._without = content or page.content, without
        self.judge = judge or Judge(
            caller.snapshot, domain, page.id, {one.key for one in self.content.traces}
        )

    def shows(self, trace: Trace) -> bool:
        return self.judge.shows(self.caller, self.page.id, trace)

    @cached_property
    def sections(self) -> dict[str, Section]:
        """Those that are not withheld, by id."""
        if not self._without and all(map(self.caller.may_open, self.content.draws_on)):
            return self.content.by_id
        return {
            one.id: one
            for one in self.content.sections
            if one.id not in self._without and self.shows(one.trace)
        }

    @property
    def withheld(self) -> list[Section]:
        return [one for one in self.content.sections if one.id not in self.sections]

    @cached_property
    def baseline(self) -> dict[str, Section]:
        hidden = {one.id for one in self.withheld}
        return {
            one.id: one for one in self.content.baseline if one.id not in hidden and self.shows(one.trace)
        }

    @cached_property
    def threads(self) -> dict[str, Thread]:
        hidden = {one.id for one in self.withheld}
        shown = (one for one in self.content.threads if one.section not in hidden and self.shows(one.origin))
        return {one.id: replace(one, origin=Trace()) if one.origin.draws_on else one for one in shown}

    @cached_property
    def title(self) -> str:
        if TOP not in self.sections:
            return name_of(self.page.path)
        own = self.content is self.page.content
        return (self.page.title if own else layout.title_of(self.sections[TOP])) or name_of(self.page.path)

    @property
    def checksum(self) -> str:
        """The file's hash, unless that would let the caller test guesses at withheld text."""
        return token(self.page.checksum) if self.withheld else self.page.checksum

    def may_name(self, source: Source) -> bool:
        return self.caller.may_open(source.domain or self.domain.name)

    def section(self, name: str) -> Section:
        """By id, heading or `_top`."""
        return find_section(self.sections.values(), name)

    def view(self) -> PageView:
        """A page that draws on no other domain is the same for all who have the same rights on its own."""
        right, domain = self.caller.page_right(self.domain), self.domain
        if self.content.traces or self.content is not self.page.content:
            return self._view(right)
        cited = ((domain.id, source.engram) for one in self.content.sections for source in one.sources)
        states = tuple(lookup.states(cited).items()) if self.caller.may_open(domain.name) else None
        return _views.get(
            (domain.name, self.page, right, states), lambda: self._view(right, dict(states or ()))
        )

    def _view(self, right: PageRight, known: States | None = None) -> PageView:
        named = {one.id: list(filter(self.may_name, one.sources)) for one in self.sections.values()}
        states = self.source_views((source for sources in named.values() for source in sources), known)
        views = [
            self._section_view(one, [states[source] for source in named[one.id]], right)
            if one.id in self.sections
            else SectionView(withheld=True)
            for one in self.content.sections
        ]
        records = [
            Section(one.id, sources=tuple(named[one.id]), record=self._record(one))
            for one in self.sections.values()
        ]
        return PageView(
            *(self.domain.name, self.page.path, self.title, self.checksum, right),
            *(tuple(views), tuple(self.threads.values())),
            problem=self.page.problem if right == PageRight.CURATE else "",
            front=self.sections[TOP].front if TOP in self.sections else "",
            records=tuple(records),
        )

    def _record(self, section: Section) -> dict[str, Any]:
        keys = block.STATE_KEYS if section.id in self.baseline else block.STATE_KEYS[1:]
        return {key: section.record[key] for key in keys if key in section.record}

    def _section_view(self, section: Section, sources: Sequence[SourceView], right: PageRight) -> SectionView:
        disclosed, too_wide = [], []
        for name, release in section.trace.draws_on:
            if self.caller.may_open(name) and not self.judge.passes(name):
                if yes := self.judge.released_by(self.page.id, name, release):
                    disclosed.append(Disclosure(name, yes.giver_name, yes.given_at))
                elif right == PageRight.CURATE:
                    too_wide.append(name)
        reflected = self.content.baseline_by_id.get(section.id)
        return SectionView(
            *(False, section.id, section.heading, section.text, section.body),
            *(tuple(sources), len(section.sources) - len(sources), tuple(disclosed), tuple(too_wide)),
            changed=section.differs_from(reflected),
            author=section.author,
            author_kind=section.author_kind,
            at=section.at,
        )

    def _places(self, sources: Iterable[Source]) -> dict[Source, DomainFacts | None]:
        domains = self.caller.snapshot.domains
        return {one: domains.get(one.domain) if one.domain else self.domain for one in sources}

    def engram_keys(self, sources: Iterable[Source]) -> list[tuple[int, str]]:
        """As `lookup.states` takes them."""
        return [(place.id, one.engram) for one, place in self._places(sources).items() if place]

    def source_views(
        self, sources: Iterable[Source], states: States | None = None
    ) -> dict[Source, SourceView]:
        """For sources that the caller may name. One query."""
        places = self._places(sources)
        if states is None:
            states = lookup.states(self.engram_keys(places))
        views = {}
        for source, place in places.items():
            state = states.get((place.id, source.engram)) if place else None
            word = _state_word(source, state) if place else "unavailable"
            views[source] = SourceView(
                source.domain, source.engram, state.title if state else source.engram, word, source.passage
            )
        return views


def _state_word(source: Source, state: lookup.State | None) -> str:
    if state is None or state.unavailable:
        return "unavailable" if state else "missing"
    return "retired" if state.retired else "current" if state.checksum == source.checksum else "changed"


def token(checksum: str) -> str:
    return salted_hmac("page checksum", checksum, algorithm="sha256").hexdigest()


def find_section(among: Iterable[Section], name: str) -> Section:
    listed, wanted = list(among), " ".join(name.lstrip("# ").split()).casefold()
    found = [one for one in listed if one.id == name.strip().lower()] or [
        one for one in listed if one.id != TOP and " ".join(one.heading.split()).casefold() == wanted
    ]
    if len(found) > 1:
        raise Invalid(f"{len(found)} sections are headed {name!r}; name one by its id")
    if not found:
        raise NotFound(f"the page has no section {name!r}; name one by its id or heading, or as {TOP}")
    return found[0]


def served_domain(caller: Caller, name: str) -> DomainFacts:
    return folder.require_served(caller.page_domain(name))


def see(caller: Caller, name: str, path: str) -> Seen:
    """The page as it is on disk now."""
    domain = served_domain(caller, name)
    paths.check_page(path)
    if (page := index.current(domain, path)) is None:
        raise no_such_page(name, path)
    return Seen(caller, domain, page)
