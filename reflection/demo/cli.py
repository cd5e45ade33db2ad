"""`crystalline demo`."""

import os
import secrets
import tempfile
from pathlib import Path

import click

from crystalline_web import boot, config
from crystalline_web.cli import output
from crystalline_web.config_keys import DEFAULT_ADDRESS
lazy from crystalline_web.serve.process import serve
lazy from reflection.demo import club


@click.command()
@click.option("--http", "address", metavar="ADDR", default=DEFAULT_ADDRESS, help="Where to listen.")
def demo(address: str) -> None:
    """Serve a small book club from a folder of its own, which goes when the server stops."""
    with tempfile.TemporaryDirectory(prefix="crystalline-demo-", ignore_cleanup_errors=True) as scratch:
        folder, password = Path(scratch).resolve(), secrets.token_urlsafe(9)
        _keep_to(folder)
        boot.start()
        club.set_up(folder / "domains", password)

        def announce(url: str) -> None:
            cast = output.table(("Sign in as", ""), ((name, about) for name, (_, about) in club.CAST.items()))
            lines = [
                f"The book club is at {url}\n\n{cast}\n\nPassword for all: {password}\n",
                f"Its files are in {folder / 'domains'}; edit one and reload.",
                "Ctrl-C stops the server and removes them.",
            ]
            facts = {"url": url, "password": password, "accounts": list(club.CAST), "folder": str(folder)}
            with context.scope(cleanup=False):
                output.show(facts, "\n".join(lines))

        context = click.get_current_context()
        serve(address, announce)


def _keep_to(folder: Path) -> None:
    """Nothing of the user's own configuration is read or written."""
    for name in list(os.environ):
        if name.startswith("CRYSTALLINE_") or name in ("DATABASE_URL", "REDIS_URL"):
            del os.environ[name]
    os.environ.update(XDG_CONFIG_HOME=str(folder / "config"), XDG_STATE_HOME=str(folder / "state"))
    os.environ["CRYSTALLINE_DOMAINS_ROOT"] = str(folder / "domains")
    config.forget()
