"""`crystalline domain`."""

from pathlib import Path

import click

from crystalline_web import manifest
from crystalline_web.access.actions import domains as actions
from crystalline_web.access.actions import grants
from crystalline_web.access.caller import Caller
from crystalline_web.access.cli.changes import carry_out, dry_run_option
from crystalline_web.access.cli.status import domain_table, with_problems
from crystalline_web.access.queries import domains as queries
from crystalline_web.access.queries import status
from crystalline_web.cli.output import note, progress, show, table


@click.group()
def domain() -> None:
    """Register domains, and decide who reads them."""


@domain.command()
@click.argument("path", type=Path)
@click.option("--name", help="The domain's name; the folder's unless given.")
def init(path: Path, name: str | None) -> None:
    """Make a folder a domain, by giving it a MANIFEST.md."""
    folder = path.expanduser().resolve()
    name = name or folder.name
    created = actions.start_folder(folder, name)
    text = f"Wrote {manifest.find(folder)}." if created else f"{manifest.find(folder)} is there already."
    show({"name": name, "path": str(folder), "created": created}, f"{text} Next: 'crystalline domain add'.")


@domain.command()
@click.argument("name")
@click.argument("path", type=Path, required=False)
@click.option("--virtual", is_flag=True, help="Keep it in the server's own store, with no folder of yours.")
@click.option("--origin", metavar="OWNER/REPO[/PATH][@BRANCH]", help="Where it lives on GitHub.")
@click.option("--branch", help="The origin's branch; main unless given.")
@click.option("--private", is_flag=True, help="Only its owner, its members and admins read it.")
@click.option("--owner", metavar="USER", help="The owner of a private domain.")
def add(
    name: str,
    path: Path | None,
    virtual: bool,
    origin: str | None,
    branch: str | None,
    private: bool,
    owner: str | None,
) -> None:
    """Register a domain and index it. Without PATH it goes under domains_root."""
    place = actions.origin_of(origin, branch=branch)
    added = actions.add_domain(
        Caller.owner(),
        name,
        path,
        virtual=virtual,
        origin=place,
        private=private,
        owner=owner,
        progress=progress,
    )
    (row,), problems = status.of_domains(Caller.owner(), [added])
    counted = f", with {row['engrams']:,} engram{'s' * (row['engrams'] != 1)}" if "engrams" in row else ""
    where = f" at {row['path']}" if row["path"] else ""
    show(*with_problems(row, f"Added the {row['visibility']} domain {name}{where}{counted}.", problems))
    if added.private and not private:
        note(
            "It is private, as it was when it was last registered. 'crystalline domain visibility' opens it."
        )


@domain.command("list")
def list_domains() -> None:
    """List the domains."""
    caller = Caller.owner()
    rows, _ = status.of_domains(caller, caller.engram_domains)
    show({"domains": rows}, domain_table(rows))
    for name, why in caller.snapshot.refused.items():
        note(f"{name} is not served, because {why}.")


@domain.command()
@click.argument("name")
def remove(name: str) -> None:
    """Stop serving a domain. Its files stay, and so does who may read them."""
    actions.remove_domain(Caller.owner(), name)
    show({"name": name, "removed": True}, f"{name} is no longer served. Its files are where they were.")


@domain.command("visibility")
@click.argument("name")
@click.argument("visibility", metavar="private|default")
@click.option("--owner", metavar="USER", help="The owner of a private domain.")
@dry_run_option
def set_visibility(name: str, visibility: str, owner: str | None, dry_run: bool) -> None:
    """Make a domain private, or shared again."""
    private = actions.is_private(visibility)
    word = "private" if private else "shared"
    carry_out(
        lambda caller: actions.set_visibility(caller, name, private=private, owner=owner),
        dry_run,
        f"{name} is {word}.",
        domain=name,
        visibility=word,
    )


@domain.command()
@click.argument("name")
@click.argument("user")
@dry_run_option
def transfer(name: str, user: str, dry_run: bool) -> None:
    """Give a private domain to another owner."""
    done = f"{user} owns {name}."
    carry_out(lambda caller: actions.transfer(caller, name, user), dry_run, done, domain=name, owner=user)


@domain.group(invoke_without_command=True)
@click.argument("name")
@click.pass_context
def members(context: click.Context, name: str) -> None:
    """A domain's members and Reflection grants."""
    context.obj = name
    if context.invoked_subcommand is None:
        context.invoke(list_members)


@members.command("list")
@click.pass_obj
def list_members(name: str) -> None:
    """List the owner, the members and the Reflection grants."""
    found = queries.members(Caller.owner(), name)
    levels = {row["name"]: row["level"] for row in found["members"]}
    if found["has_members"] and found["owner"]:
        levels[found["owner"]] = "owner"
    on_pages = {row["name"]: row["level"] for row in found["reflection_collaborators"]}
    cells = [(user, levels.get(user, "-"), on_pages.get(user, "-")) for user in sorted({*levels, *on_pages})]
    if found["visibility"] == "shared":
        head = f"{name} is shared: every account at viewer or above reads it."
    else:
        head = f"{name} is private{', and its readers follow GitHub' * found['follows_github']}."
    show(found, f"{head}\n{table(('ACCOUNT', 'LEVEL', 'REFLECTION'), cells)}" if cells else head)


@members.command("add")
@click.argument("user")
@click.option("--level", default="viewer", metavar="none|viewer|editor|manager", help="Viewer unless given.")
@click.option("--reflection", metavar="default|reader|contributor", help="A right on its pages.")
@dry_run_option
@click.pass_obj
def add_member(name: str, user: str, level: str, reflection: str | None, dry_run: bool) -> None:
    """Add a member to a private domain, or change their level."""
    carry_out(
        lambda caller: grants.set_member(caller, name, user, level, reflection),
        dry_run,
        f"{user} is a member of {name} at the level {level}.",
        domain=name,
        name=user,
        level=level,
    )


@members.command("remove")
@click.argument("user")
@dry_run_option
@click.pass_obj
def remove_member(name: str, user: str, dry_run: bool) -> None:
    """Remove a member, with their Reflection grant."""
    done = f"{user} is no longer a member of {name}."
    carry_out(lambda caller: grants.remove_member(caller, name, user), dry_run, done, domain=name, name=user)


@members.group("reflection")
def reflection_grants() -> None:
    """Reflection grants, which open a domain's pages and never its engrams."""


reflection_grants.add_command(list_members)


@reflection_grants.command("add")
@click.argument("user")
@click.option("--level", default="reader", metavar="reader|contributor", help="Reader unless given.")
@dry_run_option
@click.pass_obj
def add_grant(name: str, user: str, level: str, dry_run: bool) -> None:
    """Let an account read, or also edit, the domain's pages."""
    carry_out(
        lambda caller: grants.set_reflection_grant(caller, name, user, level),
        dry_run,
        f"{user} is a {level} of the pages of {name}.",
        domain=name,
        name=user,
        level=level,
    )


@reflection_grants.command("remove")
@click.argument("user")
@dry_run_option
@click.pass_obj
def remove_grant(name: str, user: str, dry_run: bool) -> None:
    """Take a Reflection grant away."""
    carry_out(
        lambda caller: grants.remove_reflection_grant(caller, name, user),
        dry_run,
        f"{user} no longer has a Reflection grant on {name}.",
        domain=name,
        name=user,
    )
