"""What the apps below tell Reflection. Each receiver imports late, so that commands start quickly."""

from typing import Any

from django.apps import AppConfig


class ReflectionConfig(AppConfig):
    name = "reflection"

    def ready(self) -> None:
        from crystalline_web.access import signals as access
        from crystalline_web.engrams import signals as engrams

        access.access_changing.connect(_record_readers)
        access.access_changed.connect(_scan_soon)
        engrams.domain_synced.connect(_index_pages)
        engrams.engram_moved.connect(_follow_engram)
        engrams.reflection_switched_on.connect(_create_pact)


def _record_readers(snapshot: Any, **_: Any) -> None:
    """Whoever read a text until this change has had it, whether or not a scan came by in time."""
    from reflection import clearing

    clearing.record_all(snapshot)


def _scan_soon(**_: Any) -> None:
    from crystalline_web.jobs.actions import enqueue
    from reflection.tasks import SCAN

    enqueue(SCAN)


def _index_pages(domain: Any, paths: Any, wipe: bool, **_: Any) -> None:
    from reflection import index

    index.sync(domain, paths, wipe=wipe)


def _follow_engram(caller: Any, checksums: Any, **move: Any) -> None:
    from reflection.actions import pages

    old, new = (move["old_domain"], move["old_permalink"]), (move["new_domain"], move["new_permalink"])
    pages.follow_engram(caller, old, new, checksums)


def _create_pact(caller: Any, domain: Any, **_: Any) -> None:
    from reflection.actions import pages

    pages.create_pact(caller, domain)
