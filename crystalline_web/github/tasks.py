"""Polling GitHub. Webhooks only make the same jobs due sooner."""

import time

from crystalline_web import config
from crystalline_web.access import snapshot
from crystalline_web.access.facts import FRESH_SECONDS
from crystalline_web.github import queries
from crystalline_web.github.actions import pull, repositories
from crystalline_web.jobs.actions import ensure, job

# A list is fetched again this long before it would go stale, so that no request has to wait for it.
_HEAD_START_SECS = 60


@job("github.poll", every=2)
def poll(_key: str) -> None:
    world = snapshot.current()
    domains = [domain for domain in world.domains.values() if domain.origin]
    now, pulled_at = time.time(), queries.last_pulls() if domains else {}
    for domain in domains:
        origin, repo = queries.origin_of(domain)
        if now - world.heard[repo.id].seen_at > FRESH_SECONDS - _HEAD_START_SECS:
            ensure("github.readers", str(repo.id))
        if now - pulled_at.get(domain.id, 0) > (origin.poll_secs or config.load().get("github.poll_secs")):
            ensure("github.pull", domain.name)


@job("github.readers")
def refresh_readers(repository_id: str) -> None:
    if any(one.repo and one.repo.id == int(repository_id) for one in snapshot.current().domains.values()):
        with repositories.obeying_rate_limits():
            repositories.refresh(int(repository_id))


@job("github.pull")
def pull_domain(name: str) -> None:
    if (domain := snapshot.current().domains.get(name)) and domain.origin:
        with repositories.obeying_rate_limits(), pull.pulling(domain):
            pass
