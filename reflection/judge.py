"""Which texts of a domain's pages are too wide, and who may see them all the same."""

import json
from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from crystalline_web.access import rule
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import VISITOR, Audience, DomainFacts, Readers, Snapshot
from reflection import readers
from reflection.format.content import Trace
from reflection.records import Records


class Given(NamedTuple):
    """A yes, and whether it holds today."""

    id: int
    page: int
    source: str
    giver: int
    giver_name: str
    given_at: datetime
    recorded: Audience
    releases: frozenset[str]
    holds: bool


class Judge:
    """Judges by one snapshot. It reads the yeses and the clearances once, and only if a text needs them.

    `page` and `keys` narrow what it reads to one page's yeses and to the clearances of those texts.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        domain: DomainFacts,
        page: int | None = None,
        keys: Collection[str] | None = None,
    ) -> None:
        self.snapshot, self.domain, self._records = snapshot, domain, Records([domain.id], page, keys)
        self._passing: dict[str, bool] = {}

    @classmethod
    def together(cls, snapshot: Snapshot, ids: Collection[int]) -> dict[int, Judge]:
        """Those of many domains, which share their queries."""
        found, records = {pk: cls(snapshot, snapshot.domains_by_id[pk]) for pk in ids}, Records(list(ids))
        for judge in found.values():
            judge._records = records
        return found

    def passes(self, source: str) -> bool:
        """A domain that is gone or sealed does not."""
        if source not in self._passing:
            found = self.snapshot.domains.get(source)
            self._passing[source] = (
                found is not None and rule.verdict(self.snapshot, self.domain, found).passes
            )
        return self._passing[source]

    @cached_property
    def yeses(self) -> dict[tuple[int, str], list[Given]]:
        """By page and source domain, newest first."""
        found = defaultdict(list)
        holding: dict[tuple[int, Audience], bool] = {}
        for *head, accounts, repository, github, releases in self._records.yeses[self.domain.id]:
            pk, page, source_id, giver, giver_name, given_at = head
            if source := self.snapshot.domains_by_id.get(source_id):
                recorded = Audience(readers.read(accounts), repository, readers.read(github))
                if (source_id, recorded) not in holding:
                    holding[source_id, recorded] = rule.yes_holds(
                        self.snapshot, self.domain, source, recorded
                    )
                facts = (recorded, frozenset(json.loads(releases)), holding[source_id, recorded])
                found[page, source.name].append(
                    Given(pk, page, source.name, giver, giver_name, given_at.replace(tzinfo=UTC), *facts)
                )
        return dict(found)

    def releasing(self, page: int, source: str, release: str) -> list[Given]:
        """The yeses for exactly this text, whether or not they hold."""
        return [yes for yes in self.yeses.get((page, source), ()) if release in yes.releases]

    def released_by(self, page: int, source: str, release: str) -> Given | None:
        for yes in self.releasing(page, source, release):
            if yes.holds:
                return yes
        return None

    def too_wide(self, page: int, trace: Trace) -> list[str]:
        """The source domains that neither pass nor are released."""
        return [
            source
            for source, release in trace.draws_on
            if not self.passes(source) and not self.released_by(page, source, release)
        ]

    @cached_property
    def clearances(self) -> dict[str, str]:
        return self._records.clearances[self.domain.id]

    def cleared(self, trace: Trace) -> Readers:
        return readers.read(self.clearances.get(trace.key, ""))

    def viewers(self, page: int, trace: Trace) -> Readers:
        """Today's readers of the pages who see this text."""
        reached = rule.audience(self.snapshot, self.domain).accounts
        if not (wide := self.too_wide(page, trace)) or VISITOR in self.cleared(trace):
            return reached
        sources = [self.snapshot.domains.get(name) for name in wide]
        opening = (
            rule.engram_readers(self.snapshot, one) if one else rule.admins(self.snapshot) for one in sources
        )
        return reached & self.cleared(trace) | reached.intersection(*opening)

    def shows(self, caller: Caller, page: int, trace: Trace) -> bool:
        unopened = [one for one in trace.draws_on if not caller.may_open(one[0])]
        closed = self.too_wide(page, Trace(trace.key, tuple(unopened))) if unopened else []
        if not closed or VISITOR in self.cleared(trace):
            return True
        if not caller.unattended:
            return caller.reader in self.cleared(trace)
        return all(self._all_readers_had(caller, source, self.cleared(trace)) for source in closed)

    def _all_readers_had(self, run: Caller, name: str, cleared: Readers) -> bool:
        """An unattended session sees a text only if every reader of its domains does."""
        if (source := self.snapshot.domains.get(name)) is None:
            return False
        verdicts = (rule.verdict(self.snapshot, own, source) for own in run.audiences)
        return all(
            one.reason != rule.Reason.UNKNOWN and one.accounts <= cleared and not one.github
            for one in verdicts
        )
