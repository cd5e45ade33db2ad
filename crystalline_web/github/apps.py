from typing import Any

from django.apps import AppConfig


class GitHubConfig(AppConfig):
    name = "crystalline_web.github"
    verbose_name = "GitHub"

    def ready(self) -> None:
        from crystalline_web.access import signals

        signals.readers_wanted.connect(_readers_wanted)
        signals.domain_added.connect(_domain_added)
        signals.status_wanted.connect(_status_wanted)


def _readers_wanted(repos: Any, **_: Any) -> None:
    from crystalline_web.github.actions import repositories

    repositories.refresh_quietly(repo.id for repo in repos)


def _domain_added(domain: Any, caller: Any, **_: Any) -> None:
    if domain.origin:
        from crystalline_web.github.actions import pull

        pull.first_pull(caller, domain)


def _status_wanted(domains: Any, **_: Any) -> Any:
    from crystalline_web.access.queries.status import Report
    from crystalline_web.github import queries

    return Report(problems=queries.problems(domains))
