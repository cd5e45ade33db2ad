"""The doctor's view of harnesses and provisioning. It reports, and never reconciles, even with `--fix`."""

import os
import shlex
import shutil
from collections.abc import Iterator

from crystalline_web import config
from crystalline_web.doctor import Finding, Scope
from crystalline_web.errors import Refusal
from provisioning import bundled, hook_entry, install, report, wording
from provisioning.outcome import Outcome, cause
from provisioning.receipts import Install, Installs
from provisioning.server_list import ServerList


def harnesses(_scope: Scope) -> Iterator[Finding]:
    receipt = Installs()
    if receipt.damage:
        yield Finding("warning", receipt.damage)
    elif not receipt.installs:
        yield Finding("info", "none is onboarded; add one with `crystalline install HARNESS`")
    skills = Outcome(dry_run=True)
    install.refresh_skills(receipt, skills)
    stale = [action for action in skills.actions if action.status != "foreign_kept"]
    for record in receipt.installs:
        name = f"{record.label} in {record.target.root}"
        faults = list(_faults(record))
        folder = os.path.realpath(record.target.folder("skills"))
        if any(action.harness == record.label and action.path.startswith(f"{folder}/") for action in stale):
            faults.append("its bundled skills are missing or not this release's")
        verb = "uninstall" if record.leaving else "install"
        again = f"crystalline {verb} {record.label}" + " --project" * bool(record.target.project)
        parts = (
            ", ".join(part for part, present in record.parts.items() if present)
            or "nothing of Crystalline's own"
        )
        yield (
            Finding("warning", f"{name}: {'; '.join(faults)}; run `{again}`")
            if faults
            else Finding("ok", f"{name}: {parts}")
        )


def _faults(record: Install) -> Iterator[str]:
    if record.leaving:
        yield "an uninstall did not finish"
        return
    try:
        if record.parts["mcp"] and bundled.SERVER not in ServerList(record.target).entries:
            yield f"{record.target.servers_file} does not list the MCP server"
        if record.parts["hooks"] and not (commands := hook_entry.commands(record.target)):
            yield f"{record.target.hook_file} does not hold the session hook"
        elif record.parts["hooks"] and not shutil.which(shlex.split(commands[0])[0]):
            yield f"the hook `{commands[0]}` names a program that is not there"
    except (OSError, ValueError, Refusal) as error:
        yield cause(error)


def artifacts(scope: Scope) -> Iterator[Finding]:
    status = report.status(scope.domain)
    entries = config.load().domains
    rows = [row for row in status["domains"] if row["declares"] or entries[row["domain"]].provision]
    if not rows and not any(row["installed_files"] or row["installed_mcps"] for row in status["harnesses"]):
        return
    for row in rows:
        waits = row["decision"] == "undecided"
        hint = f"; decide with `crystalline provision allow|deny {row['domain']}`" * waits
        yield Finding("info" if waits else "ok", f"{wording.domain_line(row)}: {row['decision']}{hint}")
    for row in status["harnesses"]:
        behind = any(row[state] for state in ("drift", "orphaned", "missing"))
        hint = "; run `crystalline provision`" * behind
        yield Finding("warning" if behind or row["deferred_mcps"] else "ok", wording.harness_line(row) + hint)
    yield from (Finding("warning", notice) for notice in status["notices"])
