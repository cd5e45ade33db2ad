"""Leases, for a runner on another machine."""

from ninja import Body, Schema

from crystalline_web.access.actions import leases
from crystalline_web.api.base import Request, router

PATH = "/domains/{domain}/leases/{loop}"


class Runner(Schema):
    runner: str = ""


class Held(Schema):
    token: str


class Taken(Held):
    # For the run's agent: it signs in as the holder, unattended on this domain, until the lease ends.
    credential: str
    renew_secs: int


@router.post(PATH, response=Taken)
def take(request: Request, domain: str, loop: str, body: Body[Runner] = Runner()) -> Taken:  # noqa: B008
    """Take the lease of `reflect` or `evolve`. While it lives, the account's agents are unattended."""
    taken = leases.take_lease(request.caller, domain, loop, body.runner)
    return Taken(token=taken.token, credential=taken.credential, renew_secs=leases.RENEW_SECONDS)


@router.put(PATH)
def renew(request: Request, domain: str, loop: str, body: Held) -> dict[str, int]:
    """Keep the lease for another five minutes."""
    leases.renew_lease(request.caller, domain, loop, body.token)
    return {"renew_secs": leases.RENEW_SECONDS}


@router.delete(PATH)
def release(request: Request, domain: str, loop: str, body: Held) -> dict[str, bool]:
    leases.release_lease(request.caller, domain, loop, body.token)
    return {"released": True}
