"""A run's record, from its lease to its outcome. A supervisor calls these, here or through the API."""

import time
from typing import NamedTuple

from django.db import transaction
from django.db.models import Max

from crystalline_web import config, status_file
from crystalline_web.access import epoch
from crystalline_web.access.actions import leases
from crystalline_web.access.actions.change import choice
from crystalline_web.access.caller import Caller, locked
from crystalline_web.access.facts import DomainFacts
from crystalline_web.access.models import Lease
from crystalline_web.engrams.queries import paging
from crystalline_web.errors import Conflict, Refusal
from reflection.runs import due, evidence, redaction
from reflection.runs.models import Outcome, Run, Step
lazy from crystalline_web.github import queries
lazy from crystalline_web.github.actions.share import share_changes

LOG_CHARACTERS = 200_000
MOST_ITEMS = 1000
# How a supervisor may say that its harness ended. With `errors`, the agent finished and reported some.
ENDINGS = ("done", "errors", "stopped_at_cap", "failed")


class Held(NamedTuple):
    """A lease, as its runner names it."""

    domain: str
    loop: str
    token: str


class Begun(NamedTuple):
    run: int
    # With none, the run has ended and its lease is released.
    items: int


class Ended(NamedTuple):
    run: int
    outcome: str
    note: str = ""
    items: int = 0
    cleared: int = 0
    proposal_url: str = ""


def begin(caller: Caller, held: Held, max_items: int, *, force: bool = False) -> Begun:
    """What is due is worked out under the lease, since another runner may just have done it."""
    paging.check_range("max_items", max_items, 1, MOST_ITEMS)
    lease = leases.held_lease(caller, *held)
    domain = due.runnable_domain(caller, held.domain, lease.loop)
    last = due.last_run(domain.id, lease.loop)
    work = due.work(caller, domain, lease.loop, last)
    wanted = work.due + work.left if force else work.due if due.retry_at(last) <= time.time() else []
    given = wanted[:max_items]
    with locked(caller) as caller:
        lease = leases.held_lease(caller, *held)
        if Run.objects.filter(credential=lease.credential).exists():
            raise Conflict("this lease has its run already")
        run = Run.objects.create(
            domain_id=domain.id,
            number=(Run.objects.filter(domain=domain.id).aggregate(last=Max("number"))["last"] or 0) + 1,
            loop=lease.loop,
            credential=lease.credential,
            account=caller.name,
            runner=lease.runner,
            started_at=time.time(),
            readable=[one.id for one in due.as_run(caller, domain).engram_domains],
            given=given,
            aside=sorted({*work.due, *work.left, *work.for_people} - set(given)) if given else [],
            left=work.left,
            failures=last.failures if last else 0,
            postponed=max(0, len(work.due) - len(given)) if given else 0,
        )
        if not given:
            _close(run, Outcome.NOTHING_DUE)
            leases.release_lease(caller, *held)
    announce()
    return Begun(run.number, len(given))


def beat(caller: Caller, held: Held, log: str | None = None) -> int:
    """The supervisor is alive, and this is the log so far. Gives the number of tool calls made."""
    run, lease = _running(caller, held)
    if lease.expires_at - time.time() <= leases.STALE_SECONDS - leases.RENEW_SECONDS:
        leases.renew_lease(caller, *held)
        announce()
    if log is not None:
        Run.objects.filter(pk=run.pk, outcome=Outcome.RUNNING).update(log=_clean(log))
    return Step.objects.filter(run=run).exclude(tool="").count()


def finish(
    caller: Caller, held: Held, ending: str, note: str = "", log: str = "", *, share: bool = True
) -> Ended:
    """Share the engrams that it changed, record how it ended, and release the lease."""
    ending = choice("the ending", ending, ENDINGS)
    run, _ = _running(caller, held)
    leases.renew_lease(caller, *held)
    domain = leases.leasable_domain(caller, held.domain, run.loop)
    run.log, run.note = _clean(log), redaction.text(note)[:500]
    try:
        outcome = _weigh(caller, domain, run, ending)
    except Refusal as refusal:
        outcome, run.note, run.failures = Outcome.FAILED, refusal.message, run.failures + 1
    if share and domain.origin and (problem := _share(caller, domain, run)):
        outcome, run.note = Outcome.FAILED, f"{run.note} {problem}".strip()
        run.failures = max(run.failures, 1)
    with locked(caller) as caller:
        leases.held_lease(caller, *held)
        _close(run, outcome)
        leases.release_lease(caller, *held)
    return Ended(run.number, outcome.value, run.note, len(run.given), run.cleared, run.proposal_url)


def _running(caller: Caller, held: Held) -> tuple[Run, Lease]:
    lease = leases.held_lease(caller, *held)
    if not (run := Run.objects.filter(credential=lease.credential).defer("log", "aside").first()):
        raise Conflict("this lease has no run; begin one first")
    return run, lease


def _clean(log: str) -> str:
    return redaction.text(log[-2 * LOG_CHARACTERS :])[-LOG_CHARACTERS:]


def _weigh(caller: Caller, domain: DomainFacts, run: Run, ending: str) -> Outcome:
    """By the queue as it is now, and not by what the agent says that it did."""
    still = set(due.work(caller, domain, run.loop, None).due)
    untouched = still.intersection(run.given)
    run.cleared = len(run.given) - len(untouched)
    if ending == "failed" or (ending != "done" and not run.cleared):
        run.failures += 1
        return Outcome.STOPPED_AT_CAP if ending == "stopped_at_cap" else Outcome.FAILED
    run.failures = 0
    if ending == "stopped_at_cap":
        return Outcome.STOPPED_AT_CAP
    run.left = sorted(still.intersection(run.left) | untouched)
    return Outcome.STOPPED_AT_CAP if run.postponed else Outcome.DONE


def _share(caller: Caller, domain: DomainFacts, run: Run) -> str:
    """Only the files that it wrote: what people have not shared yet is theirs. Gives what went wrong."""
    if not (wrote := set(Step.objects.filter(run=run, wrote__gt="").values_list("wrote", flat=True))):
        return ""
    agent = due.as_run(caller, domain)
    try:
        (status,) = queries.origin_status(agent, domain.name)["domains"]
        if changed := [one["path"] for one in status["changes"] if one["path"] in wrote]:
            title = f"Update {domain.name} ({run.loop} run {run.number})"
            description = "An unattended agent made these changes. Curators find its evidence under Runs."
            shared = share_changes(agent, domain.name, title=title, description=description, files=changed)
            run.proposal_url = shared.get("url", "")
    except Refusal as refusal:
        return f"Its engram changes are saved, and wait under Changes to be shared: {refusal.message}"
    return ""


def _close(run: Run, outcome: Outcome) -> None:
    run.outcome, run.ended_at, run.digest, run.aside = outcome, time.time(), evidence.seal(run), []
    kept = ("id", "readable")
    run.save(update_fields=[one.name for one in Run._meta.concrete_fields if one.name not in kept])


def _give_up(credential: str, outcome: Outcome, note: str) -> None:
    for run in Run.objects.filter(credential=credential, outcome=Outcome.RUNNING):
        run.note, run.failures = note, run.failures + 1
        _close(run, outcome)


_SILENT = "Its supervisor stopped renewing the lease, or an admin ended it."


def lease_ended(lease: Lease, *, expired: bool) -> None:
    """In the transaction that ends the lease."""
    if expired:
        _give_up(lease.credential, Outcome.EXPIRED, _SILENT)
    else:
        _give_up(lease.credential, Outcome.FAILED, "Its lease was released before it had ended.")
    if lease.account_id is None:
        transaction.on_commit(announce, robust=True)


def expire_abandoned() -> None:
    """End the runs whose lease is stale or gone, though no other runner has come by."""
    live = Lease.objects.filter(expires_at__gt=time.time()).values("credential")
    abandoned = Run.objects.filter(outcome=Outcome.RUNNING).exclude(credential__in=live)
    if abandoned.exists():
        with epoch.held():
            for credential in abandoned.values_list("credential", flat=True):
                _give_up(credential, Outcome.EXPIRED, _SILENT)


def prune() -> None:
    """Each loop's last run stays, since it knows what is not due."""
    old = Run.objects.filter(ended_at__lt=time.time() - config.load().get("runs.keep_days") * 86_400)
    lasts = (due.last_run(*pair) for pair in set(old.values_list("domain", "loop")))
    old.exclude(pk__in=[run.pk for run in lasts if run]).only("id").delete()


def announce() -> None:
    """Tell the session hook of the runs without an account, which limit this machine's other sessions."""
    owner, runs = Caller.owner("job"), []
    for lease in owner.snapshot.leases:
        if lease.account is None and (domain := owner.snapshot.domains.get(lease.domain)):
            readable = tuple(one.name for one in due.as_run(owner, domain).engram_domains)
            runs.append(status_file.Run(lease.domain, lease.loop, lease.expires_at, readable))
    status_file.write(runs=runs)
