"""`crystalline connect`: to a Crystalline server, or to GitHub."""

import ipaddress
import sys
from pathlib import Path
from pkgutil import resolve_name
from urllib.parse import urlsplit

import click

from crystalline_web.cli import output
from crystalline_web.errors import Invalid
from crystalline_web.remote import client, connection
from crystalline_web.remote.connection import Connection
from crystalline_web.remote.sides import Sides

# Subcommands that other apps supply, by dotted name.
_ELSEWHERE = {"github": "crystalline_web.github.cli.github:connect"}


class _Connect(click.Group):
    """`connect URL` is short for `connect server URL`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        to_server = any("://" in word for word in args) and not self.commands.keys() & set(args)
        return super().parse_args(ctx, ["server", *args] if to_server else args)


@click.group(cls=_Connect, subcommand_metavar="URL | COMMAND [ARGS]...")
def connect() -> None:
    """With a URL, show that server's domains in this machine's MCP server, with your account's rights."""


@connect.command()
@click.argument("url")
@click.option(
    "--token", help="Your token on that server. Without it, it is asked for or read from standard input."
)
@click.option("--token-file", type=click.Path(path_type=Path), help="A file that holds the token.")
@click.option("--allow-http", is_flag=True, help="Send the token unencrypted to another machine.")
def server(url: str, token: str | None, token_file: Path | None, allow_http: bool) -> None:
    """Connect to the server at URL, in place of any other."""
    url = connection.server_url(url)
    if url.startswith("http:") and not (allow_http or _is_loopback(urlsplit(url).hostname or "")):
        raise Invalid(f"the token would travel to {url} unencrypted; use https, or pass --allow-http")
    if token_file:
        token = connection.token_from(token_file)
    elif token is None:
        token = (
            click.prompt("Token", hide_input=True, err=True) if sys.stdin.isatty() else sys.stdin.readline()
        )
    wanted = Connection(url, connection.checked_token(token))
    account, offered = client.offered(wanted)
    connection.store(wanted)
    _show(wanted, account, offered)


@connect.command()
def status() -> None:
    """Show the connected server and its domains."""
    if (current := connection.load()) is None:
        output.show({"url": None}, "This machine is connected to no server.")
    else:
        _show(current, *client.offered(current))


@connect.command()
def off() -> None:
    """Forget the connected server and its token."""
    connection.forget()
    if remaining := connection.load():
        raise Invalid(f"CRYSTALLINE_REMOTE_URL still names {remaining.url}; unset it")
    output.show({"url": None}, "This machine is connected to no server.")


def _show(current: Connection, account: str, offered: list[connection.Offered]) -> None:
    connection.remember(current, offered)
    sides = Sides(current, offered)
    rows = [
        {
            "name": name,
            "name_there": one.name,
            "engrams": "here" if name in sides.local else "server" if one.engrams else None,
            "pages": "server" if one.pages else None,
        }
        for name, one in sides.there.items()
    ]
    table = output.table(["DOMAIN", "THERE", "ENGRAMS", "PAGES"], (list(row.values()) for row in rows))
    text = f"Connected to {current.url} as {account}.\n" + (
        table if rows else "That account reads no domain yet."
    )
    output.show({"url": current.url, "account": account, "domains": rows}, text)


for _name, _target in _ELSEWHERE.items():
    connect.add_command(resolve_name(_target), _name)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
