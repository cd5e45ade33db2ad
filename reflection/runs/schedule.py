"""Runs that start by themselves, as the account that an admin named."""

import logging

from crystalline_web import config
from crystalline_web.access.actions.leases import LOOPS
from crystalline_web.access.caller import Caller
from crystalline_web.errors import Refusal
from crystalline_web.jobs.actions import ensure
from crystalline_web.jobs.models import Job
from reflection.runs import due, queries
lazy from crystalline_web.serve.background import stopping
lazy from reflection.runs import homes, supervisor

RUN = "runs.run"

log = logging.getLogger(__name__)


def scheduled() -> list[tuple[str, str]]:
    """Each loop with each domain that the settings name for it."""
    return [(loop, name) for loop in LOOPS for name in config.load().get(f"runs.{loop}")]


def acts_as(loop: str, name: str) -> str:
    """The account's name, if that loop is scheduled."""
    return str(config.load().get("runs.account") or "") if (loop, name) in scheduled() else ""


def account() -> Caller | None:
    """Never the machine owner, whose other sessions would all be limited while a run goes."""
    name = config.load().get("runs.account")
    return Caller.named(name, "job") if name else None


def start_due() -> None:
    """A run fills a worker for minutes, so only a few go at once. The longest without one comes first."""
    if not scheduled() or not (caller := account()):
        return
    pending = set(Job.objects.filter(name=RUN).values_list("key", flat=True))

    def last_start(pair: tuple[str, str]) -> float:
        domain = caller.snapshot.domains.get(pair[1])
        return last.started_at if domain and (last := due.last_run(domain.id, pair[0])) else 0

    for loop, name in sorted(scheduled(), key=last_start):
        if len(pending) >= config.load().get("runs.at_once"):
            return
        try:
            if (key := f"{loop} {name}") not in pending and queries.status(caller, name, loop)[
                "state"
            ] == "due":
                ensure(RUN, key)
                pending.add(key)
        except Refusal as refusal:
            log.warning("the %s run on %s cannot start: %s", loop, name, refusal.message)


def carry_out(key: str) -> None:
    loop, _, name = key.partition(" ")
    try:
        if (loop, name) in scheduled() and (caller := account()):
            options = supervisor.Options(runner="schedule")
            supervisor.run(homes.Here(caller), name, loop, options, stopping.is_set)
    except Refusal as refusal:
        log.warning("the %s run on %s cannot start: %s", loop, name, refusal.message)
