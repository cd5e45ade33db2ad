"""Consent, and the reconcile that follows it. The command and the tool both come here."""

from collections.abc import Mapping
from contextlib import nullcontext

from crystalline_web import config
from crystalline_web.config import DomainEntry
from crystalline_web.errors import Invalid, NotFound
from provisioning import install, receipts
from provisioning.outcome import Outcome
from provisioning.receipts import Installs
from provisioning.reconcile import Reconcile
from provisioning.sources import Listing


def apply(
    *, dry_run: bool = False, diff: bool = False, decisions: Mapping[str, bool] | None = None
) -> Outcome:
    outcome = Outcome(dry_run=dry_run, diff=diff)
    with nullcontext() if outcome.dry_run else receipts.locked():
        installs = Installs()
        if installs.installs or installs.damage:
            install.refresh_skills(installs, outcome)
        Reconcile(installs, outcome, decisions).run()
    if not installs.targets():
        outcome.notice("no harness is onboarded on this machine; run `crystalline install HARNESS`")
    return outcome


def decide(name: str, allow: bool, *, dry_run: bool = False, diff: bool = False) -> Outcome:
    entry = domain(name)
    if entry.virtual and allow:
        raise Invalid(f"{name} is a virtual domain, which has no folder to ship from")
    if dry_run or diff:
        return apply(dry_run=True, diff=diff, decisions={name: allow})
    with config.editing() as tree:
        _record(config.branch(tree, "domains", _key(tree, name)), entry, allow)
    outcome = apply()
    if allow and not Listing(entry).declares:
        outcome.notice(
            "its manifest has no Provisioning section; the yes holds for what it ships later", domain=name
        )
    return outcome


def require_something_to_decide(name: str) -> None:
    """An agent cannot ask for a yes to what nobody has seen. A yes can always be taken back."""
    entry = domain(name)
    if not entry.provision and not Listing(entry).declares:
        raise Invalid(f"there is nothing to allow or deny: {name} declares no Provisioning section")


def domain(name: str) -> DomainEntry:
    if not (entry := config.load().domains.get(name)):
        raise NotFound(f"there is no domain named {name!r}")
    return entry


def _key(tree: dict[str, dict[str, object]], name: str) -> str:
    """A domain named `2027` is a number to the YAML editor."""
    return next((key for key in tree.get("domains") or {} if str(key) == name), name)


def _record(stored: dict[str, object], entry: DomainEntry, allow: bool) -> None:
    if not stored:
        # Only a variable names this domain, and config.yaml must stay readable without that variable.
        stored["path"] = str(entry.root)
    stored["provision"] = allow
