"""Every domain's decision and every harness's state. Nothing here changes anything."""

import json
from collections.abc import Collection, Iterator
from typing import Any

from crystalline_web import config
from provisioning.artifacts import Artifact, Shipment
from provisioning.dialects import commands, servers
from provisioning.outcome import Outcome
from provisioning.receipts import Installs
from provisioning.reconcile import Reconcile
from provisioning.sources import Listing

DECISIONS = {True: "allowed", None: "undecided", False: "denied"}
STATES = ("installed_files", "installed_mcps", "drift", "edited", "orphaned", "missing")
# Fields by which a skill, command or agent runs something, or is spared the harness's question.
_POWERS = (
    *("hooks", "mcpServers", "mcp_servers", "mcp-servers", "notify"),
    *("allowed-tools", "permissionMode", "approvalMode", "approval_policy", "sandbox_mode"),
)
_SCRIPTS = (".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".ps1", ".bat", ".exe")


def status(only: str | None = None) -> dict[str, Any]:
    """For whoever decides: every domain, or `only` one."""
    listings = _listings([only] if only else None)
    outcome = Outcome(dry_run=True)
    Reconcile(Installs(), outcome).run(registers=lambda target: False)
    # A preview reads the artifacts, and leaves what is wrong with them among its listing's notices.
    domains = [_domain(listing, with_preview=True) for listing in listings]
    said = [*outcome.notices, *(notice for each in listings if each.declares for notice in each.notices)]
    return {
        "domains": domains,
        "harnesses": [_harness(label, outcome, only) for label in outcome.harnesses],
        "pending": pending(listings),
        "notices": [
            str(notice)
            for notice in dict.fromkeys(said)
            if notice.level != "note" and (not only or notice.domain in ("", only))
        ],
    }


def decisions(visible: Collection[str]) -> dict[str, Any]:
    """For anyone else. No harness is listed: what one holds of a domain depends on every other domain."""
    listings = _listings(visible)
    rows = [_domain(listing, with_preview=False) for listing in listings]
    return {"domains": rows, "harnesses": [], "pending": pending(listings)}


def _listings(names: Collection[str] | None) -> list[Listing]:
    entries = config.load().domains
    return [Listing(entries[name]) for name in sorted(entries) if names is None or name in names]


def pending(listings: list[Listing] | None = None) -> list[dict[str, Any]]:
    """The domains that ship something and wait for a decision."""
    if listings is None:
        listings = _listings(None)
    waiting = [listing for listing in listings if listing.entry.provision is None and listing.artifacts]
    return [{"domain": listing.name, "counts": listing.counts} for listing in waiting]


def _domain(listing: Listing, with_preview: bool) -> dict[str, Any]:
    row = {
        "domain": listing.name,
        "decision": DECISIONS[listing.entry.provision],
        "declares": listing.declares,
        "virtual": listing.entry.virtual,
        "counts": listing.counts,
    }
    if with_preview and listing.artifacts and not listing.entry.provision:
        row["preview"] = preview(listing)
    return row


def _harness(label: str, outcome: Outcome, only: str | None) -> dict[str, Any]:
    row: dict[str, Any] = dict.fromkeys((*STATES, "deferred_mcps"), 0)
    counts = outcome.counts.copy()
    counts.update(
        (a.harness, a.domain, "deferred_mcps") for a in outcome.actions if a.status == "mcp_deferred"
    )
    for (harness, domain, state), count in counts.items():
        if harness == label and (not only or domain == only):
            row[state] += count
    return {"harness": label, **row}


def preview(listing: Listing) -> list[dict[str, Any]]:
    """What a yes would install, with everything in it that can run."""
    return [
        {"source": each.source, "name": each.name, "files": len(each.contents), "runs": list(_runs(each))}
        for each in Shipment(listing).artifacts
    ]


def _runs(artifact: Artifact) -> Iterator[str]:
    if artifact.server:
        yield f"MCP server {artifact.name}: {servers.command_line(artifact.server)}"
    for key, content in artifact.contents.items():
        script = content.data.startswith(b"#!") or key.lower().endswith(_SCRIPTS)
        if artifact.kind == "skills" and (content.executable or script):
            yield f"{'executable' if content.executable else 'script'}: {key}"
    if prompt := artifact.prompt:
        yield from (f"shell: {line}" for line in commands.shell_lines(prompt))
        for key in _POWERS:
            if prompt.fields.get(key):
                yield f"{key}: {json.dumps(prompt.fields[key], ensure_ascii=False, default=str)}"
