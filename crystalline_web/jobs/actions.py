"""Declaring, asking for and running jobs.

An app declares its jobs in `tasks.py`. A job takes one text key and may be run more than once. No two
workers run the same name and key at once, and one that fails is tried again after a growing wait.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

from django.db import DatabaseError, connection, transaction
from django.db.models import F
from django.db.models.functions import Least
from django.dispatch import Signal
from django.utils.module_loading import autodiscover_modules

from crystalline_web.errors import Refusal
from crystalline_web.jobs.models import Job

CLAIM_SECONDS = 15.0
LONGEST_WAIT = 600.0

# Sent after the commit that made a job due. Processes with a broker turn it into a message.
job_due = Signal()

log = logging.getLogger(__name__)
Work = Callable[[str], object]


class Later(Exception):
    """Raised by a job that knows when it is worth trying again."""

    def __init__(self, seconds: float, reason: str = "") -> None:
        super().__init__(reason)
        self.seconds = seconds


class _Declared(NamedTuple):
    work: Work
    every: float | None
    long: bool


_declared: dict[str, _Declared] = {}


def job(name: str, *, every: float | None = None, long: bool = False) -> Callable[[Work], Work]:
    """Declare a job. With `every` it also runs by itself, with an empty key, that many seconds apart.

    A `long` one is left to a worker, since a process that takes jobs in turn would hold up the others.
    """

    def declare(work: Work) -> Work:
        _declared[name] = _Declared(work, every, long)
        return work

    return declare


@cache
def declared() -> dict[str, _Declared]:
    autodiscover_modules("tasks")
    return _declared


def enqueue(name: str, key: str = "", *, delay: float = 0) -> None:
    """Ask for a job, in the caller's transaction."""
    due_at = time.time() + delay
    waiting = Job.objects.filter(name=name, key=key)
    while not waiting.update(due_at=Least("due_at", due_at), requests=F("requests") + 1):
        if Job.objects.get_or_create(name=name, key=key, defaults={"due_at": due_at})[1]:
            break
    if not delay:
        transaction.on_commit(lambda: job_due.send(Job, name=name, key=key), robust=True)


def ensure(name: str, key: str = "") -> None:
    """Ask for a job unless it is pending already, so that one which keeps failing keeps its wait."""
    if not Job.objects.filter(name=name, key=key).exists():
        enqueue(name, key)


def schedule_periodic() -> None:
    """Give each periodic job its row."""
    periodic = {name for name, one in declared().items() if one.every}
    missing = periodic - set(Job.objects.filter(name__in=periodic, key="").values_list("name", flat=True))
    for name in missing:
        Job.objects.get_or_create(name=name, key="", defaults={"due_at": time.time()})


def due(*, long: bool = False) -> list[tuple[str, str]]:
    now, names = time.time(), [name for name, one in declared().items() if long or not one.long]
    waiting = Job.objects.filter(due_at__lte=now, claimed_until__lt=now, name__in=names)
    return list(waiting.order_by("due_at").values_list("name", "key"))


def run_due(*, strict: bool = False) -> None:
    """Run all that is due, here and now, until nothing is. With `strict` a failure is raised."""
    while [pair for pair in due(long=True) if run(*pair, strict=strict)]:
        pass


def run(name: str, key: str, *, strict: bool = False) -> bool:
    """Run one job, unless it is not due or another worker has it."""
    now = time.time()
    rows = Job.objects.filter(name=name, key=key)
    with transaction.atomic():
        row = rows.select_for_update().filter(due_at__lte=now, claimed_until__lt=now).first()
        if row is None:
            return False
        rows.update(claimed_until=now + CLAIM_SECONDS)
    try:
        with _claimed(row.pk):
            declared()[name].work(key)
    except Later as later:
        _finish(row, later.seconds, failures=row.failures, error=str(later))
    except Exception as error:
        cause = error.message if isinstance(error, Refusal) else type(error).__name__
        log.warning("job %s failed: %s", row, cause, exc_info=not isinstance(error, Refusal))
        _finish(row, min(2.0 ** min(row.failures + 1, 20), LONGEST_WAIT), row.failures + 1, cause)
        if strict:
            raise
    else:
        _finish(row, None if key else declared()[name].every, failures=0, error="")
    return True


def _finish(row: Job, wait: float | None, failures: int, error: str) -> None:
    same = Job.objects.filter(pk=row.pk)
    unasked = same.filter(requests=row.requests)
    with transaction.atomic():
        done = unasked.delete()[0] if wait is None else unasked.update(due_at=time.time() + wait)
        same.update(claimed_until=0, failures=failures, error=error)
    if not done:
        job_due.send_robust(Job, name=row.name, key=row.key)


@contextmanager
def _claimed(pk: int) -> Iterator[None]:
    """Keep the claim alive while the work runs, so that a killed worker's soon lapses."""
    over = threading.Event()

    def renew() -> None:
        while not over.wait(CLAIM_SECONDS / 4):
            try:
                Job.objects.filter(pk=pk).update(claimed_until=time.time() + CLAIM_SECONDS)
            except DatabaseError:
                log.warning("the claim on job %s could not be renewed", pk)
            connection.close()

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        over.set()
        renewer.join()
