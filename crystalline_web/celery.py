"""The Celery application: on Redis for a team, in memory inside `serve` otherwise."""

from celery import Celery
from django.conf import settings

from crystalline_web import boot

boot.start()

app = Celery("crystalline", broker=settings.REDIS_URL or "memory://", include=["crystalline_web.jobs.tasks"])
app.conf.update(
    broker_transport_options={} if settings.REDIS_URL else {"polling_interval": 0.01},
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_ignore_result=True,
    task_publish_retry=False,
    worker_hijack_root_logger=False,
    beat_scheduler="celery.beat:Scheduler",
    beat_schedule={"sweep": {"task": "crystalline.sweep", "schedule": 1.0, "options": {"expires": 5}}},
)
