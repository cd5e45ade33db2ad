"""Which items a run is wanted for, and when the next may start."""

from dataclasses import replace
from typing import NamedTuple

from crystalline_web import config, manifest
from crystalline_web.access.actions import leases
from crystalline_web.access.caller import Caller, Session
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams.evolve import queries as evolve
from crystalline_web.errors import Conflict
from reflection import folder
from reflection.queries import review
from reflection.queue.items import FOR_PEOPLE
from reflection.runs.models import Outcome, Run

FIRST_WAIT_SECONDS = 300
LONGEST_WAIT_SECONDS = 6 * 3600


class Work(NamedTuple):
    """Fingerprints, in the queue's order."""

    due: list[str]
    # Left by an earlier run, and unchanged since.
    left: list[str]
    for_people: list[str]


def home_elsewhere(domain: DomainFacts, loop: str) -> str:
    """A team domain is pulled by many machines, and one of them runs each loop."""
    if loop == "reflect":
        return folder.home_elsewhere(domain)
    home = manifest.load(domain.root).evolve_home.rstrip("/") if domain.origin else ""
    return "" if home.lower() == (config.load().get("service.public_url") or "").lower() else home


def runnable_domain(caller: Caller, name: str, loop: str) -> DomainFacts:
    domain = leases.leasable_domain(caller, name, loop)
    if loop == "reflect":
        return folder.require_served(domain)
    if home := home_elsewhere(domain, loop):
        raise Conflict(f"the evolve loop of {name} runs at {home}; connect to that server", home=home)
    return domain


def as_run(caller: Caller, domain: DomainFacts) -> Caller:
    """The caller's agent on that domain. What it cannot see is not due."""
    return replace(caller, session=Session("run", unattended=True, domain=domain.name))


def last_run(domain_id: int, loop: str) -> Run | None:
    """The last that started an agent and has ended."""
    runs = Run.objects.filter(domain=domain_id, loop=loop).defer("log", "aside").order_by("-id")
    return runs.exclude(outcome__in=[Outcome.RUNNING, Outcome.NOTHING_DUE]).first()


def work(caller: Caller, domain: DomainFacts, loop: str, last: Run | None) -> Work:
    agent = as_run(caller, domain)
    if loop == "reflect":
        items = review.open_items(agent, review.curated(agent, [domain.name]))
        found = {item.fingerprint: item.what in FOR_PEOPLE for item in items}
    else:
        found = {one.fingerprint: False for one in evolve.findings(agent, [agent.domain(domain.name)])}
    left, result = set(last.left if last else ()), Work([], [], [])
    for fingerprint, for_people in found.items():
        (result.for_people if for_people else result.left if fingerprint in left else result.due).append(
            fingerprint
        )
    return result


def retry_at(last: Run | None) -> float:
    """The wait doubles with each failure. A run that expired has been waited for once already."""
    if last is None or last.failures <= (last.outcome == Outcome.EXPIRED):
        return 0
    wait = FIRST_WAIT_SECONDS << min(last.failures - 1, 10)
    return (last.ended_at or 0) + min(wait, LONGEST_WAIT_SECONDS)
