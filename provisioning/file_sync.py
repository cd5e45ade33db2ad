"""Bringing harnesses' folders to what is wanted. Installations that share a folder share its files."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache

from crystalline_web.errors import Conflict
from provisioning import disk
from provisioning.disk import Place
from provisioning.outcome import Action, Outcome, cause, difference
from provisioning.plan import QUIET, RETIRES, WRITES, Found, Record, Step, plan
from provisioning.projection import Parcel
from provisioning.receipts import Holder

Slots = dict[Holder, str]
"""The installations that hold or want a place, each with its key for it."""
Keeps = Callable[[Holder, Record], bool]


def sync(
    holders: Sequence[Holder],
    parcels: Sequence[Parcel],
    keeps: Keeps,
    save: Callable[[], None],
    outcome: Outcome,
) -> None:
    """`keeps` marks the records whose source cannot be read just now: they stay exactly as they are."""
    run = _Sync(holders, parcels, keeps, outcome)
    if run.blocked_by_retirements() and not outcome.dry_run:
        # What is in the way must go before the rest is planned.
        run.carry_out([step for step in run.steps if step.status in RETIRES], save)
        run = _Sync(holders, parcels, keeps, outcome)
    run.carry_out(run.steps, save)


class _Sync:
    def __init__(
        self, holders: Sequence[Holder], parcels: Sequence[Parcel], keeps: Keeps, outcome: Outcome
    ) -> None:
        self.holders = holders
        self.outcome = outcome
        self._folder = cache(lambda holder, kind: os.path.realpath(holder.target.folder(kind)))
        self.held: dict[Place, Slots] = {}
        self.asked: dict[Place, Slots] = {}
        self.kept: dict[Place, Record] = {}
        self.wanted: dict[Place, Record] = {}
        self.data: dict[Place, bytes] = {}
        self.broken: set[tuple[str, str]] = set()
        for holder in holders:
            self._recover(holder)
            for key, record in holder.files.items():
                self.held.setdefault(self._place(holder, key), {})[holder] = key
                if keeps(holder, record):
                    self.kept[self._place(holder, key)] = record
        self._share_kept(keeps)
        for parcel in parcels:
            self._want(parcel)
        self.found: dict[Place, Found] = {}
        self._look([place for place in {**self.held, **self.wanted} if place not in self.kept])
        self.owned = {place: self._record(place) for place in self.held if place not in self.kept}
        self.steps = plan(self.wanted, self.owned, self.found, lambda place: place.anchor)

    def _place(self, holder: Holder, key: str) -> Place:
        kind, _, relative = key.partition("/")
        return Place(self._folder(holder, kind), relative)

    def _recover(self, holder: Holder) -> None:
        """Take on what a killed run wrote before it could say so."""
        for key in [key for key in holder.pending if not key.startswith("mcps/")]:
            record, place = holder.pending.pop(key), self._place(holder, key)
            with suppress(OSError):
                if (found := disk.look(place)) and found.sha256 == record.sha256:
                    holder.files[key] = record._replace(executable=found.executable)
            if not self.outcome.dry_run:
                disk.tidy(place)

    def _share_kept(self, keeps: Keeps) -> None:
        """A kept file belongs to those who stay in its folder, so it goes with the last of them."""
        for place, record in self.kept.items():
            key = next(iter(self.held[place].values()))
            for holder in self.holders:
                if not keeps(holder, record):
                    holder.files.pop(self.held[place].get(holder, ""), None)
                elif holder not in self.held[place] and self._place(holder, key) == place:
                    holder.files[key] = record

    def _want(self, parcel: Parcel) -> None:
        places = {key: self._place(parcel.holder, key) for key in parcel.files}
        for key, (record, _) in parcel.files.items():
            first = self.kept.get(places[key]) or self.wanted.get(places[key], record)
            if first != record or places[key] in self.kept:
                text = f"skipped for {parcel.holder.label}: {first.source} of `{first.domain}` has its place"
                self.outcome.notice(text, "note", record.domain, record.source)
                return
        for key, place in places.items():
            self.wanted[place], self.data[place] = parcel.files[key]
            self.asked.setdefault(place, {})[parcel.holder] = key

    def _look(self, places: Iterable[Place]) -> None:
        for place in places:
            try:
                if found := disk.look(place):
                    self.found[place] = found
            except OSError as error:
                self.kept[place] = self.wanted.pop(place) if place in self.wanted else self._record(place)
                self._fail(place, self.kept[place], error)

    def _record(self, place: Place) -> Record:
        records = [holder.files[key] for holder, key in self.held[place].items()]
        on_disk = self.found.get(place, Found(None)).sha256
        return next((record for record in records if record.sha256 == on_disk), records[0])

    def _fail(self, place: Place, record: Record, error: Exception) -> None:
        self.broken.add((place.folder, record.source))
        self.outcome.notice(f"{place.path} is left as it is: {cause(error)}", "failure", *record[:2])

    def blocked_by_retirements(self) -> bool:
        """A file became a folder or the reverse, or a name changed its case, which some disks ignore."""
        leaving = {step.place.path.casefold() for step in self.steps if step.status in RETIRES}
        return bool(leaving) and any(
            step.found == Found(None) or step.place.path.casefold() in leaving
            for step in self.steps
            if step.status in ("foreign_kept", "adopted")
        )

    def carry_out(self, steps: list[Step[Place]], save: Callable[[], None]) -> None:
        self._count()
        writes = [] if self.outcome.dry_run else [step for step in steps if step.status in WRITES]
        for step in writes:
            for holder, key in self.asked[step.place].items():
                holder.pending[key] = step.record
        if writes:
            save()
        for step in steps:
            self._do(step)
        for step in writes:
            for holder, key in self.asked[step.place].items():
                del holder.pending[key]

    def _do(self, step: Step[Place]) -> None:
        if (step.place.folder, step.record.source) in self.broken:
            return
        diff = self._diff(step) if self.outcome.diff and step.status in WRITES | RETIRES else None
        try:
            backup = None if self.outcome.dry_run else disk.carry_out(step, self.data.get(step.place, b""))
        except (OSError, Conflict) as error:
            self._fail(step.place, step.record, error)
            return
        held, asked = self.held.get(step.place, {}), self.asked.get(step.place, {})
        for holder, key in held.items():
            del holder.files[key]
        for holder, key in (asked or held).items():
            if step.owns:
                holder.files[key] = step.record
            status = "adopted" if step.status == "current" and holder not in held else step.status
            if status not in QUIET:
                action = Action(holder.label, key, status, *step.record[:2], step.place.path, backup, diff)
                self.outcome.actions.append(action)
        if step.status == "foreign_kept" and step.found:
            text = f"{step.place.path} is not Crystalline's, and is left alone"
            self.outcome.notice(text, "note", *step.record[:2])

    def _diff(self, step: Step[Place]) -> str:
        before = disk.read(step.place.path) if step.found else None
        return difference(step.place.path, before[0] if before else b"", self.data.get(step.place, b""))

    def _count(self) -> None:
        counts = self.outcome.counts
        for holder in self.holders:
            counts.update(
                (holder.label, record.domain, "installed_files") for record in holder.files.values()
            )
        for step in self.steps:
            owned, wanted = self.owned.get(step.place), self.wanted.get(step.place)
            shipped = {(record.sha256, record.executable) for record in (owned, wanted) if record}
            states = {
                "drift": len(shipped) > 1 if owned else step.status == "installed",
                "edited": owned and step.found and step.found.sha256 != owned.sha256,
                "orphaned": not wanted,
                "missing": owned and not step.found,
            }
            for holder in self.held.get(step.place) or self.asked[step.place]:
                for state in filter(states.get, states):
                    counts[holder.label, (owned or step.record).domain, state] += 1
