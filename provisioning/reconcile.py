"""Bringing every onboarded harness to what the allowed domains ship."""

import os
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path

from crystalline_web import config
from provisioning import bundled, drift, file_sync
from provisioning.artifacts import Shipment
from provisioning.harnesses.target import Target
from provisioning.outcome import Outcome
from provisioning.plan import Record
from provisioning.projection import Projection
from provisioning.receipts import Holder, Installs, Provisions
from provisioning.server_sync import ServerSync
from provisioning.sources import Listing


class Reconcile:
    """One run. Unless it is a dry one, the caller holds the receipts' lock."""

    def __init__(
        self, installs: Installs, outcome: Outcome, decisions: Mapping[str, bool] | None = None
    ) -> None:
        """`decisions` stand in for those of config.yaml, to show what one would lead to."""
        self.installs = installs
        self.outcome = outcome
        self.receipt = Provisions()
        self.registered = config.load().domains
        self.allowed = {
            name: Listing(entry)
            for name, entry in self.registered.items()
            if (decisions or {}).get(name, entry.provision) and not entry.virtual
        }
        self.active = [self.receipt.holder(target) for target in installs.targets()]

    def run(self, registers: Callable[[Target], bool] = lambda target: True) -> None:
        """Server changes are deferred in the installations for which `registers` is false."""
        receipt, outcome = self.receipt, self.outcome
        basis = drift.basis(self.allowed.values(), self.installs)
        # Until the run is through, the receipt tells the hook that there is work left.
        receipt.basis = None
        outcome.harnesses += [each.label for each in self.active if each.label not in outcome.harnesses]
        self._protect_sources()
        shipments = [Shipment(listing) for listing in self.allowed.values()]
        projection = self._project(shipments)
        file_sync.sync(receipt.holders, projection.parcels, self._keeps, receipt.save, outcome)
        for holder in receipt.holders:
            ServerSync(holder, projection.registrations.get(holder, {}), receipt.save, outcome).run(
                partial(self._keeps, holder),
                adopt=receipt.lost,
                defer=not registers(holder.target),
            )
        if not outcome.dry_run:
            self._record(shipments)
            if not outcome.failed and all(shipment.complete for shipment in shipments):
                receipt.basis = basis
            receipt.save()

    def _project(self, shipments: list[Shipment]) -> Projection:
        for damage in filter(None, (self.installs.damage, self.receipt.damage)):
            self.outcome.notice(damage, "problem")
        reserved = [f"mcps/{bundled.SERVER}", *(f"skills/{name}" for name in bundled.INSTALLED)]
        projection = Projection(self.active, reserved, self.outcome)
        for shipment in shipments:
            self.outcome.notices.update(dict.fromkeys(shipment.listing.notices))
            for artifact in shipment.artifacts:
                projection.add(artifact)
        return projection

    def _protect_sources(self) -> None:
        """Where a harness's folder is, or is linked to, a domain's own, retiring would delete the sources."""
        for source in self.receipt.sources.values():
            for folder in source["folders"]:
                self._disown(folder)
        for listing in self.allowed.values():
            for kind, folder in listing.folders.items():
                if self._disown(folder):
                    listing.give_up(kind, f"{folder} overlaps a folder that a harness is provisioned into")

    def _disown(self, folder: str) -> bool:
        """Take whatever lies in `folder` off the receipt. Gives whether any harness's folder overlaps it."""
        source, overlaps = Path(os.path.realpath(folder)), False
        for (holder, kind), target in self._folders.items():
            if source.is_relative_to(target) or target.is_relative_to(source):
                overlaps = True
                for key in [key for key in holder.files if key.startswith(f"{kind}/")]:
                    if (target / key.partition("/")[2]).is_relative_to(source):
                        del holder.files[key]
        return overlaps

    @cached_property
    def _folders(self) -> dict[tuple[Holder, str], Path]:
        return {
            (holder, kind): Path(os.path.realpath(holder.target.folder(kind)))
            for holder in self.receipt.holders
            for kind in ("skills", "commands", "agents")
        }

    def _keeps(self, holder: Holder, record: Record) -> bool:
        """Only a decision or a readable source retires anything."""
        if self.installs.installs and holder not in self.active:
            return False
        if listing := self.allowed.get(record.domain):
            # With no install at all, it is that receipt which is missing.
            return not self.installs.installs or listing.is_unknown(record.source)
        if record.domain in self.registered:
            return False
        here = config.config_file()
        shipped_under = self.receipt.sources.get(record.domain, {}).get("config", str(here))
        return not here.exists() or shipped_under != str(here)

    def _record(self, shipments: list[Shipment]) -> None:
        receipt = self.receipt
        receipt.holders = [holder for holder in receipt.holders if holder in self.active or not holder.empty]
        holding = {
            each.domain for holder in receipt.holders for each in (holder.files | holder.mcps).values()
        }
        receipt.sources = {domain: source for domain, source in receipt.sources.items() if domain in holding}
        for shipment in shipments:
            receipt.sources[shipment.listing.name] = drift.source_record(shipment.listing, shipment.hashes)
        receipt.deferred = len(
            {each.target for each in self.outcome.actions if each.status == "mcp_deferred"}
        )
