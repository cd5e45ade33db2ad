"""Leases: one runner per domain and loop, whose agents are unattended for as long as it lives."""

import secrets
import time
from dataclasses import replace
from typing import NamedTuple

from crystalline_web import files
from crystalline_web.access import epoch, signals
from crystalline_web.access.actions.change import audit, choice
from crystalline_web.access.caller import Caller, locked
from crystalline_web.access.facts import DomainFacts, PageRight
from crystalline_web.access.models import Lease
from crystalline_web.errors import Conflict, Forbidden

LOOPS = ("reflect", "evolve")
RENEW_SECONDS = 60
STALE_SECONDS = 300


class Taken(NamedTuple):
    id: int
    # Renews and releases the lease; for the runner.
    token: str
    # Signs in as the holder, unattended on this domain, until the lease ends; for the agent.
    credential: str


def runner(caller: Caller) -> Caller:
    """The caller as the supervisor of runs, which the limit of its own leases does not bind."""
    session = caller.session
    if not caller.identified or (
        session and (session.unattended or session.domain or session.claimed_domain)
    ):
        raise Forbidden("only an account, outside a run, can hold a lease")
    return replace(caller, session=None)


def leasable_domain(caller: Caller, name: str, loop: str) -> DomainFacts:
    if choice("the loop", loop, LOOPS) == "reflect":
        return runner(caller).writable_page_domain(name, PageRight.CURATE)
    return runner(caller).writable_domain(name)


def take_lease(caller: Caller, name: str, loop: str, runner_name: str = "") -> Taken:
    token, credential = (f"{prefix}_{secrets.token_urlsafe(32)}" for prefix in ("cml", "cmt"))
    with locked(caller) as caller:
        domain, loop = leasable_domain(caller, name, loop), loop.strip().lower()
        if former := Lease.objects.filter(domain=domain.id, loop=loop).first():
            if former.expires_at > time.time():
                raise Conflict(f"another runner holds the {loop} lease of {name}; try again when it is done")
            _end(former, expired=True)
        lease = Lease.objects.create(
            domain_id=domain.id,
            loop=loop,
            account_id=caller.reader or None,
            runner=runner_name[:120],
            digest=_digest(token),
            credential=_digest(credential),
            expires_at=time.time() + STALE_SECONDS,
        )
        epoch.tick()
        audit(caller, "lease.take", name, loop)
    return Taken(lease.pk, token, credential)


def held_lease(caller: Caller, name: str, loop: str, token: str) -> Lease:
    domain = leasable_domain(caller, name, loop)
    leases = Lease.objects.filter(domain=domain.id, loop=loop.strip().lower(), digest=_digest(token))
    lease = leases.filter(expires_at__gt=time.time()).first()
    if lease is None or (lease.account_id or 0) != caller.reader:
        raise Conflict(f"the {loop} lease of {name} is no longer yours; stop the run")
    return lease


def renew_lease(caller: Caller, name: str, loop: str, token: str) -> None:
    with locked(caller) as caller:
        lease = held_lease(caller, name, loop, token)
        Lease.objects.filter(pk=lease.pk).update(expires_at=time.time() + STALE_SECONDS)
        epoch.tick()


def release_lease(caller: Caller, name: str, loop: str, token: str) -> None:
    with locked(caller) as caller:
        _end(held_lease(caller, name, loop, token), expired=False)


def break_lease(caller: Caller, lease_id: int) -> None:
    """An admin ends another's lease. The run's credential dies with it."""
    with locked(caller) as caller:
        caller.require_admin()
        if lease := Lease.objects.filter(pk=lease_id).first():
            audit(caller, "lease.break", lease.domain.name, lease.loop)
            _end(lease, expired=True)


def _end(lease: Lease, *, expired: bool) -> None:
    signals.lease_ended.send(Lease, lease=lease, expired=expired)
    lease.delete()
    epoch.tick()


def _digest(secret: str) -> str:
    return files.sha256(secret.encode(errors="replace"))
