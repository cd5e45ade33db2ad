"""What an agent is told when its session starts: the routing block, and the lines that trail it."""

import os
from collections.abc import Iterator
from pathlib import Path

from crystalline_web import __version__, config, manifest, status_file
from crystalline_web.errors import Refusal
from crystalline_web.remote import connection, sides
from provisioning import bundled, drift, receipts
from provisioning.outcome import Outcome, cause
from provisioning.plan import RETIRES, WRITES
from provisioning.receipts import Installs, Provisions
from provisioning.sources import Listing, describe_counts
lazy from provisioning.install import refresh_skills
lazy from provisioning.reconcile import Reconcile

_LOCK_SECONDS = 10
_NAMED = 3


class Briefing:
    """Making one reconciles the file artifacts, if stat shows that they drifted."""

    def __init__(self) -> None:
        self.refreshed = False
        self.repeatable = False
        """Whether the text stays the same for as long as nothing in `watched` changes."""
        self._status = status_file.read()
        self._config = config.load()
        self._domains = self._config.domains
        self._listings: list[Listing] = []
        self._lines: list[str] = []
        self._hidden: set[str] = set()
        self._remote: list[tuple[str, manifest.Manifest]] = []
        if own := os.environ.get("CRYSTALLINE_RUN_DOMAIN"):
            self._hidden = self._domains.keys() - {own}
            # The counts are the machine owner's, and take in items that a run cannot open.
            self._status = self._status._replace(open_items={})
            return
        for run in self._status.runs:
            self._hidden |= self._domains.keys() - {run.domain, *run.readable}
            self._lines.append(
                f"A local {run.loop} run is working on `{run.domain}`. Until it ends, this session reads "
                "and writes only what that run may."
            )
        if not self._status.runs:
            self._remote = sides.last_routes()
        self._provision()

    def text(self, limit: int | None = None) -> str:
        """Within `limit` characters, domains give way before the lines that ask for something."""
        names = [name for name in self._domains if name not in self._hidden]
        counts = [f"{name}: {count}" for name in names if (count := self._status.open_items.get(name))]
        waiting = [f"Open items wait in the `reflect` queue ({', '.join(counts)})."] if counts else []
        lines = [f"[crystalline] {line}" for line in (*waiting, *self._lines)]
        domains = [(name, manifest.load(self._domains[name].root)) for name in names] + self._remote
        text = "\n".join([manifest.routing_block(domains), *lines])
        if not limit or len(text) <= limit:
            return text
        if len(trailer := "\n".join(lines)) > limit // 2:
            lines = [trailer[: limit // 2].rpartition("\n")[0]]
        shown = len(domains)
        while len(text) > limit and shown > 1:
            shown = min(shown - 1, max(1, shown * limit // len(text)))
            more = f"[crystalline] {len(domains) - shown} more domains do not fit here: call `list_domains`."
            text = "\n".join([manifest.routing_block(domains[:shown]), more, *lines])
        return text

    def watched(self) -> Iterator[str | Path]:
        yield from (config.config_file(), status_file.path(), __file__, manifest.__file__)
        yield from (config.state_dir() / receipt.name for receipt in (Installs, Provisions))
        yield from (config.state_dir() / name for name in connection.FILES)
        yield from map(bundled.path, bundled.INSTALLED)
        for root in (*(entry.root for entry in self._domains.values()), *self._config.linked_roots):
            path = manifest.find(root)
            yield from [path] if path.name == manifest.FILE_NAME and path.exists() else [path, root]
        for listing in self._listings:
            yield from listing.scanned
            yield from (file.path for file in listing.files.values())

    def _provision(self) -> None:
        listings = [Listing(entry) for entry in self._domains.values() if entry.provision is not False]
        self._listings = listings
        for listing in listings:
            if listing.entry.provision is None and listing.artifacts and listing.name not in self._hidden:
                self._lines.append(undecided_line(listing.name, listing.counts))
        try:
            deferred = self._refresh(
                [each for each in listings if each.entry.provision and not each.entry.virtual]
            )
        except (OSError, Refusal) as error:
            self._lines.append(f"Provisioned artifacts could not be checked: {cause(error)}.")
            return
        if deferred:
            self._lines.append(
                f"{_counted(deferred, 'MCP server change')} deferred, since a hook registers no server - "
                "run `crystalline provision` to apply."
            )

    def _refresh(self, allowed: list[Listing]) -> int:
        """Gives the number of server changes that wait."""
        installs, provisions = Installs(), Provisions()
        if not _upgraded(installs) and not drift.drifted(allowed, installs, provisions):
            all_seen = not any(listing.declares and listing.unknown for listing in self._listings)
            self.repeatable = all_seen and not self._status.runs
            return provisions.deferred
        outcome = Outcome()
        with receipts.locked(_LOCK_SECONDS):
            if _upgraded(installs := Installs()):
                refresh_skills(installs, outcome)
            run = Reconcile(installs, outcome)
            run.run(registers=lambda target: False)
        self._tell(outcome)
        return run.receipt.deferred

    def _tell(self, outcome: Outcome) -> None:
        changed = [action for action in outcome.actions if action.status in WRITES | RETIRES]
        self.refreshed = bool(changed)
        changed = [action for action in changed if action.domain not in self._hidden]
        if artifacts := {(action.domain, action.source) for action in changed}:
            backups = list(dict.fromkeys(action.backup for action in changed if action.backup))
            kept = f" Tell the user that their edits are kept in {_some(backups)}." if backups else ""
            self._lines.append(f"Refreshed {_counted(len(artifacts), 'provisioned artifact')}.{kept}")
        said = [
            str(notice)
            for notice in outcome.notices
            if notice.domain not in self._hidden
            and notice.level != "note"
            and (notice.level != "widens" or (notice.domain, notice.source) in artifacts)
        ]
        if said:
            self._lines.append(f"Tell the user, who sees more with `crystalline provision`: {_some(said)}.")


def undecided_line(domain: str, counts: dict[str, int]) -> str:
    return (
        f"The `{domain}` domain ships artifacts to provision ({describe_counts(counts)}) "
        "but has no decision yet - ask the user, then apply it with the `provision` tool or "
        f"`crystalline provision allow {domain}`."
    )


def _upgraded(installs: Installs) -> bool:
    if installs.damage:
        return True
    current = (__version__, bundled.stamp(), False) if installs.installs else None
    return any(
        (each.version, each.bundle, any(key.startswith("skills/") for key in each.pending)) != current
        for each in installs.installs
    )


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _some(items: list[str]) -> str:
    more = f" and {len(items) - _NAMED} more" if len(items) > _NAMED else ""
    return "; ".join(" ".join(item.split())[:400] for item in items[:_NAMED]) + more
