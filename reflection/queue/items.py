"""What an item is, where the finders look, and the order in which items are worked off."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple

from crystalline_web import files
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import sql
from crystalline_web.engrams.queries import lookup
from reflection import store, too_wide
from reflection.format.content import Section, Source
from reflection.judge import Judge
from reflection.projection import Seen, States
from reflection.queue import marks, revisions
from reflection.queue.revisions import Revisions

Row = dict[str, Any]
# The items of one section are worked off together.
Place = tuple[str, str, int, str]

KINDS = ("feedback", "update", "review")
_KIND_OF = {"new": "feedback", "changed": "feedback", "removed": "feedback", "thread": "review"}
# Only a person can clear these, so they start no run.
FOR_PEOPLE = ("source_too_wide", "source_unavailable", "page_unreadable", "asset_unreferenced")


class Item(NamedTuple):
    """Made from the projection, for one caller."""

    what: str
    domain: str
    path: str | None
    title: str | None
    section: str | None
    heading: str | None
    since: float
    # Changes whenever the item is worth a new look.
    state: str
    # The row's other keys. Diffs and questions cost time, so only rows that are shown have them made.
    details: Callable[[], Row]
    blocking: bool = False
    # Among the sections that the caller sees.
    position: int = 0
    # Where an outline of it is found again: its page's id, and which finder raised it.
    page: int = 0
    finder: int = 0

    @property
    def kind(self) -> str:
        return _KIND_OF.get(self.what, "update")

    @property
    def fingerprint(self) -> str:
        return files.sha256(repr(self.identity[1:]).encode())[:24]

    @property
    def identity(self) -> tuple[str | None, ...]:
        return self.domain, self.what, self.path, self.section, self.state

    @property
    def place(self) -> Place:
        return self.domain, self.path or "", self.position, self.section or ""

    def row(self, number: int, now: float) -> Row:
        place = {"domain": self.domain, "path": self.path, "title": self.title, "section": self.section}
        head = {"n": number, "kind": self.kind, "what": self.what, **place, "heading": self.heading}
        return head | {"age_secs": max(0, int(now - self.since))} | self.details()


def on_page(
    seen: Seen,
    what: str,
    section: Section | None,
    since: float,
    state: str,
    details: Callable[[], Row],
    *,
    blocking: bool = False,
) -> Item:
    key, heading = (section.id, section.heading) if section else (None, None)
    position = list(seen.sections).index(key) if key and key in seen.sections else 0
    return Item(
        what,
        seen.domain.name,
        seen.page.path,
        seen.title,
        key,
        heading,
        since,
        state,
        details,
        blocking,
        position,
        seen.page.id,
    )


def last_change(seen: Seen) -> float:
    """A withheld section does not lend the page its time."""
    return max((one.at for one in seen.sections.values() if not one.empty), default=seen.caller.now)


def seconds(written: str, otherwise: float) -> float:
    try:
        moment = datetime.fromisoformat(written)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except ValueError, OverflowError:
        return otherwise


class Scope:
    """The domains that one caller curates. Each page is projected once, however many finders want it."""

    def __init__(
        self,
        caller: Caller,
        domains: Sequence[DomainFacts],
        only: Collection[tuple[int, str | None]] | None = None,
        *,
        asks: bool = True,
    ) -> None:
        """`only` narrows the search to these pages and sections.

        Without `asks`, a row only says if it has a question.
        """
        self.caller, self.domains, self._only, self.asks = caller, domains, only, asks
        self.only_pages = None if only is None else {page for page, _ in only}
        self.by_id = {domain.id: domain for domain in domains}
        self._seen: dict[int, Seen] = {}
        self._awaited: list[tuple[Seen, Sequence[Source]]] = []
        self._states: States = {}

    @cached_property
    def ids(self) -> Any:
        """The parameter for `sql.among`."""
        return sql.listed(self.by_id)

    @cached_property
    def revisions(self) -> Revisions:
        return revisions.current()

    @cached_property
    def stored(self) -> dict[int, store.Stored]:
        """All its pages, by id."""
        return store.of_domains(self.by_id)

    @cached_property
    def marked(self) -> dict[str, marks.Marked]:
        return marks.marked(self.by_id)

    def of(self, ids: Collection[int], only: Collection[tuple[int, str | None]] | None = None) -> Scope:
        """Some of its domains, by the revisions that it has read."""
        part = Scope(self.caller, [self.by_id[pk] for pk in ids], only, asks=self.asks)
        part.revisions, part._seen = self.revisions, self._seen
        return part

    @cached_property
    def judges(self) -> dict[int, Judge]:
        return too_wide.judges(self.caller.snapshot, self.by_id, self.revisions)

    def sources(self, seen: Seen, named: Sequence[Source]) -> Callable[[], list[Row]]:
        """For a row's details. The first that is shown looks up the sources of all, in one query."""

        def rows() -> list[Row]:
            awaited, self._awaited = self._awaited, []
            self._states |= lookup.states(key for page, own in awaited for key in page.engram_keys(own))
            views = seen.source_views(named, self._states).values()
            return [{key: value for key, value in one._asdict().items() if value} for one in views]

        self._awaited.append((seen, named))
        return rows

    def covers(self, page: int) -> bool:
        return self.only_pages is None or page in self.only_pages

    def wants(self, page: int, section: str | None) -> bool:
        """A finder may pass over the items of a section that is not wanted."""
        return self._only is None or (page, section) in self._only

    def pages(self, ids: Collection[int]) -> list[Seen]:
        return self.projected(list(filter(self.covers, ids)))

    def projected(self, ids: Collection[int]) -> list[Seen]:
        if unseen := [pk for pk in ids if pk not in self._seen]:
            rows = self.stored if "stored" in vars(self) else store.by_ids(unseen)
            for page in store.loaded(filter(None, map(rows.get, unseen))):
                if page.domain_id in self.by_id and (page.trusted or self.caller.is_admin):
                    domain = self.by_id[page.domain_id]
                    self._seen[page.id] = Seen(self.caller, domain, page, self.judges[domain.id])
        return [self._seen[pk] for pk in ids if pk in self._seen]


Ranked = tuple[tuple[float, Place, object], Item]


def ranked(items: Iterable[Item], waiting: Mapping[Place, float] = frozendict()) -> list[Ranked]:
    """By section, the one that has waited longest first. In a section: feedback, updates, then threads.

    `waiting` says since when sections have waited for other items.
    """
    groups: dict[Place, list[Item]] = {}
    for item in items:
        groups.setdefault(item.place, []).append(item)
    found: list[Ranked] = []
    for place, group in groups.items():
        since = min(waiting.get(place, math.inf), *[item.since for item in group])
        found += [((since, place, _within_section(item)), item) for item in group]
    return sorted(found, key=itemgetter(0))


def in_order(items: Iterable[Ranked]) -> list[Item]:
    return [item for _, item in sorted(items, key=itemgetter(0))]


def _within_section(item: Item) -> tuple[int, bool, float, str, str]:
    return KINDS.index(item.kind), not item.blocking, item.since, item.what, item.state
