"""The webhook, and a team domain's changes over the JSON API."""

from typing import Any

from django.http import HttpRequest
from ninja import Schema, Status

from crystalline_web.api.base import Request, router
from crystalline_web.github.actions import webhooks
from crystalline_web.mcp import calls


@router.post("/github/webhook", auth=None, response={202: None})
def github_webhook(request: HttpRequest) -> Status[None]:
    """Where the App sends its events, signed in `X-Hub-Signature-256`."""
    headers = request.headers
    webhooks.receive(headers.get("X-GitHub-Event", ""), request.body, headers.get("X-Hub-Signature-256", ""))
    return Status(202, None)


class Sharing(Schema):
    title: str = ""
    description: str = ""
    proposal: int | None = None
    files: list[str] = []


class Discarding(Schema):
    paths: list[str]


class Resolving(Schema):
    path: str
    resolution: str
    content: str | None = None


class Withdrawing(Schema):
    proposal: int | None = None
    revert: bool = False


@router.get("/domains/{domain}/origin")
def origin_status(request: Request, domain: str) -> Any:
    """What is not shared yet, open pull requests and conflicts."""
    return calls.result(request.caller, "origin_status", domain=domain)


@router.post("/domains/{domain}/origin/update")
def update_domain(request: Request, domain: str) -> Any:
    return calls.result(request.caller, "update_domain", domain=domain)


@router.post("/domains/{domain}/origin/share")
def share_changes(request: Request, domain: str, body: Sharing) -> Any:
    return calls.result(request.caller, "share_changes", domain=domain, **body.dict())


@router.post("/domains/{domain}/origin/discard")
def discard_changes(request: Request, domain: str, body: Discarding) -> Any:
    return calls.result(request.caller, "discard_changes", domain=domain, **body.dict())


@router.post("/domains/{domain}/origin/resolve")
def resolve_conflict(request: Request, domain: str, body: Resolving) -> Any:
    return calls.result(request.caller, "resolve_conflict", domain=domain, **body.dict())


@router.post("/domains/{domain}/origin/withdraw")
def withdraw_proposal(request: Request, domain: str, body: Withdrawing) -> Any:
    return calls.result(request.caller, "withdraw_proposal", domain=domain, **body.dict())
