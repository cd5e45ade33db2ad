"""What the queue listens to. Each receiver imports late, so that commands start quickly."""

from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_save


class QueueConfig(AppConfig):
    name = "reflection.queue"
    label = "reflect_queue"

    def ready(self) -> None:
        from crystalline_web.engrams import signals as engrams
        from reflection import signals

        signals.page_changed.connect(_mark)
        for signal in (signals.page_changed, signals.domain_changed):
            signal.connect(_advance)
        engrams.index_changed.connect(_advance_engrams)
        post_save.connect(_check_name, "domains.Domain")
        engrams.domain_synced.connect(_look_at_files)


def _mark(page: Any, before: Any, **_: Any) -> None:
    from reflection.queue import marks

    marks.update(page, before)


def _advance(domain: Any, **_: Any) -> None:
    from reflection.queue import revisions

    revisions.advance(domain.id)


def _advance_engrams(domain_id: int, permalinks: Any, **_: Any) -> None:
    from reflection import citations
    from reflection.queue import revisions

    citations.check_citing(domain_id, permalinks)
    revisions.advance(domain_id, engrams=True)
    revisions.advance_citing(domain_id, permalinks)


def _check_name(instance: Any, **_: Any) -> None:
    """Pages cite a domain by its name, which another may have had."""
    from reflection import citations

    citations.check_citing(instance.pk)


def _look_at_files(domain: Any, paths: Any, **_: Any) -> None:
    from crystalline_web.engrams import layout

    if paths is None or any(layout.is_below(path, layout.PAGES) for path in paths):
        from reflection.queue import assets

        assets.notice_changes(domain, paths)
