"""The Celery application: on Redis for a team, in memory inside `serve` otherwise."""

import logging
import os
import queue
import select
import threading
from contextlib import suppress
from typing import Any

from celery import Celery, signals
from django.conf import settings

from crystalline_web import boot

boot.start()

from crystalline_web.errors import Refusal  # noqa: E402
from crystalline_web.jobs import tasks  # noqa: E402
from crystalline_web.jobs.actions import job_due  # noqa: E402
from crystalline_web.serve import background, instance, logs  # noqa: E402

app = Celery("crystalline", broker=settings.REDIS_URL or "memory://localhost")
app.set_default()
app.conf.update(
    broker_transport_options={} if settings.REDIS_URL else {"polling_interval": 0.05},
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_ignore_result=True,
    task_publish_retry=False,
    worker_hijack_root_logger=False,
    beat_scheduler="celery.beat:Scheduler",
    beat_schedule={"sweep": {"task": "crystalline.sweep", "schedule": 1.0, "options": {"expires": 5}}},
)

log = logging.getLogger(__name__)


def hurry_jobs(**_: Any) -> None:
    """From now on, tell a worker of each job that this process makes due.

    The message leaves from a thread of its own, so no request waits for a broker that is down. One that is
    dropped costs a second, until the sweep.
    """
    waiting: queue.Queue[tuple[str, str]] = queue.Queue(100)

    def note(name: str, key: str, **_: Any) -> None:
        with suppress(queue.Full):
            waiting.put_nowait((name, key))

    def send() -> None:
        while True:
            try:
                tasks.hurry(*waiting.get())
            except Exception as error:
                log.warning("the broker cannot be reached (%s), so a job waits for the sweep", error)

    job_due.connect(note, weak=False)
    threading.Thread(target=send, name="hurry", daemon=True).start()


def _check_key(**_: Any) -> None:
    try:
        instance.check_key()
    except Refusal as refusal:
        # Celery logs an exception from a receiver and carries on.
        raise SystemExit(f"error: {refusal.message}") from None


def _relay_stop(**_: Any) -> None:
    """Celery lets a task finish, and tells its pool's processes nothing. A run could take half an hour."""
    heard, told = os.pipe()

    def listen() -> None:
        select.select([heard], [], [])
        background.stopping.set()

    def start_listening(**_: Any) -> None:
        threading.Thread(target=listen, name="stop", daemon=True).start()

    def tell(**_: Any) -> None:
        background.stopping.set()
        os.write(told, b".")

    signals.worker_process_init.connect(start_listening, weak=False)
    signals.worker_shutting_down.connect(tell, weak=False)


signals.setup_logging.connect(lambda **_: logs.configure("info"), weak=False)
signals.celeryd_init.connect(_check_key)
signals.celeryd_init.connect(_relay_stop)
signals.worker_process_init.connect(hurry_jobs)
