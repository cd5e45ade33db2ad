"""The backup as jobs: after each change, again after a failure, and every ten minutes."""

from crystalline_web.access import snapshot
from crystalline_web.github.actions.repositories import obeying_rate_limits
from crystalline_web.jobs.actions import job
from reflection.backup import JOB
from reflection.backup.actions import waking
lazy from reflection.backup.actions import push


@job(JOB)
def back_up(name: str) -> None:
    if (domain := snapshot.current().domains.get(name)) and domain.origin:
        with obeying_rate_limits():
            push.back_up_if_needed(domain)


@job("backup.poll", every=15)
def poll(_key: str) -> None:
    waking.those_not_looked_at_lately()
