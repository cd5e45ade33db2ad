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
        for signal in (signals.page_changed, signals.domain_changed, engrams.index_changed):
            signal.connect(_advance)
        engrams.domain_synced.connect(_look_at_files)


def _mark(page: Any, before: Any, **_: Any) -> None:
    from reflection.queue import marks

    marks.update(page, before)


def _advance(domain: Any = None, domain_id: int = 0, **_: Any) -> None:
    from reflection.queue import revisions

    revisions.advance(domain_id or domain.id)


def _look_at_files(domain: Any, paths: Any, **_: Any) -> None:
    from crystalline_web.engrams import layout

    if paths is None or any(layout.is_below(path, layout.PAGES) for path in paths):
        from reflection.queue import assets

        assets.notice_changes(domain, paths)
