"""What is due, and the runs of a domain as one of its curators may read them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from crystalline_web.access.actions import leases
from crystalline_web.access.actions.change import choice
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts, PageRight
from crystalline_web.engrams.queries import paging
from crystalline_web.errors import Forbidden, NotFound, Refusal
from reflection import folder
from reflection.format.content import Trace
from reflection.judge import Judge
from reflection.runs import due, harness_output
from reflection.runs.evidence import Origin
from reflection.runs.models import Outcome, Run, Step

Answer = dict[str, Any]


def status(caller: Caller, name: str, loop: str) -> Answer:
    """For a runner. The counts are of what the run would see."""
    loop = choice("the loop", loop, leases.LOOPS)
    domain = due.runnable_domain(caller, name, loop)
    last = due.last_run(domain.id, loop)
    work = due.work(caller, domain, loop, last)
    live = (one for one in caller.snapshot.leases if one.expires_at > caller.now)
    held = any((one.domain, one.loop) == (name, loop) for one in live)
    wait = max(0, math.ceil(due.retry_at(last) - caller.now))
    return {
        "domain": name,
        "loop": loop,
        "state": "running" if held else "nothing_due" if not work.due else "backing_off" if wait else "due",
        "due": len(work.due),
        "left": len(work.left),
        "for_people": len(work.for_people),
        "retry_in_secs": wait,
        "last_outcome": last.outcome if last else None,
    }


def runnable(caller: Caller, loop: str) -> list[str]:
    """The domains on which the caller could run this loop here, of those that it sees at this moment."""

    def can(name: str) -> bool:
        try:
            return bool(due.runnable_domain(caller, name, loop))
        except Refusal:
            return False

    return [domain.name for domain in caller.page_domains if can(domain.name)]


def may_follow(caller: Caller, domain: DomainFacts) -> bool:
    return not caller.unattended and caller.page_right(domain) == PageRight.CURATE


def _followed(caller: Caller, name: str) -> DomainFacts:
    if not may_follow(caller, domain := caller.page_domain(name)):
        raise Forbidden(f"the runs of {name} are for its curators to read, with a person behind the session")
    return domain


def listed(caller: Caller, name: str, page: int = 1, limit: int = 25) -> Answer:
    """Newest first."""
    runs = Run.objects.filter(domain=_followed(caller, name).id).defer("log", "aside", "left").order_by("-id")
    start = paging.offset(page, limit)
    shown = [_summary(caller, run) for run in runs[start : start + limit]]
    return paging.paged(runs.count(), page, limit, len(shown)) | {"runs": shown}


def _summary(caller: Caller, run: Run) -> Answer:
    """Nothing in it comes from the agent."""
    leased = any(
        one.credential == run.credential and one.expires_at > caller.now for one in caller.snapshot.leases
    )
    abandoned = run.outcome == Outcome.RUNNING and not leased and run.started_at < caller.now
    return {
        "id": run.number,
        "loop": run.loop,
        "account": run.account,
        "runner": run.runner,
        "outcome": Outcome.EXPIRED.value if abandoned else run.outcome,
        "note": run.note,
        "started_at": run.started_at,
        "ended_at": run.ended_at,
        "items": len(run.given),
        "cleared": run.cleared,
        "postponed": run.postponed,
        "proposal_url": run.proposal_url or None,
    }


class _Reader:
    """Judges evidence by the access of this moment."""

    def __init__(self, caller: Caller) -> None:
        self.caller, self._domains = caller, caller.snapshot.domains_by_id
        self._judges: dict[int, Judge] = {}

    def opens(self, ids: Iterable[int]) -> bool:
        """What is left of a domain that is gone is for admins."""
        found = map(self._domains.get, ids)
        return all(self.caller.right(domain) if domain else self.caller.is_admin for domain in found)

    def reads_pages(self, domain_id: int) -> bool:
        if (domain := self._domains.get(domain_id)) is None:
            return self.caller.is_admin
        return bool(self.caller.page_right(domain)) and folder.is_served(domain)

    def shows(self, domain_id: int, page: int, stored: Any) -> bool:
        if (domain := self._domains.get(domain_id)) is None:
            return self.caller.is_admin
        judge = self._judges.setdefault(domain_id, Judge(self.caller.snapshot, domain))
        return judge.shows(self.caller, page, Trace.load(stored))

    def may_read(self, origin: Origin) -> bool:
        return (
            self.opens(origin.engrams)
            and all(map(self.reads_pages, origin.pages))
            and all(self.shows(*one) for one in origin.traces)
        )


def read(caller: Caller, name: str, number: int) -> Answer:
    """An agent can repeat whatever it has read. So with one call, every later call and the log are withheld.

    A change to a page goes by that page's own texts, as its history does.
    """
    domain, reader = _followed(caller, name), _Reader(caller)
    if not (run := Run.objects.filter(domain=domain.id, number=number).first()):
        raise NotFound(f"{name} has no run {number}")
    steps, whole = [], True
    for step in Step.objects.filter(run=run).order_by("id"):
        if step.tool and (whole := whole and reader.may_read(Origin(**step.origin))):
            steps.append(_call(step))
        elif not step.tool and reader.reads_pages(domain.id):
            steps += _change(reader, domain, step)
    # Its instructions told it of every domain that it could read.
    log_shown = whole and reader.opens(run.readable)
    return _summary(caller, run) | {
        "domain": name,
        "readable": [one.name for one in caller.engram_domains if one.id in run.readable],
        "steps": steps,
        "steps_withheld": not whole,
        "log": run.log if log_shown else None,
        "report": harness_output.report(run.log) if log_shown else None,
        "digest": run.digest if log_shown and run.digest else None,
    }


def _call(step: Step) -> Answer:
    facts = {"tool": step.tool, "outcome": step.outcome, "wrote": step.wrote or None, "digest": step.digest}
    return {"kind": "call", "at": step.at} | facts | dict(step.content)


def _change(reader: _Reader, domain: DomainFacts, step: Step) -> Sequence[Answer]:
    content = step.content
    shown = [
        {"heading": now["heading"] or was["heading"], "before": was["text"], "after": now["text"]}
        for was, now in content["sections"]
        if all(reader.shows(domain.id, content["page"], side["trace"]) for side in (was, now))
    ]
    if not shown and not content["from"]:
        return []
    digest = step.digest if len(shown) == len(content["sections"]) else None
    facts = {"path": content["path"], "from": content["from"] or None, "what": content["what"]}
    return [{"kind": "page", "at": step.at, **facts, "sections": shown, "digest": digest}]
