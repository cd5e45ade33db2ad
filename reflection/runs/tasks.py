"""The schedule, and tidying up after runs."""

from crystalline_web.jobs.actions import job
lazy from reflection.runs import actions, schedule


@job("runs.schedule", every=60)
def start_due(_key: str = "") -> None:
    actions.expire_abandoned()
    schedule.start_due()


@job("runs.run", long=True)
def run(key: str) -> None:
    schedule.carry_out(key)


@job("runs.prune", every=86_400)
def prune(_key: str = "") -> None:
    actions.prune()
