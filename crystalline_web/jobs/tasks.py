"""The two Celery tasks that carry every job: beat's sweep, and one run."""

from typing import Any

from celery import shared_task
from django.db import close_old_connections

from crystalline_web.jobs import actions


@shared_task(name="crystalline.sweep")
def sweep() -> None:
    close_old_connections()
    actions.schedule_periodic()
    for name, key in actions.due(long=True):
        run.apply_async((name, key), expires=5)


@shared_task(name="crystalline.run")
def run(name: str, key: str) -> None:
    close_old_connections()
    actions.run(name, key)


def hurry(name: str, key: str, **_: Any) -> None:
    """The receiver of `job_due` in a process that has a broker."""
    run.apply_async((name, key), expires=5)
