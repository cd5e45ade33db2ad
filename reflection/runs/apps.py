"""What runs listen to. Each receiver imports late, so that commands start quickly."""

from typing import Any

from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "reflection.runs"

    def ready(self) -> None:
        from crystalline_web.access.signals import lease_ended
        from reflection.signals import page_changed

        lease_ended.connect(_end_run)
        page_changed.connect(_record_change)


def _end_run(lease: Any, expired: bool, **_: Any) -> None:
    from reflection.runs import actions

    actions.lease_ended(lease, expired=expired)


def _record_change(caller: Any, domain: Any, page: Any, before: Any, **_: Any) -> None:
    if caller and caller.session and caller.session.credential:
        from reflection.runs import evidence

        evidence.record_change(caller, domain, before, page)
