"""`crystalline users`."""

import sys

import click

from crystalline_web.access.actions import accounts as actions
from crystalline_web.access.actions import links
from crystalline_web.access.caller import Caller
from crystalline_web.access.cli.changes import carry_out, dry_run_option
from crystalline_web.access.queries import accounts as queries
from crystalline_web.cli.output import note, show, table
from crystalline_web.errors import Invalid

_ROLES, _LEVELS = "none|viewer|editor|admin", "default|reader|contributor"
_password_option = click.option(
    "--password-stdin", is_flag=True, help="Read the password from standard input."
)


@click.group()
def users() -> None:
    """Add accounts, and manage their roles, passwords and tokens."""


def _piped_password() -> str:
    return sys.stdin.readline().rstrip("\r\n")


@users.command()
@click.argument("name")
@click.option("--role", default="viewer", metavar=_ROLES, help="The instance role; viewer unless given.")
@click.option("--reflection", default="default", metavar=_LEVELS, help="A right on shared domains' pages.")
@click.option("--display", default="", help="The name that others see.")
@click.option("--email", default="")
@_password_option
@dry_run_option
def add(name: str, password_stdin: bool, dry_run: bool, **fields: str) -> None:
    """Add an account."""
    password, name = _piped_password() if password_stdin else None, actions.account_name(name)
    done = f"Added {name} with the role {fields['role'].lower()}."
    if password is None:
        done += f" It has no password: 'crystalline users invite {name}' prints a link to choose one."
    carry_out(
        lambda caller: actions.add_account(caller, name, password=password, **fields),
        dry_run,
        done,
        name=name,
        role=fields["role"].lower(),
    )


@users.command("list")
def list_accounts() -> None:
    """List the accounts."""
    rows = queries.accounts(Caller.owner())
    cells = [
        (
            *(row[key] for key in ("name", "role", "reflection")),
            "enabled" if row["enabled"] else "disabled",
            *(row[key] for key in ("display", "email", "github_login")),
        )
        for row in rows
    ]
    listing = table(("NAME", "ROLE", "REFLECTION", "STATE", "DISPLAY", "EMAIL", "GITHUB"), cells)
    show(
        {"users": rows}, listing if rows else "There is no account yet. Add one with 'crystalline users add'."
    )


@users.command("role")
@click.argument("name")
@click.argument("role", metavar=_ROLES)
@dry_run_option
def set_role(name: str, role: str, dry_run: bool) -> None:
    """Set an account's instance role."""
    done = f"{name} has the role {role}."
    carry_out(lambda caller: actions.set_role(caller, name, role), dry_run, done, name=name, role=role)


@users.command()
@click.argument("name")
@click.argument("level", metavar=_LEVELS)
@dry_run_option
def reflection(name: str, level: str, dry_run: bool) -> None:
    """Set an account's right on the pages of shared domains."""
    carry_out(
        lambda caller: actions.set_reflection_level(caller, name, level),
        dry_run,
        f"{name} has the Reflection level {level}.",
        name=name,
        reflection=level,
    )


@users.command()
@click.argument("name")
@_password_option
def passwd(name: str, password_stdin: bool) -> None:
    """Set a password, which signs the account out of every browser."""
    name = queries.account(caller := Caller.owner(), name)["name"]
    if password_stdin or not sys.stdin.isatty():
        password = _piped_password()
    else:
        password = click.prompt("New password", hide_input=True, confirmation_prompt=True, err=True)
    actions.set_password(caller, name, password)
    show({"name": name}, f"{name} has a new password.")


@users.command()
@click.argument("name")
@click.option("--send", is_flag=True, help="Also have the server mail a link to the account's address.")
def invite(name: str, send: bool) -> None:
    """Print a link with which an account's holder chooses a password."""
    link = links.hand_over(Caller.owner(), name, mail=send)
    show({"name": name, "url": link.url, "expires_at": link.expires_at}, link.url)
    note(f"The link works once, until {link.expires_at:%Y-%m-%d %H:%M} UTC, and replaces any earlier one.")


@users.command()
@click.argument("name")
@dry_run_option
def disable(name: str, dry_run: bool) -> None:
    """Shut an account out, and keep its grants and tokens."""
    done = f"{name} is disabled."
    carry_out(
        lambda caller: actions.set_enabled(caller, name, False), dry_run, done, name=name, enabled=False
    )


@users.command()
@click.argument("name")
@dry_run_option
def enable(name: str, dry_run: bool) -> None:
    """Let a disabled account in again."""
    done = f"{name} is enabled."
    carry_out(lambda caller: actions.set_enabled(caller, name, True), dry_run, done, name=name, enabled=True)


@users.command()
@click.argument("name")
@dry_run_option
def remove(name: str, dry_run: bool) -> None:
    """Remove an account with its grants and tokens."""
    carry_out(lambda caller: actions.remove_account(caller, name), dry_run, f"Removed {name}.", name=name)


@users.command("mcp-token")
@click.argument("name")
@click.option("--label", default="", help="What the new token is for.")
@click.option("--list", "listing", is_flag=True, help="List the account's tokens.")
@click.option("--rotate", type=int, metavar="ID", help="Replace this token with a new one.")
@click.option("--revoke", type=int, metavar="ID", help="End this token.")
def mcp_token(name: str, label: str, listing: bool, rotate: int | None, revoke: int | None) -> None:
    """Print a new token for MCP and the API, once."""
    caller = Caller.owner()
    if [bool(label), listing, rotate is not None, revoke is not None].count(True) > 1:
        raise Invalid("give only one of --label, --list, --rotate and --revoke")
    if listing:
        rows = queries.tokens(caller, name)
        cells = [(row["id"], f"{row['created_at']:%Y-%m-%d %H:%M}", row["label"]) for row in rows]
        show({"tokens": rows}, table(("ID", "CREATED", "LABEL"), cells) if rows else f"{name} has no token.")
    elif revoke is not None:
        actions.revoke_token(caller, name, revoke)
        show({"revoked": revoke}, f"Token {revoke} is revoked.")
    else:
        secret = (
            actions.issue_token(caller, name, label)
            if rotate is None
            else actions.rotate_token(caller, name, rotate)
        )
        show(queries.issued(secret), secret)
