"""`crystalline origin`."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import click

from crystalline_web import files
from crystalline_web.access.caller import Caller
from crystalline_web.cli.output import note, show
from crystalline_web.errors import Invalid
from crystalline_web.github import queries
from crystalline_web.github.actions import local, pull
from crystalline_web.github.actions import share as sharing

_domain_option = click.option("--domain", help="Only this team domain.")


@click.group()
def origin() -> None:
    """Pull team domains from GitHub, and share their changes."""


@origin.command()
@_domain_option
def status(domain: str | None) -> None:
    """Show what is not shared yet, open pull requests and conflicts."""
    _show_domains(queries.origin_status(Caller.owner(), domain))


@origin.command()
@_domain_option
@click.option(
    "--anew", is_flag=True, help="Also fetch the files that are missing here. Nothing is overwritten."
)
def update(domain: str | None, anew: bool) -> None:
    """Pull now. A local change is never overwritten."""
    _show_domains(pull.update(Caller.owner(), domain, anew=anew))


def _show_domains(answer: dict[str, Any]) -> None:
    lines = [line for one in answer["domains"] for line in _described(one)]
    show(answer, "\n".join(lines) if lines or answer["errors"] else "There is no team domain.")
    for error in answer["errors"]:
        note(f"error: {error['domain']}: {error['message']}")
    if answer["errors"]:
        raise click.exceptions.Exit(1)


def _described(one: dict[str, Any]) -> Iterator[str]:
    place = "/".join(filter(None, [one["repo"], one["path"]]))
    yield f"{one['domain']}: {place}@{one['branch']}, " + (
        f"pulled {one['pulled_at']}" if one["pulled_at"] else "never pulled"
    )
    if "pulled" in one:
        yield f"  {'pulled':<10}{len(one['pulled']):,} changed here"
    if one["problem"]:
        yield f"  {'problem':<10}{one['problem']}"
    for change in one["changes"]:
        yield f"  {change['kind']:<10}{change['path']}" + (
            f" (in #{change['proposal']})" if change["proposal"] else ""
        )
    yield from (f"  {'conflict':<10}{path}" for path in one["conflicts"])
    yield from (f"  {'skipped':<10}{skip['path']}: {skip['cause']}" for skip in one["skipped"])
    yield from (f"  #{row['number']:<9}{row['title']} {row['url']}" for row in one["proposals"])


@origin.command()
@click.argument("domain")
@click.argument("paths", nargs=-1)
@click.option("--title", default="")
@click.option("--description", default="")
@click.option("--proposal", type=int, help="Add to this open pull request.")
def share(domain: str, paths: tuple[str, ...], **options: Any) -> None:
    """Open a pull request with the changed engrams, or with PATHS alone."""
    answer = sharing.share_changes(Caller.owner(), domain, files=paths, **options)
    said = f"{answer['outcome'].capitalize()}: {', '.join(answer['files'])}\n{answer.get('url', '')}".strip()
    show(answer, said if answer["files"] else "There is nothing to share.")


@origin.command()
@click.argument("domain")
@click.argument("proposal", type=int, required=False)
@click.option("--revert", is_flag=True, help="Also discard the proposed changes here.")
def withdraw(domain: str, proposal: int | None, revert: bool) -> None:
    """Close a pull request that was opened from here."""
    answer = sharing.withdraw_proposal(Caller.owner(), domain, proposal, revert=revert)
    show(answer, f"Closed #{answer['withdrawn']}.")


@origin.command()
@click.argument("domain")
@click.argument("path")
@click.option("--keep", type=click.Choice(["mine", "theirs"]), help="The side that wins.")
@click.option("--merged", type=click.File("rb"), help="A file with the merged text; - reads a pipe.")
def resolve(domain: str, path: str, keep: str | None, merged: BinaryIO | None) -> None:
    """Settle a file that changed both here and on GitHub."""
    if bool(keep) == bool(merged):
        raise Invalid("give either --keep mine, --keep theirs or --merged FILE")
    content = files.decode(merged.read()) if merged else None
    answer = local.resolve_conflict(Caller.owner(), domain, path, keep or "merged", content)
    show(answer, f"Resolved {path}. Conflicts left: {answer['remaining']}.")


@origin.command()
@click.argument("domain")
@click.argument("paths", nargs=-1, required=True)
def discard(domain: str, paths: tuple[str, ...]) -> None:
    """Put files back as GitHub has them. This cannot be undone."""
    answer = local.discard_changes(Caller.owner(), domain, paths)
    show(answer, f"Discarded: {', '.join(answer['discarded'])}")
