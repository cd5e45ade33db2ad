"""What `crystalline doctor` looks at. Each area has a section, which is named here and imported when run."""

from collections.abc import Iterator
from pkgutil import resolve_name
from typing import Literal, NamedTuple

lazy from django.db import connection

from crystalline_web import config, manifest
from crystalline_web.config_keys import SETTINGS
from crystalline_web.errors import NotFound, Refusal


class Finding(NamedTuple):
    """Only an error makes the command fail. A warning works, but is worth a look."""

    level: Literal["ok", "info", "warning", "error"]
    text: str


class Scope(NamedTuple):
    domain: str | None = None
    fix: bool = False
    """Repair what can be rebuilt with no loss, such as the index."""

    def covers(self, domain: str) -> bool:
        return self.domain in (None, domain)


class Section(NamedTuple):
    """`target` names a function that takes a Scope and gives Findings. With none, the section is left out."""

    title: str
    target: str
    django: bool = True


SECTIONS = [
    Section("Configuration", "crystalline_web.doctor:configuration", django=False),
    Section("Database", "crystalline_web.doctor:database"),
    Section("Knowledge", "crystalline_web.engrams.diagnosis:findings"),
    # GitHub
    Section("GitHub", "crystalline_web.github.diagnosis:findings"),
    Section("Backup", "reflection.backup.diagnosis:findings"),
    # Runs
    Section("Runs", "reflection.runs.diagnosis:findings"),
    Section("Harnesses", "provisioning.doctor:harnesses", django=False),
    Section("Provisioning", "provisioning.doctor:artifacts", django=False),
]


def examine(scope: Scope) -> dict[str, list[Finding]]:
    """A section that cannot run is an error of its own, and the others still run. One cause is told once."""
    try:
        domains = config.load().domains
    except (OSError, Refusal) as error:
        return {"Configuration": [Finding("error", str(error))]}
    if scope.domain and scope.domain not in domains:
        raise NotFound(f"there is no domain named {scope.domain!r}")
    report: dict[str, list[Finding]] = {}
    causes = set()
    for section in SECTIONS:
        findings = report.setdefault(section.title, [])
        try:
            if section.django:
                resolve_name("crystalline_web.boot:start")()
            for finding in resolve_name(section.target)(scope):
                findings.append(finding)
        except Exception as error:
            if (cause := str(error) or type(error).__name__) not in causes:
                findings.append(Finding("error", cause))
            causes.add(cause)
    return {title: findings for title, findings in report.items() if findings}


def configuration(scope: Scope) -> Iterator[Finding]:
    path, domains = config.config_file(), config.load().domains
    yield Finding("ok", str(path)) if path.exists() else Finding("info", f"{path} does not exist yet")
    for key in config.load().unread:
        hint = (
            f"write it with `crystalline config set {key}`" if key in SETTINGS else "no setting has that name"
        )
        yield Finding("warning", f"{path.name}: {key} is not read; {hint}")
    if not domains:
        yield Finding("info", "no domain is registered; add one with `crystalline domain add`")
    for name, entry in domains.items():
        if not scope.covers(name):
            continue
        found = manifest.load(entry.root)
        if not entry.root.is_dir():
            yield Finding("error", f"{name}: its folder {entry.root} is missing")
        elif not found.exists:
            yield Finding("warning", f"{name}: without {found.file_name}, agents cannot tell when to use it")
        elif not found.problems:
            yield Finding("ok", f"{name}: {entry.root}")
        for line, cause in found.problems:
            yield Finding(
                "warning" if found.readable else "error", f"{name}: {found.file_name}:{line}: {cause}"
            )


def database(_scope: Scope) -> Iterator[Finding]:
    connection.ensure_connection()
    yield Finding("ok", f"{connection.display_name}, {connection.settings_dict['NAME']}")
