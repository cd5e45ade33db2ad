"""Onboarding a harness: our MCP server, the session-start hook and the bundled skills."""

import os
import shlex
import sys
import sysconfig
from collections.abc import Collection

from crystalline_web import __version__
from crystalline_web.errors import Invalid, Refusal
from provisioning import bundled, file_sync, hook_entry, projection, receipts
from provisioning.artifacts import Artifact, Content
from provisioning.dialects.prompt import Remarks
from provisioning.harnesses.target import Target
from provisioning.outcome import Action, Outcome, cause
from provisioning.receipts import BUNDLED, Install, Installs
from provisioning.reconcile import Reconcile
from provisioning.server_sync import ServerSync


def install(target: Target, skip: Collection[str] = ()) -> Outcome:
    """A skipped part that an earlier install brought stays. The allowed domains' artifacts come along."""
    outcome = Outcome()
    with receipts.locked():
        receipt = Installs()
        record = next((each for each in receipt.installs if each.target == target), None)
        if not record:
            receipt.installs.append(record := Install(target))
        record.leaving = False
        record.parts = {part: had or part not in skip for part, had in record.parts.items()}
        receipt.save()
        if "mcp" not in skip:
            _sync_server(record, receipt, outcome)
        if "hooks" not in skip:
            _sync_hook(record, outcome)
        refresh_skills(receipt, outcome)
        Reconcile(receipt, outcome).run(registers=lambda each: each == target.for_user)
    if "hooks" not in skip and target.harness.after_install:
        outcome.notice(target.harness.after_install)
    return outcome


def uninstall(target: Target, *, force: bool = False) -> Outcome:
    """`force` also takes out a server and skills under our names that the receipt does not list."""
    outcome = Outcome()
    with receipts.locked():
        receipt = Installs()
        record = _installed(receipt, target)
        # Nobody can run `uninstall --project` in a folder that is gone.
        gone = [each for each in receipt.installs if target == Target.here(each.target.id) and _is_gone(each)]
        if not record and not force and not gone:
            outcome.notice(
                f"{target.id} is not on the install receipt; --force takes out whatever has our names"
            )
            return outcome
        if not record:
            receipt.installs.append(record := Install(target))
        for each in gone:
            outcome.notice(
                f"{each.target.project} is gone, and its install is forgotten; "
                "should it come back, run `uninstall --project --force` there"
            )
        for each in (record, *gone):
            each.leaving = True
        if force:
            _claim_everything(record)
        receipt.save()
        _sync_server(record, receipt, outcome)
        if record.parts["hooks"] or force:
            _sync_hook(record, outcome)
        unhooked = not outcome.failed
        refresh_skills(receipt, outcome)
        own = {each.target.for_user for each in (record, *gone)}
        (reconcile := Reconcile(receipt, outcome)).run(registers=own.__contains__)
        # What fails in another harness does not hold this one up.
        left = any(each.target in own and each not in reconcile.active for each in reconcile.receipt.holders)
        if not outcome.failed or (unhooked and record.empty and not left):
            receipt.installs = [each for each in receipt.installs if each not in (record, *gone)]
            receipt.save()
    outcome.harnesses = [record.label]
    return outcome


def _is_gone(record: Install) -> bool:
    return record.target.project is not None and not os.path.isdir(record.target.project)


def _installed(receipt: Installs, target: Target) -> Install | None:
    """The variable that moved a harness's folder need not be set again, unless there are several folders."""
    alike = [each for each in receipt.installs if each.target._replace(moved_to=target.moved_to) == target]
    exact = [each for each in alike if each.target == target]
    if not exact and len(alike) > 1:
        roots = ", ".join(str(each.target.root) for each in alike)
        raise Invalid(f"{target.id} is installed in {roots}; set {target.harness.variable} to say which")
    return next(iter(exact or (alike if not target.moved_to else [])), None)


def _claim_everything(record: Install) -> None:
    for artifact in _skills():
        for key, (claimed, _) in projection.parcel(record, artifact, artifact.contents).files.items():
            record.files.setdefault(key, claimed)
    record.mcps.setdefault(bundled.SERVER, _registration(record.target).record)


def _skills() -> list[Artifact]:
    return [
        Artifact(
            BUNDLED, f"skills/{name}", name, {f"skills/{name}/SKILL.md": Content(bundled.load(name).data)}
        )
        for name in bundled.INSTALLED
    ]


def refresh_skills(receipt: Installs, outcome: Outcome) -> None:
    """Bring every installation's bundled skills to this release. The caller holds the lock."""
    stamp, skills = bundled.stamp(), _skills()
    present = [each for each in receipt.installs if not _is_gone(each)]
    parcels = [
        projection.parcel(record, skill, skill.contents)
        for record in present
        if record.parts["skills"] and not record.leaving
        for skill in skills
    ]
    file_sync.sync(present, parcels, lambda holder, record: False, receipt.save, outcome)
    if outcome.dry_run:
        return
    if not outcome.failed:
        for record in receipt.installs:
            record.version, record.bundle = __version__, stamp
    receipt.save()


def _our_command(target: Target, *arguments: str) -> list[str]:
    """A full path, since a harness is seldom started with our PATH. But a project's files are shared."""
    if target.project:
        return ["crystalline", *arguments]
    script = os.path.join(sysconfig.get_path("scripts"), "crystalline")
    program = [script] if os.access(script, os.X_OK) else [sys.executable, "-P", "-m", "crystalline_web"]
    named = os.environ.get("CRYSTALLINE_CONFIG")
    return [
        *program,
        *arguments,
        *(["--config", os.path.abspath(os.path.expanduser(named))] if named else []),
    ]


def hook_command(target: Target) -> str:
    return shlex.join(_our_command(target, "prompt", "system", "--format", target.id))


def _registration(target: Target) -> projection.Registration:
    command, *arguments = _our_command(target, "mcp")
    # Some harnesses start a server with hardly any of their environment.
    folders = {
        name: os.environ[name] for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME") if os.environ.get(name)
    }
    server = {"command": command, "args": arguments, "env": {} if target.project else folders}
    artifact = Artifact(BUNDLED, f"mcps/{bundled.SERVER}", bundled.SERVER, {}, server=server)
    return projection.registration(artifact, target.harness, Remarks())


def _sync_server(record: Install, receipt: Installs, outcome: Outcome) -> None:
    wanted = {} if record.leaving else {bundled.SERVER: _registration(record.target)}
    ServerSync(record, wanted, receipt.save, outcome).run(lambda held: False, adopt=True)


def _sync_hook(record: Install, outcome: Outcome) -> None:
    target = record.target
    try:
        status = hook_entry.remove(target) if record.leaving else hook_entry.put(target, hook_command(target))
    except (OSError, Refusal) as error:
        text = cause(error) if isinstance(error, Refusal) else f"{target.hook_file}: {cause(error)}"
        outcome.notice(f"{text}; the file is left as it is", "failure")
        status = "hook_failed"
    if status:
        outcome.actions.append(Action(record.label, "hook", status, path=str(target.hook_file)))
