"""For a supervisor on another machine, beside its lease; and the evidence, for curators."""

from ninja import Schema

from crystalline_web.access.actions import leases
from crystalline_web.access.actions.change import choice
from crystalline_web.api.base import Answer, Request, router
from crystalline_web.api.leases import PATH as LEASE
from reflection.runs import actions, queries
from reflection.runs.actions import Held


class Beginning(Schema):
    token: str
    max_items: int = 20
    force: bool = False


class Beat(Schema):
    token: str
    log: str | None = None


class Finishing(Schema):
    token: str
    ending: str
    note: str = ""
    log: str = ""
    share: bool = True


@router.get("/runnable/{loop}")
def runnable(request: Request, loop: str) -> Answer:
    """The domains on which the account may run `reflect` or `evolve`."""
    return {"domains": queries.runnable(request.caller, choice("the loop", loop, leases.LOOPS))}


@router.get(LEASE)
def status(request: Request, domain: str, loop: str) -> Answer:
    """Whether a run is due: `state` is due, nothing_due, backing_off or running."""
    return queries.status(request.caller, domain, loop)


@router.post(f"{LEASE}/run")
def begin(request: Request, domain: str, loop: str, body: Beginning) -> Answer:
    """Begin the lease's run. With no `items` it has ended already, and the lease is released."""
    held = Held(domain, loop, body.token)
    return actions.begin(request.caller, held, body.max_items, force=body.force)._asdict()


@router.put(f"{LEASE}/run")
def beat(request: Request, domain: str, loop: str, body: Beat) -> Answer:
    """Keep the lease, and send the whole log so far."""
    return {"calls": actions.beat(request.caller, Held(domain, loop, body.token), body.log)}


@router.post(f"{LEASE}/finish")
def finish(request: Request, domain: str, loop: str, body: Finishing) -> Answer:
    """Share, record and release. `ending` is done, errors, stopped_at_cap or failed."""
    held = Held(domain, loop, body.token)
    return actions.finish(request.caller, held, body.ending, body.note, body.log, share=body.share)._asdict()


@router.get("/domains/{domain}/runs")
def listed(request: Request, domain: str, page: int = 1, limit: int = 25) -> Answer:
    return queries.listed(request.caller, domain, page, limit)


@router.get("/domains/{domain}/runs/{int:number}")
def read(request: Request, domain: str, number: int) -> Answer:
    """A run's evidence, without what the caller may not read today."""
    return queries.read(request.caller, domain, number)
