"""GitHub's events. Each is only a cue to ask again, so a lost, late or repeated one does no harm."""

import hashlib
import hmac
import json
from typing import Any
from urllib.parse import parse_qs

from django.db import transaction

from crystalline_web.access import snapshot
from crystalline_web.access.actions.repositories import doubt_repositories
from crystalline_web.access.facts import Repo
from crystalline_web.errors import Forbidden, Invalid
from crystalline_web.github import credentials, signals
from crystalline_web.jobs.actions import enqueue

# Those that an App has to subscribe to. The `installation` ones come by themselves.
READER_EVENTS = ("member", "public", "repository", "fork")
ORGANISATION_EVENTS = ("membership", "organization", "team", "team_add")
_INSTALLATION_EVENTS = ("installation", "installation_repositories", "installation_target")
_ABOUT_ONE_REPOSITORY = (*READER_EVENTS, "team_add", "push")


def receive(event: str, body: bytes, signature: str) -> None:
    """Checks the signature, notes the work, and returns at once."""
    secret = credentials.load().webhook_secret
    expected = "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    if not secret or not hmac.compare_digest(expected.encode(), signature.encode(errors="replace")):
        raise Forbidden("the signature does not match the webhook secret")
    payload = _payload(body)
    named = payload.get("repository") if event in _ABOUT_ONE_REPOSITORY else None
    domains = [one for one in snapshot.current().domains.values() if one.repo and _is_meant(one.repo, named)]
    with transaction.atomic():
        if event == "push":
            for domain in domains:
                if domain.origin and payload.get("ref") == f"refs/heads/{domain.origin.branch}":
                    enqueue("github.pull", domain.name)
                signals.branch_pushed.send(
                    None, domain=domain, ref=payload.get("ref"), commit=payload.get("after")
                )
        elif event in (*READER_EVENTS, *ORGANISATION_EVENTS, *_INSTALLATION_EVENTS):
            doubted = sorted({domain.repo.id for domain in domains if domain.repo})
            doubt_repositories(doubted)
            for repository_id in doubted:
                enqueue("github.readers", str(repository_id))


def _payload(body: bytes) -> dict[str, Any]:
    try:
        payload = json.loads(parse_qs(body.decode())["payload"][0] if body.startswith(b"payload=") else body)
    except ValueError, KeyError, RecursionError:
        payload = None
    if not isinstance(payload, dict):
        raise Invalid("the payload is not a JSON object")
    return payload


def _is_meant(repo: Repo, named: Any) -> bool:
    """An event that names no repository may concern any."""
    if not isinstance(named, dict):
        return True
    return (
        repo.identity.endswith(f"#{named.get('id')}")
        or repo.name.lower() == str(named.get("full_name")).lower()
    )
