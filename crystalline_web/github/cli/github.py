"""`crystalline github` and `crystalline connect github`."""

import sys
from typing import Any, BinaryIO

import click

from crystalline_web.access.caller import Caller
from crystalline_web.cli.output import show, table
from crystalline_web.github import diagnosis, queries
from crystalline_web.github.actions import people, setup


@click.command("github")
@click.option(
    "--token", help="A personal token. Better leave it out: it is then asked for, or read from a pipe."
)
@click.option("--forget", is_flag=True, help="Forget the connected token.")
def connect(token: str | None, forget: bool) -> None:
    """Connect with a personal token, which pulls and shares team domains where there is no App.

    A classic token needs the scopes repo and read:org.
    For example: gh auth token | crystalline connect github
    """
    if forget:
        setup.disconnect(Caller.owner())
        return show({"connected": False}, "The token is forgotten.")
    login = setup.connect(Caller.owner(), _secret("Token", token or "-") or "")
    return show({"connected": True, "login": login}, f"Connected as {login}.")


def _secret(label: str, given: str | None) -> str | None:
    """`-` keeps a secret out of the process list and the shell's history."""
    if given != "-":
        return given
    return str(click.prompt(label, hide_input=True, err=True)) if sys.stdin.isatty() else sys.stdin.readline()


@click.group()
def github() -> None:
    """Set up the GitHub App, and tie accounts to GitHub users."""


@github.group()
def app() -> None:
    """The GitHub App, by which access to team domains follows their repositories."""


@app.command("set")
@click.option("--app-id", type=click.IntRange(1))
@click.option("--private-key", type=click.File("rb"), help="The .pem file that GitHub generated.")
@click.option("--client-id", help="Taken from GitHub unless given.")
@click.option(
    "--client-secret", metavar="-", help="For sign-in. With -, it is asked for or read from a pipe."
)
@click.option("--webhook-secret", metavar="-", help="With -, it is asked for or read from a pipe.")
def set_app(
    app_id: int | None, private_key: BinaryIO | None, client_id: str | None, **secrets: str | None
) -> None:
    """Give the instance its App, or change a part of it. Then say what is still missing."""
    setup.set_app(
        Caller.owner(),
        app_id,
        private_key=private_key.read().decode(errors="replace") if private_key else None,
        client_id=client_id,
        client_secret=_secret("Client secret", secrets["client_secret"]),
        webhook_secret=_secret("Webhook secret", secrets["webhook_secret"]),
    )
    _show_report(diagnosis.examine(Caller.owner()))


@app.command()
def status() -> None:
    """Ask GitHub which permission or setting is missing. Exits 1 if one is."""
    _show_report(report := diagnosis.examine(Caller.owner()))
    if report["problems"] or not report["app_id"]:
        raise click.exceptions.Exit(1)


def _show_report(report: dict[str, Any]) -> None:
    lines = [*diagnosis.summary(report), *(f"problem: {problem}" for problem in report["problems"])]
    show(report, "\n".join(lines))


@github.command()
@click.argument("account")
@click.argument("login")
def link(account: str, login: str) -> None:
    """Link an account, such as an agent's, to the GitHub user who has this login today."""
    user = people.link(Caller.owner(), account, login)
    show(
        {"account": account, "github_id": user.id, "login": user.login},
        f"Linked {account} to {user.login} (id {user.id}).",
    )


@github.command()
@click.argument("account")
def unlink(account: str) -> None:
    """Unlink an account from its GitHub user."""
    people.unlink(Caller.owner(), account)
    show({"account": account, "github_id": None}, f"Unlinked {account}.")


@github.command()
def waiting() -> None:
    """List the people who signed in with GitHub and wait to be admitted."""
    rows = queries.waiting(Caller.owner())
    cells = [
        (row["login"], row["github_id"], row["display"], f"{row['asked_at']:%Y-%m-%d %H:%M}") for row in rows
    ]
    show(rows, table(("LOGIN", "ID", "NAME", "ASKED"), cells) if rows else "Nobody is waiting.")


@github.command()
@click.argument("login")
@click.option("--role", default="viewer", metavar="none|viewer|editor|admin", help="Of the new account.")
@click.option("--account", default="", help="Link them to this account instead of making one.")
def admit(login: str, role: str, account: str) -> None:
    """Admit someone who is waiting."""
    name = people.admit(Caller.owner(), login, role=role, account=account)
    show({"account": name, "login": login}, f"{login} now signs in as {name}.")


@github.command()
@click.argument("login")
def dismiss(login: str) -> None:
    """Take someone off the waiting list."""
    people.dismiss(Caller.owner(), login)
    show({"dismissed": login}, f"Dismissed {login}.")
