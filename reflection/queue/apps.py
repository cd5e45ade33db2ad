"""What the queue listens to. Each receiver imports late, so that commands start quickly."""

from typing import Any

from django.apps import AppConfig


class QueueConfig(AppConfig):
    name = "reflection.queue"
    label = "reflect_queue"

    def ready(self) -> None:
        from crystalline_web.engrams import signals as engrams
        from reflection import signals

        signals.page_changed.connect(_mark)
        for signal in (signals.page_changed, signals.domain_changed, engrams.domain_synced):
            signal.connect(_advance)


def _mark(page: Any, before: Any, **_: Any) -> None:
    from reflection.queue import marks

    marks.update(page, before)


def _advance(domain: Any, **_: Any) -> None:
    from reflection.queue import revisions

    revisions.advance(domain.id)
