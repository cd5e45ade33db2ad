"""What the inbox listens to. Each receiver imports late, so that commands start quickly."""

from typing import Any

from django.apps import AppConfig


class InboxConfig(AppConfig):
    name = "reflection.inbox"

    def ready(self) -> None:
        from reflection import signals

        signals.page_changed.connect(_record)
        signals.scanned.connect(_sweep_soon)


def _record(domain: Any, page: Any, before: Any, caller: Any, **_: Any) -> None:
    from reflection.inbox import events, tasks

    # What an agent's write adds to the Review can wait for the next scan. A change on disk may be too wide.
    if events.record(domain, page, before, caller) or caller is None:
        tasks.deliver_soon(domain.id)


def _sweep_soon(**_: Any) -> None:
    from reflection.inbox import tasks

    tasks.sweep_soon()
