"""`install`, `uninstall`, `provision`, `prompt` and `init`."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from crystalline_web.cli.output import show, wants_json
from provisioning import actions, hook, report, repository_skill, wording
from provisioning import install as installing
from provisioning.harnesses.known import HARNESSES
from provisioning.harnesses.target import Target
from provisioning.outcome import Outcome
from provisioning.sources import Listing

_harness = click.argument("harness", type=click.Choice(list(HARNESSES)))
_project = click.option("--project", is_flag=True, help="In this repository's files, not your home folder's.")


def _rehearsal[Command: Callable[..., Any]](command: Command) -> Command:
    command = click.option("--diff", is_flag=True, help="A dry run that also shows each change.")(command)
    return click.option("--dry-run", is_flag=True, help="Show what would be done, and change nothing.")(
        command
    )


def _target(harness: str, project: bool) -> Target:
    return Target.here(harness, repository_skill.repository(Path.cwd()) if project else None)


def _present(outcome: Outcome, before: Iterable[str] = (), *, asks: bool = True, **more: Any) -> None:
    pending = report.pending() if asks else []
    lines = [*before, *wording.outcome_lines(outcome), *wording.pending_lines(pending)]
    show({**more, **outcome.as_dict(), "pending": pending}, "\n".join(lines))
    if outcome.failed:
        raise click.exceptions.Exit(1)


@click.command()
@_harness
@_project
@click.option("--skip-mcp", is_flag=True, help="Do not register Crystalline's MCP server.")
@click.option("--skip-hooks", is_flag=True, help="Do not add the session-start hook.")
@click.option("--skip-skills", is_flag=True, help="Do not install the bundled skills.")
def install(harness: str, project: bool, **skips: bool) -> None:
    """Connect a coding harness: the MCP server, the session-start hook and the bundled skills."""
    skip = [option.removeprefix("skip_") for option, given in skips.items() if given]
    _present(installing.install(_target(harness, project), skip))


@click.command()
@_harness
@_project
@click.option(
    "--force", is_flag=True, help="Also take out a server and skills of our names that no receipt lists."
)
def uninstall(harness: str, project: bool, force: bool) -> None:
    """Take out what `install` and provisioning put into a harness. Your edits stay as .bak files."""
    _present(installing.uninstall(_target(harness, project), force=force), asks=False)


@click.group(invoke_without_command=True)
@_rehearsal
@click.pass_context
def provision(context: click.Context, dry_run: bool, diff: bool) -> None:
    """Bring every onboarded harness to what the allowed domains ship."""
    if context.invoked_subcommand is None:
        _present(actions.apply(dry_run=dry_run, diff=diff))


def _decide(domain: str, allow: bool, dry_run: bool, diff: bool) -> None:
    # `provision --dry-run allow D` is a dry run too.
    outer = (click.get_current_context().parent or click.get_current_context()).params
    preview = report.preview(Listing(actions.domain(domain))) if allow else []
    outcome = actions.decide(domain, allow, dry_run=dry_run or outer["dry_run"], diff=diff or outer["diff"])
    decision = report.DECISIONS[allow]
    heading = f"{domain} {'would be' if outcome.dry_run else 'is'} {decision}." + " It ships:" * bool(preview)
    before = [heading, *wording.preview_lines(preview)]
    _present(outcome, before, asks=not outcome.dry_run, domain=domain, decision=decision, preview=preview)


@provision.command()
@click.argument("domain")
@_rehearsal
def allow(domain: str, dry_run: bool, diff: bool) -> None:
    """Say yes to what a domain ships, now and later, and install it. See it first with --dry-run."""
    _decide(domain, True, dry_run, diff)


@provision.command()
@click.argument("domain")
@_rehearsal
def deny(domain: str, dry_run: bool, diff: bool) -> None:
    """Say no, and take out whatever the domain shipped."""
    _decide(domain, False, dry_run, diff)


@provision.command()
@click.option("--all", "everything", is_flag=True, help="List every domain, also those that ship nothing.")
def status(everything: bool) -> None:
    """Each domain's decision, what the undecided ones would install, and each harness's state."""
    found = report.status()
    show(found, "\n".join(wording.status_lines(found, everything=everything)))


@click.group()
def prompt() -> None:
    """Text for an agent's context."""


@prompt.command()
@click.option(
    "--format", "format_name", type=click.Choice(hook.formats()), help="Wrap it as this harness expects."
)
def system(format_name: str | None) -> None:
    """The session-start hook: print the routing block, and refresh provisioned files that drifted."""
    click.echo(hook.answer(format_name or ("json" if wants_json() else "text")))


@click.command()
@click.option("--detect", is_flag=True, help="Add this repository's own domains to the skill.")
@click.option(
    "--skill",
    "destinations",
    multiple=True,
    metavar="PATH",
    help=f"Write here, relative to the repository, and not to {repository_skill.DEFAULT}. May be repeated.",
)
def init(detect: bool, destinations: tuple[str, ...]) -> None:
    """Write the `crystalline` skill into this repository."""
    root = repository_skill.repository(Path.cwd())
    domains = repository_skill.detect(root) if detect else []
    written = repository_skill.write(root, destinations, domains)
    lines = [
        f"{each.status:<15}{each.path}" + f"; your version is {each.backup}" * bool(each.backup)
        for each in written
    ]
    if detect:
        lines.append(f"Domains in this repository: {', '.join(each.name for each in domains) or 'none'}")
    value = {"skills": [each._asdict() for each in written], "domains": [each._asdict() for each in domains]}
    show(value, "\n".join(lines))
