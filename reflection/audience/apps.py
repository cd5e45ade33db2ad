"""What this app tells the ones below. Each receiver imports late, so that commands start quickly."""

from typing import Any

from django.apps import AppConfig


class AudienceConfig(AppConfig):
    name = "reflection.audience"

    def ready(self) -> None:
        from crystalline_web.access import signals

        signals.troubles_wanted.connect(_troubles)
        signals.status_wanted.connect(_status)


def _troubles(asker: Any, snapshot: Any, **_: Any) -> Any:
    from reflection.audience.queries.troubles import troubles

    return troubles(asker, snapshot)


def _status(caller: Any, domains: Any, **_: Any) -> Any:
    from reflection.audience.queries.contents import report

    return report(caller, domains)
