"""`crystalline backup`."""

from collections.abc import Callable, Iterator
from typing import Any

import click

from crystalline_web.access.caller import Caller
from crystalline_web.cli.output import note, show
from crystalline_web.errors import Refusal
from reflection.backup import queries
from reflection.backup.actions import purge as purging
from reflection.backup.actions import push
from reflection.backup.actions import restore as restoring

_any_domain = click.option("--domain", help="A team domain; every one whose pages live here unless given.")
_one_domain = click.option("--domain", required=True, help="The team domain.")


@click.group()
def backup() -> None:
    """The backup of a team domain's pages, on the branch crystalline/reflections."""


@backup.command()
@_any_domain
def now(domain: str | None) -> None:
    """Ask GitHub who reads, and push what may leave."""
    _for_each(domain, push.back_up_now)


@backup.command()
@_any_domain
def status(domain: str | None) -> None:
    """Show when the last backup went out, and which pages are held."""
    _for_each(domain, queries.status)


def _for_each(domain: str | None, work: Callable[[Caller, str], dict[str, Any]]) -> None:
    if domain:
        answer = work(Caller.owner(), domain)
        return show(answer, "\n".join(_described(answer)))
    answers, errors = [], []
    for one in queries.backed_up(Caller.owner()):
        try:
            answers.append(work(Caller.owner(), one.name))
        except Refusal as error:
            errors.append({"domain": one.name, **error.as_dict()})
            note(f"error: {one.name}: {error.message}")
    lines = [line for answer in answers for line in _described(answer)]
    show(
        {"domains": answers, "errors": errors},
        "\n".join(lines) if lines or errors else "No team domain has its pages here.",
    )
    raise click.exceptions.Exit(int(bool(errors)))


def _described(answer: dict[str, Any]) -> Iterator[str]:
    last = f"last backup {answer['last_backup']}" if answer["last_backup"] else "nothing has gone out yet"
    yield f"{answer['domain']}: {answer['repo']}@{answer['branch']}, {last}"
    if answer["problem"]:
        yield f"  behind  {answer['problem']}"
    for one in answer["held"]:
        yield f"  held    {one['path']}: {one['reason']}" + " (still on the branch)" * one["on_branch"]


@backup.command()
@_one_domain
def restore(domain: str) -> None:
    """Add the pages, threads and files that the branch has and this instance lacks."""
    answer = restoring.restore(Caller.owner(), domain)
    lines = [f"Pages restored: {answer['pages']:,}. Files in all: {len(answer['restored']):,}."]
    show(
        answer,
        "\n".join(lines + [f"Skipped, as no page or file of one: {path}" for path in answer["skipped"]]),
    )


@backup.command()
@_one_domain
@click.argument("pages", nargs=-1)
def purge(domain: str, pages: tuple[str, ...]) -> None:
    """Take PAGES, or every held page, out of the branch's history. This cannot be undone.

    A page that is not held keeps its present copy and loses the earlier ones.
    """
    answer = purging.purge(Caller.owner(), domain, pages)
    done = f"Purged {', '.join(answer['purged'])}. Versions taken out of the history: {answer['versions']:,}."
    show(answer, f"{done}\n{answer['notice']}")
