"""`crystalline status`."""

from typing import Any

import click

from crystalline_web.access.caller import Caller
from crystalline_web.access.queries import status as queries
from crystalline_web.cli.output import show, table

_SWITCHES = {
    "anonymous": "visitors read shared domains",
    "open_tier": "agents without a token write to shared domains",
    "read_only": "read-only",
}


@click.command()
def status() -> None:
    """Show where things are, what is served, and what is broken."""
    found, problems = queries.of_instance(Caller.owner())
    facts = [
        ("Configuration", found["config"]),
        ("State", found["state"]),
        ("Database", found["database"]),
        ("URL", found["url"]),
        ("Server", "running" if found["running"] else "not running; start it with 'crystalline serve'"),
        ("Accounts", f"{found['accounts']:,}, of which {found['admins']:,} admin"),
        *(("Mode", text) for key, text in _SWITCHES.items() if found[key]),
        *(("Failing job", f"{job['name']} {job['key']}: {job['error']}") for job in found["failing_jobs"]),
    ]
    text = f"{table(('Crystalline', found['version']), facts)}\n\n{domain_table(found['domains'])}"
    show(*with_problems(found, text, problems))


def domain_table(rows: list[dict[str, Any]]) -> str:
    if not rows:
        return "There is no domain yet. Add one with 'crystalline domain add NAME [PATH]'."
    counted = [key for key, value in rows[0].items() if type(value) is int]
    columns = ("name", "kind", "visibility", "owner", *counted, "path")
    return table([key.upper() for key in columns], ([row[key] for key in columns] for row in rows))


def with_problems(value: dict[str, Any], text: str, problems: list[queries.Problem]) -> tuple[Any, str]:
    heading = [f"\n{len(problems):,} problem{'s' * (len(problems) > 1)}:"] if problems else []
    lines = [text, *heading, *(f"  {problem}" for problem in problems)]
    return value | {"problems": [problem._asdict() for problem in problems]}, "\n".join(lines)
