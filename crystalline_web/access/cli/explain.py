"""`crystalline access`."""

import json
from datetime import datetime

import click

from crystalline_web.access import rule
from crystalline_web.access.actions.repositories import fetch_readers
from crystalline_web.access.caller import Caller
from crystalline_web.access.queries import audit, readers
from crystalline_web.cli.output import show, table


@click.group()
def access() -> None:
    """Explain who reads what, and show the audit log."""


@access.command()
@click.argument("page_domain")
@click.argument("source_domain")
def explain(page_domain: str, source_domain: str) -> None:
    """Say whether one domain's pages may draw on another, and who is in the way."""
    caller = Caller.owner()
    pair = caller.domain(page_domain), caller.domain(source_domain)
    fetch_readers(rule.stale_repos(caller.snapshot, *pair, caller.now))
    found = readers.explain(caller := caller.refreshed(), page_domain, source_domain)
    accounts, github = readers.in_the_way(caller, page_domain, source_domain)
    may = "may" if found["allowed"] else "may not"
    lines = [
        f"Pages of {page_domain} {may} draw on {source_domain}: {found['explanation']}.",
        *(["In the way:"] if accounts or github else []),
        *(f"  {one.name} ({one.why})" for one in accounts),
        *(f"  {login} (on GitHub)" for login in github),
    ]
    names = {"accounts": [one.name for one in accounts], "github": github}
    show(found | {"in_the_way": names}, "\n".join(lines))


@access.command("readers")
@click.argument("domain")
def list_readers(domain: str) -> None:
    """List who reads a domain, and why."""
    accounts, github = readers.readers(Caller.owner(), domain)
    cells = [(one.name, "yes" if one.engrams else "no", one.pages, one.why) for one in accounts]
    cells += [(login, "yes", "reads", "on GitHub") for login in github]
    value = {"domain": domain, "readers": [one._asdict() for one in accounts], "github": github}
    show(value, table(("READER", "ENGRAMS", "PAGES", "WHY"), cells))


@access.command()
@click.option("--actor", default="", help="Who did it.")
@click.option("--action", default="", help="What was done, or how that begins: account, member, yes.")
@click.option("--domain", default="")
@click.option("--subject", default="", help="Part of whom or what it was done to.")
@click.option("--since", type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD")
@click.option("--until", type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD")
@click.option(
    "--limit", type=click.IntRange(1), default=50, help="How many entries to show; 50 unless given."
)
@click.option("--csv", "as_csv", is_flag=True, help="Print every matching entry as a spreadsheet.")
def log(since: datetime | None, until: datetime | None, limit: int, as_csv: bool, **words: str) -> None:
    """Show the audit log, newest first."""
    found = audit.entries(Caller.owner(), since=since and since.date(), until=until and until.date(), **words)
    if as_csv:
        for line in audit.as_csv(found):
            click.echo(line.encode(), nl=False)
        return
    rows = [{key: getattr(entry, key) for key in audit.COLUMNS} for entry in found[:limit]]
    cells = [
        (f"{at:%Y-%m-%d %H:%M:%S}", *words, json.dumps(detail, ensure_ascii=False) if detail else "")
        for at, *words, detail in (row.values() for row in rows)
    ]
    show({"entries": rows}, table([key.upper() for key in audit.COLUMNS], cells))
