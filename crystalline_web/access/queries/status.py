"""How this instance stands. The apps above add what they know through `status_wanted`."""

from collections.abc import Mapping, Sequence
from pkgutil import resolve_name
from typing import Any, NamedTuple

from django.db import connection
lazy from filelock import FileLock, Timeout

from crystalline_web import __version__, config
from crystalline_web.access import rule, signals
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.access.queries import domains as domain_queries
from crystalline_web.access.queries.settings import ignored_keys
from crystalline_web.jobs.models import Job


class Problem(NamedTuple):
    domain: str
    cause: str
    path: str = ""
    line: int = 0

    def __str__(self) -> str:
        place = f"{self.domain}/{self.path}" if self.path else self.domain
        return f"{place}:{self.line}: {self.cause}" if self.line else f"{place}: {self.cause}"


class Report(NamedTuple):
    # By what is counted ("engrams", "pages"), then by the domain's name.
    counts: Mapping[str, Mapping[str, int]] = {}
    problems: Sequence[Problem] = ()


def of_domains(caller: Caller, domains: list[DomainFacts]) -> tuple[list[dict[str, Any]], list[Problem]]:
    rows = [domain_queries.described(caller, domain) for domain in domains]
    problems: set[Problem] = set()
    answers: list[tuple[object, Any]] = [*signals.status_wanted.send(Report, caller=caller, domains=domains)]
    for _, report in answers:
        problems.update(report.problems)
        for row in rows:
            row.update({what: counts.get(row["name"], 0) for what, counts in report.counts.items()})
    return rows, sorted(problems)


def of_instance(caller: Caller) -> tuple[dict[str, Any], list[Problem]]:
    caller.require_admin()
    snapshot, database = caller.snapshot, connection.settings_dict
    domains, problems = of_domains(caller, caller.engram_domains)
    problems += [Problem(name, f"not served, because {why}") for name, why in snapshot.refused.items()]
    problems += [
        Problem("config.yaml", f"{key} is ignored; see 'config show'") for key in ignored_keys(caller)
    ]
    return {
        "version": __version__,
        "config": str(config.config_file()),
        "state": str(config.state_dir()),
        "database": f"{connection.display_name} {database['NAME']}",
        "url": config.site_url(),
        "running": _is_served(),
        "accounts": len(snapshot.accounts),
        "admins": len(rule.admins(snapshot)),
        "anonymous": snapshot.anonymous,
        "open_tier": snapshot.open_tier,
        "read_only": snapshot.read_only,
        "domains": domains,
        "failing_jobs": list(Job.objects.filter(failures__gt=0).values("name", "key", "failures", "error")),
    }, problems


def _is_served() -> bool:
    try:
        with FileLock(resolve_name("crystalline_web.serve.instance:lock_file")("server")).acquire(
            timeout=0.05
        ):
            return False
    except Timeout:
        return True
