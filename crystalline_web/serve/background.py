"""The watcher and the jobs, in whichever process is there to run them."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import close_old_connections
from filelock import FileLock, Timeout

from crystalline_web.engrams.watcher import Watcher
from crystalline_web.jobs import actions as jobs
from crystalline_web.serve import instance

# Set when the process is about to end. A job that takes long looks at it, and winds up.
stopping = threading.Event()

_TICK_SECONDS = 1.0
_GRACE_SECONDS = 15.0

log = logging.getLogger(__name__)


@contextmanager
def in_the_server() -> Iterator[threading.Event]:
    """Gives the event that is set once the first index is done."""
    work = [] if settings.REDIS_URL else [_celery(), _announce_server]
    watcher = Watcher().start()
    threads = [_started(one) for one in work]
    try:
        yield watcher.ready
    finally:
        _stop(watcher, threads, _GRACE_SECONDS)


@contextmanager
def beside_an_agent(*, run_jobs: bool) -> Iterator[threading.Event]:
    """On a laptop this is the only process that lives long enough to poll GitHub and scan."""
    watcher = Watcher().start()
    threads = [_started(_stand_in)] if run_jobs and not settings.REDIS_URL else []
    try:
        yield watcher.ready
    finally:
        # A client gives its server about two seconds to leave.
        _stop(watcher, threads, 1.0)


def _started(work: Callable[[], object]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def _stop(watcher: Watcher, threads: list[threading.Thread], grace: float) -> None:
    stopping.set()
    watcher.stop()
    for thread in threads:
        thread.join(grace)
        if thread.is_alive():
            log.warning("a job was cut short; it runs again at the next start")
            # Python would otherwise wait for the job's thread.
            os._exit(0)


def _celery() -> Callable[[], None]:
    """Imported before any thread starts: Celery's circular imports fail if two threads make them."""
    from celery.beat import Service
    from celery.worker import state

    from crystalline_web.celery import app

    def run() -> None:
        worker = app.WorkController(pool_cls="threads", concurrency=8, prefetch_multiplier=0)
        beat = Service(app, max_interval=1, scheduler_cls=app.conf.beat_scheduler)
        _started(worker.start)
        _started(beat.start)
        stopping.wait()
        beat.stop()
        state.should_stop = 0  # type: ignore[assignment]
        # What waits in the queue is a row too, so only the jobs under way are worth waiting for.
        while state.active_requests:
            time.sleep(0.02)

    return run


def _announce_server() -> None:
    """Hold the lock by which an agent's process sees that a server runs the jobs."""
    while not stopping.is_set():
        with suppress(Timeout), FileLock(instance.lock_file("server")).acquire(timeout=_TICK_SECONDS):
            stopping.wait()


def _stand_in() -> None:
    while not stopping.wait(_TICK_SECONDS):
        try:
            with FileLock(instance.lock_file("stand-in")).acquire(blocking=False):
                while not stopping.wait(_TICK_SECONDS):
                    _run_jobs_unless_served()
        except Timeout:
            continue
        except Exception:
            log.exception("the jobs could not be run")


def _run_jobs_unless_served() -> None:
    try:
        with FileLock(instance.lock_file("server")).acquire(blocking=False):
            close_old_connections()
    except Timeout:
        return
    jobs.schedule_periodic()
    for name, key in jobs.due():
        if not stopping.is_set():
            jobs.run(name, key)
