"""`crystalline instance`. It starts Django itself, since a restore must work on a damaged database."""

import os
import time
from pathlib import Path

import click
lazy import django
lazy from django.apps import apps

from crystalline_web.cli.output import show
lazy from crystalline_web import boot
lazy from crystalline_web.instance import archive


@click.group()
def instance() -> None:
    """Back up and restore the database, the keys and virtual domains. Domain folders are not included."""


@instance.command()
@click.argument("target", type=Path, default=Path())
def backup(target: Path) -> None:
    """Write an archive to TARGET, a file or a folder. The server can keep running."""
    boot.start()
    if target.is_dir():
        target /= time.strftime("crystalline-%Y%m%d-%H%M%S.zip", time.gmtime())
    described = archive.write(target := target.absolute())
    value = {"path": str(target), "database": described["database"], "created_at": described["created_at"]}
    show(value, f"Wrote {target}. It holds the keys and the text of every domain, so keep it private.")


@instance.command()
@click.argument("source", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace a database that is in use. A copy of it is kept.")
def restore(source: Path, force: bool) -> None:
    """Put an archive back. Stop the server and its workers first."""
    if not apps.ready:
        os.environ["DJANGO_SETTINGS_MODULE"] = "crystalline_web.settings"
        django.setup()
    done = archive.restore(source, force=force)
    lines = [f"Restored the instance as it was at {done['created_at']}."]
    if done["former"]:
        lines.append(f"What it replaced is in {done['former']}.")
    if done["kept_private"]:
        lines.append(f"Private now, though the backup did not say so: {', '.join(done['kept_private'])}.")
    show(done, "\n".join(lines))
