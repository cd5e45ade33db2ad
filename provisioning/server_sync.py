"""Bringing one installation's MCP servers to what is wanted, by the same plan as files."""

import json
from collections.abc import Callable, Mapping

from crystalline_web.errors import Conflict, Refusal
from provisioning.dialects.servers import stored_digest
from provisioning.outcome import Action, Outcome, cause, difference
from provisioning.plan import BACKS_UP, QUIET, RETIRES, WRITES, Found, Record, Step, plan
from provisioning.projection import Registration
from provisioning.receipts import Holder
from provisioning.server_list import NameTaken, ServerList

_STATUSES = {
    "installed": "mcp_added",
    "updated": "mcp_updated",
    "updated_backup": "mcp_updated",
    "removed": "mcp_removed",
    "retired_backup": "mcp_removed",
    "foreign_kept": "mcp_skipped",
    "adopted": "adopted",
}


class ServerSync:
    def __init__(
        self, holder: Holder, wanted: Mapping[str, Registration], save: Callable[[], None], outcome: Outcome
    ) -> None:
        self.holder = holder
        self.wanted = wanted
        self.save = save
        self.outcome = outcome

    def run(self, keeps: Callable[[Record], bool], *, adopt: bool, defer: bool = False) -> None:
        """Without `adopt`, an equal entry that somebody else added stays theirs, and outlives a denial."""
        holder = self.holder
        self.outcome.counts.update(
            (holder.label, each.domain, "installed_mcps") for each in holder.mcps.values()
        )
        if not (self.wanted or holder.mcps or holder.pending):
            return
        try:
            self.servers = ServerList(holder.target)
        except (OSError, Refusal) as error:
            self._unreadable(error, defer)
            return
        found = {name: Found(stored_digest(entry)) for name, entry in self.servers.entries.items()}
        self._recover(found)
        kept = {name for name, record in holder.mcps.items() if keeps(record)}
        wanted = {name: each.record for name, each in self.wanted.items() if name not in kept}
        owned = {name: record for name, record in holder.mcps.items() if name not in kept}
        for step in plan(wanted, owned, found):
            if step.status == "adopted" and not adopt:
                step = step._replace(status="foreign_kept")
            if defer and step.status in WRITES | RETIRES:
                self._report(step, "mcp_deferred")
            else:
                self._do(step)

    def _unreadable(self, error: Exception, defer: bool) -> None:
        path = self.holder.target.servers_file
        text = cause(error) if str(path) in cause(error) else f"{path}: {cause(error)}"
        self.outcome.notice(f"{text}; the file is left as it is", "failure")
        wanted = {name: each.record for name, each in self.wanted.items()}
        for name, record in {**self.holder.mcps, **wanted}.items():
            if wanted.get(name) != self.holder.mcps.get(name):
                self._report(Step("", name, record, None), "mcp_deferred" if defer else "mcp_failed")

    def _recover(self, found: dict[str, Found]) -> None:
        for key in [key for key in self.holder.pending if key.startswith("mcps/")]:
            record, name = self.holder.pending.pop(key), key.removeprefix("mcps/")
            if found.get(name) == Found(record.sha256):
                self.holder.mcps[name] = record

    def _do(self, step: Step[str]) -> None:
        name, changes = step.place, step.status in WRITES | RETIRES
        diff = self._diff(name) if self.outcome.diff and changes else None
        backup = None
        try:
            if changes and not self.outcome.dry_run:
                backup = self._change(step)
        except NameTaken:
            step = step._replace(status="foreign_kept")
        except (OSError, Refusal) as error:
            self.outcome.notice(
                f"{self.holder.label}, server `{name}`: {cause(error)}", "failure", *step.record[:2]
            )
            self._report(step, "mcp_failed")
            return
        self.holder.pending.pop(f"mcps/{name}", None)
        self.holder.mcps.pop(name, None)
        if step.owns:
            self.holder.mcps[name] = step.record
        if step.status == "foreign_kept":
            text = f"{self.holder.label} already has a server named `{name}`, which is left alone"
            self.outcome.notice(text, "note", *step.record[:2])
        if step.status not in QUIET:
            self._report(step, _STATUSES[step.status], backup, diff)

    def _change(self, step: Step[str]) -> str | None:
        name = step.place
        self.servers = ServerList(self.holder.target)
        now = Found(stored_digest(self.servers.entries[name])) if name in self.servers.entries else None
        if now != step.found:
            raise Conflict("it changed just now; run `crystalline provision` again")
        backup = self.servers.back_up(name) if step.status in BACKS_UP else None
        if step.status in RETIRES:
            self.servers.remove(name)
        else:
            self.holder.pending[f"mcps/{name}"] = step.record
            self.save()
            self.servers.put(name, self.wanted[name].entry)
        return backup

    def _diff(self, name: str) -> str:
        entries = (self.servers.entries.get(name), self.wanted[name].entry if name in self.wanted else None)
        before, after = (
            json.dumps(entry, indent=2, default=str).encode() if entry else b"" for entry in entries
        )
        return difference(f"{self.servers.path} ({name})", before, after)

    def _report(
        self, step: Step[str], status: str, backup: str | None = None, diff: str | None = None
    ) -> None:
        path = str(self.holder.target.servers_file)
        action = Action(self.holder.label, f"mcps/{step.place}", status, *step.record[:2], path, backup, diff)
        self.outcome.actions.append(action)
