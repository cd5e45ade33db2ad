"""When a backup is asked for. Each request is a row in the transaction of its cause."""

import time

from crystalline_web import config, manifest
from crystalline_web.access import snapshot
from crystalline_web.access.facts import DomainFacts
from crystalline_web.jobs.actions import enqueue, ensure
from reflection.backup import BRANCH, JOB
from reflection.backup.models import Backup
lazy from crystalline_web.engrams.actions import policies

# Changes within this time go out in one push.
GATHER_SECS = 1
LOOK_AGAIN_SECS = 600


def after_change(domain: DomainFacts) -> None:
    if manifest.load(domain.root).reflection:
        enqueue(JOB, domain.name, delay=GATHER_SECS)


def after_change_of_access() -> None:
    for name in Backup.objects.filter(crosses=True).values_list("domain__name", flat=True):
        enqueue(JOB, name)


def after_push(domain: DomainFacts, ref: str, commit: str) -> None:
    """Somebody else moved the branch, and may have put a held page back."""
    others = Backup.objects.filter(domain=domain.id).exclude(head=commit)
    if ref == f"refs/heads/{BRANCH}" and others.update(checked_at=0):
        enqueue(JOB, domain.name, delay=GATHER_SECS)


def those_not_looked_at_lately() -> None:
    domains = [domain for domain in snapshot.current().domains.values() if domain.origin]
    checked = dict(Backup.objects.values_list("domain", "checked_at")) if domains else {}
    for domain in domains:
        known = domain.id in checked or manifest.load(domain.root).reflection
        if known and time.time() - checked.get(domain.id, 0) > LOOK_AGAIN_SECS:
            ensure(JOB, domain.name)


def claim_home(domain: DomainFacts) -> None:
    """The instance at which Reflection is first switched on is where a team domain's pages live."""
    if domain.origin and not manifest.load(domain.root).reflection_home:
        policies.record(
            domain, {"reflection_home": config.load().get("service.public_url"), "team": "github"}
        )
