"""Keeping the repository rows up with GitHub."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from crystalline_web import config
from crystalline_web.access import places
from crystalline_web.access.actions.domains import set_visibility
from crystalline_web.access.actions.repositories import Listed, record_problem, record_repository
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.accounts.models import Account
from crystalline_web.config import DomainEntry, Origin
from crystalline_web.domains.models import Claim, Repository
from crystalline_web.errors import Conflict, Refusal
from crystalline_web.github import client, credentials, readers
from crystalline_web.github.client import Remote
from crystalline_web.github.errors import GitHubError, NoAnswer
from crystalline_web.github.models import LinkedHost
from crystalline_web.jobs.actions import Later

log = logging.getLogger(__name__)


def reach(repository_id: int) -> Remote:
    row = Repository.objects.get(pk=repository_id)
    return client.reach(str(row), row.github_id)


def refresh(repository_id: int) -> Remote:
    """Ask GitHub who reads this repository, and record the answer. Never under the write lock."""
    asked_at = time.time()
    try:
        check_host()
        remote = reach(repository_id)
        found = readers.fetch(remote)
    except Refusal as error:
        record_problem(repository_id, error.message)
        raise
    record_repository(
        repository_id,
        asked_at=asked_at,
        github_id=remote.id,
        name=remote.name,
        visibility=found.visibility,
        collaborators=None if found.people is None else [Listed(*person) for person in found.people],
        problem=found.gap,
    )
    if found.failure:
        raise found.failure
    return remote


def refresh_quietly(repository_ids: Iterable[int]) -> None:
    """Whoever needs the lists finds out from their age whether this worked."""
    for repository_id in repository_ids:
        try:
            refresh(repository_id)
        except Refusal as error:
            log.info("a collaborator list could not be fetched: %s", error.message)
            if isinstance(error, NoAnswer):
                return


def keep_private(domain: DomainFacts, origin: Origin, github_id: int) -> None:
    """A private domain's repository does not come back shared under the name that it has since been given."""
    host = places.github_host(config.load())
    names = Repository.objects.filter(host=host, github_id=github_id).exclude(name=origin.repo.lower())
    aliases = [
        places.places_of(DomainEntry(domain.name, domain.root, origin=origin._replace(repo=name)), host)[-1]
        for name in names.values_list("name", flat=True)
    ]
    claims = Claim.objects.filter(domain__private=True).values_list("place", flat=True)
    if aliases and not domain.private and places.overlap(claims, aliases):
        set_visibility(Caller.owner("job"), domain.name, private=True)


def check_host() -> None:
    """Refuse to compare the ids of one GitHub with those of another."""
    host = credentials.load().host
    linked = LinkedHost.objects.get_or_create(pk=1, defaults={"host": host})[0]
    if linked.host == host:
        return
    if Account.objects.exclude(github_id=None).exists():
        raise Conflict(
            f"accounts are linked to users of {linked.host}, and on {host} their ids are other people's; "
            "set github.api_url back, or unlink each with `crystalline github unlink`"
        )
    LinkedHost.objects.update(host=host)


@contextmanager
def obeying_rate_limits() -> Iterator[None]:
    """For jobs: a rate limit says when to try again."""
    try:
        yield
    except GitHubError as error:
        if error.retry_after:
            raise Later(error.retry_after, error.message) from None
        raise
