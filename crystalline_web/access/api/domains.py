"""Domains, and who reads them."""

from ninja import Schema
from pydantic import model_validator

from crystalline_web.access.actions import domains as actions
from crystalline_web.access.actions import grants
from crystalline_web.access.api.changes import carry_out
from crystalline_web.access.queries import domains as queries
from crystalline_web.api.base import Answer, Request, Strict, router
from crystalline_web.mcp import calls


class NewDomain(Strict):
    name: str
    virtual: bool = False
    private: bool = False
    repo: str | None = None
    path: str | None = None
    branch: str | None = None


class Visibility(Schema):
    """Either `visibility` (private, or shared) or `private`."""

    visibility: str | None = None
    private: bool | None = None
    owner: str | None = None

    @model_validator(mode="after")
    def _one_of_them(self) -> Visibility:
        if (self.visibility is None) == (self.private is None):
            raise ValueError("give either visibility or private")
        return self


class Owner(Schema):
    owner: str


class Level(Schema):
    level: str


class Membership(Level):
    reflection: str | None = None


@router.get("/domains")
def list_domains(request: Request) -> Answer:
    """The domains whose engrams the caller reads."""
    return {"domains": queries.listed(request.caller)}


@router.post("/domains")
def add_domain(request: Request, body: NewDomain) -> Answer:
    """Register a domain: a new folder under `domains_root`, a virtual one, or one from GitHub."""
    return dict(
        calls.result(request.caller, "add_domain", domain=body.name, **body.model_dump(exclude={"name"}))
    )


@router.get("/domains/{domain}")
def read_domain(request: Request, domain: str) -> Answer:
    return queries.described(request.caller, request.caller.domain(domain))


@router.delete("/domains/{domain}")
def remove_domain(request: Request, domain: str, purge: bool = False) -> Answer:
    """Stop serving a domain. Its files stay, unless it is virtual and `purge` is set."""
    return dict(calls.result(request.caller, "remove_domain", domain=domain, purge=purge))


@router.put("/domains/{domain}/visibility")
def set_visibility(request: Request, domain: str, body: Visibility, dry_run: bool = False) -> Answer:
    private = bool(body.private) if body.visibility is None else actions.is_private(body.visibility)
    return carry_out(
        request.caller,
        lambda caller: actions.set_visibility(caller, domain, private=private, owner=body.owner),
        dry_run,
        lambda: {"domain": domain, "visibility": "private" if private else "shared"},
    )


@router.put("/domains/{domain}/owner")
def transfer(request: Request, domain: str, body: Owner, dry_run: bool = False) -> Answer:
    return carry_out(
        request.caller,
        lambda caller: actions.transfer(caller, domain, body.owner),
        dry_run,
        lambda: {"domain": domain, "owner": body.owner},
    )


@router.get("/domains/{domain}/members")
def list_members(request: Request, domain: str) -> Answer:
    """The owner, the members and the Reflection collaborators. For managers."""
    return queries.members(request.caller, domain)


@router.put("/domains/{domain}/members/{name}")
def set_member(request: Request, domain: str, name: str, body: Membership, dry_run: bool = False) -> Answer:
    return carry_out(
        request.caller,
        lambda caller: grants.set_member(caller, domain, name, body.level, body.reflection),
        dry_run,
        lambda: {"domain": domain, "name": name, "level": body.level},
    )


@router.delete("/domains/{domain}/members/{name}")
def remove_member(request: Request, domain: str, name: str, dry_run: bool = False) -> Answer:
    return carry_out(
        request.caller,
        lambda caller: grants.remove_member(caller, domain, name),
        dry_run,
        lambda: {"domain": domain, "removed": name},
    )


@router.put("/domains/{domain}/reflection-collaborators/{name}")
def set_grant(request: Request, domain: str, name: str, body: Level, dry_run: bool = False) -> Answer:
    return carry_out(
        request.caller,
        lambda caller: grants.set_reflection_grant(caller, domain, name, body.level),
        dry_run,
        lambda: {"domain": domain, "name": name, "level": body.level},
    )


@router.delete("/domains/{domain}/reflection-collaborators/{name}")
def remove_grant(request: Request, domain: str, name: str, dry_run: bool = False) -> Answer:
    return carry_out(
        request.caller,
        lambda caller: grants.remove_reflection_grant(caller, domain, name),
        dry_run,
        lambda: {"domain": domain, "removed": name},
    )
