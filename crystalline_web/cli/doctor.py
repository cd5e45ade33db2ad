"""`crystalline doctor`."""

import click

from crystalline_web.cli.output import show
from crystalline_web.doctor import Scope, examine


@click.command()
@click.option("--domain", help="Look at this domain only.")
@click.option("--fix", is_flag=True, help="Repair what can be rebuilt. It never changes a harness.")
def doctor(domain: str | None, fix: bool) -> None:
    """Check this installation and say what to do about each fault. Exits 1 if there is an error."""
    report = examine(Scope(domain, fix))
    healthy = not any(finding.level == "error" for findings in report.values() for finding in findings)
    lines = []
    for title, findings in report.items():
        lines += [title, *(f"  {level:<8}{text}" for level, text in findings)]
    sections = [{"title": title, "findings": [f._asdict() for f in found]} for title, found in report.items()]
    show({"ok": healthy, "sections": sections}, "\n".join(lines))
    if not healthy:
        raise click.exceptions.Exit(1)
