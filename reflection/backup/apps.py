"""What wakes the backup. Each receiver imports late, so that commands start quickly."""

from typing import Any

from django.apps import AppConfig


class BackupConfig(AppConfig):
    name = "reflection.backup"

    def ready(self) -> None:
        from crystalline_web.access import signals as access
        from crystalline_web.engrams import signals as engrams
        from crystalline_web.github import signals as github
        from reflection import signals as pages

        for signal in (pages.page_changed, pages.domain_changed):
            signal.connect(_changed)
        engrams.domain_synced.connect(_synced)
        engrams.reflection_switched_on.connect(_switched_on)
        access.access_changed.connect(_access_changed)
        access.status_wanted.connect(_status_wanted)
        github.branch_pushed.connect(_branch_pushed)


def _changed(domain: Any, **_: Any) -> None:
    if domain.origin:
        from reflection.backup.actions import waking

        waking.after_change(domain)


def _synced(domain: Any, paths: Any, **_: Any) -> None:
    if paths is None or any(path.casefold().startswith("reflections") for path in paths):
        _changed(domain)


def _switched_on(domain: Any, **_: Any) -> None:
    from reflection.backup.actions import waking

    waking.claim_home(domain)


def _access_changed(**_: Any) -> None:
    from reflection.backup.actions import waking

    waking.after_change_of_access()


def _branch_pushed(domain: Any, ref: Any, commit: Any, **_: Any) -> None:
    from reflection.backup.actions import waking

    waking.after_push(domain, str(ref), str(commit))


def _status_wanted(caller: Any, domains: Any, **_: Any) -> Any:
    from crystalline_web.access.queries.status import Report
    from reflection.backup import queries

    return Report(problems=queries.problems(caller, domains))
