"""What a change of access would bring about, found by making it and rolling it back."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db import transaction

from crystalline_web import files
from crystalline_web.access import rule, signals
from crystalline_web.access.caller import Caller, locked
from crystalline_web.access.facts import DomainFacts, Readers, Snapshot
from crystalline_web.access.queries.readers import some_names

# What a person confirms before it is saved, and then what is only told.
_GRAVE = {
    "too_wide": "Sections that become too wide",
    "yeses_ended": "Yeses that end",
    "held": "Pages that the backup will hold",
    "run_loses": "Domains that a run loses, and that pages no longer draw on freely",
}
_HEADINGS = _GRAVE | {
    "readers_gained": "New readers",
    "readers_lost": "Readers who lose access",
    "cleared": "Sections that are no longer too wide",
    "run_gains": "Domains that a run gains",
}

Change = Callable[[Caller], object]


class Finding(NamedTuple):
    """One line of an impact. `key` tells apart two that read alike."""

    kind: str
    domain: str
    text: str
    key: str = ""


# By a key that stays the same across the change. Only those that come or go are put into words.
Troubles = dict[object, Callable[[], Iterable[Finding]]]


@dataclass(frozen=True)
class Impact:
    findings: tuple[Finding, ...]

    @property
    def grave(self) -> bool:
        return any(finding.kind in _GRAVE for finding in self.findings)

    @property
    def digest(self) -> str:
        """What a confirmation is bound to."""
        return files.sha256(repr(self.findings).encode())

    @property
    def groups(self) -> list[tuple[str, list[Finding]]]:
        groups = [(title, [f for f in self.findings if f.kind == kind]) for kind, title in _HEADINGS.items()]
        return [group for group in groups if group[1]]

    def as_dict(self) -> dict[str, Any]:
        return {
            kind: [{"domain": one.domain, "text": one.text} for one in self.findings if one.kind == kind]
            for kind in _HEADINGS
        }


def attempt(caller: Caller, change: Change, keep: Callable[[Impact], bool]) -> Impact:
    """Make a change that touches only the database, and undo it unless `keep` accepts its impact.

    The impact speaks only of what the caller could open before the change.
    """
    with locked(caller) as asker:
        standing = _troubles(asker, asker.snapshot)
        change(asker)
        after = asker.refreshed().snapshot
        coming = _troubles(asker, after)
        over = (one for key in standing.keys() - coming.keys() for one in standing[key]())
        cleared = {one._replace(kind="cleared") for one in over if one.kind == "too_wide"}
        new = (one for key in coming.keys() - standing.keys() for one in coming[key]())
        impact = Impact(tuple(sorted({*new, *cleared, *_audiences(asker, after)})))
        transaction.set_rollback(not keep(impact))
    return impact


def rehearse(caller: Caller, change: Change) -> Impact:
    return attempt(caller, change, lambda _impact: False)


def _troubles(asker: Caller, snapshot: Snapshot) -> Troubles:
    answers: list[tuple[object, Any]] = [
        *signals.troubles_wanted.send(Impact, asker=asker, snapshot=snapshot)
    ]
    return {key: tell for _, troubles in answers for key, tell in troubles.items()}


def _audiences(asker: Caller, after: Snapshot) -> Iterator[Finding]:
    before = asker.snapshot
    pairs = [(old, after.domains[old.name]) for old in asker.engram_domains if old.name in after.domains]
    moved = {old.name for old, new in pairs if _readers(before, old) != _readers(after, new)}
    moved_pairs = [(old, new) for old, new in pairs if old.name in moved]
    for old, new in pairs:
        if old.name in moved and asker.manages(old):
            yield from _difference("readers_gained", after, new, _readers(before, old))
            yield from _difference("readers_lost", before, old, _readers(after, new))
        sources = pairs if old.name in moved else moved_pairs
        had = {one.name for one, _ in sources if rule.verdict(before, old, one).passes}
        has = {one.name for _, one in sources if rule.verdict(after, new, one).passes}
        for kind, verb, names in (("run_loses", "no longer", had - has), ("run_gains", "now", has - had)):
            if names:
                yield Finding(kind, old.name, f"a run here {verb} reads {', '.join(sorted(names))}")


def _readers(snapshot: Snapshot, domain: DomainFacts) -> tuple[Readers, Readers]:
    return rule.engram_readers(snapshot, domain), rule.page_readers(snapshot, domain)


def _difference(
    kind: str, snapshot: Snapshot, domain: DomainFacts, other: tuple[Readers, Readers]
) -> Iterator[Finding]:
    engrams, pages = (ours - theirs for ours, theirs in zip(_readers(snapshot, domain), other, strict=True))
    for what, who in (
        ("engrams and pages", engrams & pages),
        ("engrams", engrams - pages),
        ("pages", pages - engrams),
    ):
        if who:
            yield Finding(kind, domain.name, f"{some_names(snapshot, who)} ({what})", str(sorted(who)))
