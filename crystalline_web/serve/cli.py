"""`crystalline serve`. It starts Django itself, once its options have become settings."""

import json
import os
from functools import partial

import click

from crystalline_web import boot, config
from crystalline_web.cli import output
from crystalline_web.serve import logs
from crystalline_web.serve.options import read_only_option
lazy from crystalline_web.access.actions.links import setup_path
lazy from crystalline_web.serve import instance, process


@click.command()
@click.option(
    "--http", "address", metavar="ADDR", help="Listen here, such as 0.0.0.0:7411. Port 0 is any free one."
)
@read_only_option
@click.option(
    "--web-only", is_flag=True, help="An extra process for Fluid and the API: no /mcp, watcher or jobs."
)
@click.option(
    "--workers", type=click.IntRange(1), default=1, help="With --web-only: this many on the one port."
)
@click.option(
    "--log-level",
    type=click.Choice(["debug", "info", "warning", "error"], case_sensitive=False),
    default="info",
    envvar=logs.LEVEL_VARIABLE,
    help="debug adds a line for each request and tool call.",
)
@click.option(
    "--adopt-key", is_flag=True, help="The database's secret key is lost: go on with this machine's."
)
def serve(address: str | None, web_only: bool, workers: int, log_level: str, adopt_key: bool) -> None:
    """Serve Fluid, the JSON API and MCP on one port."""
    if workers > 1 and not web_only:
        raise click.UsageError("--workers needs --web-only, because MCP sessions live in one process")
    os.environ[logs.LEVEL_VARIABLE] = log_level
    if adopt_key:
        boot.start()
        instance.adopt_key()
    announce = partial(_announce, as_json=output.wants_json(), first_run=not web_only)
    if workers > 1:
        process.serve_web_processes(address, announce, workers)
    else:
        process.serve(address, announce, web_only=web_only)


def _announce(url: str, *, as_json: bool, first_run: bool) -> None:
    path = setup_path() if first_run else None
    setup = path and (config.load().get("service.public_url") or url) + path
    text = f"Crystalline is at {url}" + (
        f"\nThere is no admin yet. Create the first one at {setup}" if setup else ""
    )
    click.echo(json.dumps({"url": url, "setup": setup}) if as_json else text)
