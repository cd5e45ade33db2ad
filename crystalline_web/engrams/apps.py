from typing import Any

from django.apps import AppConfig


class EngramsConfig(AppConfig):
    name = "crystalline_web.engrams"

    def ready(self) -> None:
        from crystalline_web.access.signals import domain_added

        domain_added.connect(_index_new_domain)


def _index_new_domain(domain: Any, progress: Any = None, **_: Any) -> None:
    from crystalline_web.engrams import index

    index.sync([domain], progress=progress)
