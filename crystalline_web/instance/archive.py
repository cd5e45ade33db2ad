"""The archive: a ZIP file with a description, the database, `config.yaml` and part of the state folder."""

import json
import os
import shutil
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from filelock import FileLock, Timeout

from crystalline_web import __version__, config, files
from crystalline_web.access.actions.restoring import keep_private, private_names
from crystalline_web.errors import Conflict, Invalid
from crystalline_web.instance import databases
from crystalline_web.serve.instance import lock_file

FORMAT = 1
KEYS = ("secret.key", "github.json")


def write(target: Path) -> dict[str, Any]:
    """Only its owner may read the archive. It appears whole or not at all."""
    if target.exists():
        raise Conflict(f"{target} exists already; name another file")
    if not target.parent.is_dir():
        raise Invalid(f"there is no folder {target.parent}")
    state = config.state_dir()
    described = {
        "format": FORMAT,
        "version": __version__,
        "database": connection.vendor,
        "created_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "migrations": sorted(MigrationRecorder(connection).applied_migrations()),
    }
    kept = [*(state / name for name in KEYS), *sorted(state.glob("virtual/**/*"))]
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".crystalline-") as scratch:
        dumped, staged = Path(scratch, "database"), Path(scratch, "archive")
        databases.dump(dumped)
        with zipfile.ZipFile(
            staged, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive:
            archive.writestr("instance.json", json.dumps(described))
            archive.write(dumped, "database")
            archive.writestr("config.yaml", files.read(config.config_file()) or b"")
            for path in filter(Path.is_file, kept):
                archive.write(path, Path("state", path.relative_to(state)))
        staged.chmod(0o600)
        with staged.open("rb") as written:
            os.fsync(written.fileno())
        staged.rename(target)
    return described


def restore(source: Path, *, force: bool) -> dict[str, Any]:
    """What it replaces is kept in the state folder. Nothing that is private now becomes shared."""
    with _alone(), _unpacked(source) as (folder, described):
        in_use = _in_use()
        if in_use and not force:
            raise Conflict("this instance has accounts or domains of its own; --force replaces its database")
        former, private = _set_aside() if in_use else None, private_names()
        databases.load(folder / "database")
        _restore_state(folder / "state")
        call_command("migrate", verbosity=0, skip_checks=True)
        closed = keep_private(private)
        _restore_configuration(folder / "config.yaml")
    return {"created_at": described["created_at"], "former": former, "kept_private": closed}


@contextmanager
def _alone() -> Iterator[None]:
    """A process that went on would keep the old key, and on SQLite the old file."""
    with ExitStack() as locks:
        try:
            for role in ("server", "stand-in"):
                locks.enter_context(FileLock(lock_file(role)).acquire(timeout=0.5))
        except Timeout:
            raise Conflict("'crystalline serve' or 'crystalline mcp' is running; stop it first") from None
        yield


@contextmanager
def _unpacked(source: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Every byte is checked before anything is replaced."""
    with tempfile.TemporaryDirectory(dir=config.state_dir(), prefix=".restore-") as scratch:
        try:
            with zipfile.ZipFile(source) as archive:
                described = json.loads(archive.read("instance.json"))
                _check(described)
                for needed in ("database", "config.yaml", "state/secret.key"):
                    archive.getinfo(needed)
                archive.extractall(scratch)
        except zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError:
            raise Invalid(f"{source} is damaged, or was not made by 'crystalline instance backup'") from None
        yield Path(scratch), described


def _check(described: dict[str, Any]) -> None:
    known = MigrationLoader(None).disk_migrations
    if described["format"] != FORMAT or any(tuple(one) not in known for one in described["migrations"]):
        raise Invalid(f"the backup is from Crystalline {described['version']}, which is newer; upgrade first")
    if described["database"] != connection.vendor:
        raise Invalid(
            f"the backup is of a {described['database']} database, and this instance has {connection.vendor}"
        )


def _in_use() -> bool:
    """A database that cannot be read may hold anything."""
    try:
        tables = {"accounts_account", "domains_domain"} & set(connection.introspection.table_names())
        with connection.cursor() as cursor:
            for table in tables:
                cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
                if cursor.fetchone():
                    return True
    except DatabaseError:
        return True
    return False


def _set_aside() -> Path:
    state = config.state_dir()
    folder = Path(tempfile.mkdtemp(dir=state, prefix=time.strftime("before-restore-%Y%m%d-")))
    with suppress(DatabaseError, *databases.ERRORS):
        write(folder / "instance.zip")
        return folder / "instance.zip"
    # Too damaged to back up: its files are kept as they are.
    name = connection.settings_dict["NAME"]
    for path in (*(state / key for key in KEYS), *(Path(f"{name}{end}") for end in ("", "-wal"))):
        if path.is_file():
            shutil.copy2(path, folder)
    if (state / "virtual").is_dir():
        shutil.copytree(state / "virtual", folder / "virtual")
    return folder


def _restore_state(folder: Path) -> None:
    """Engrams that a virtual domain has gained since are left in place."""
    for path in filter(Path.is_file, folder.rglob("*")):
        files.write(config.state_dir() / path.relative_to(folder), path.read_bytes(), mode=0o600)


def _restore_configuration(saved: Path) -> None:
    """`config.yaml` says what is on this machine, so one that lists domains stays. So does the database."""
    before = config.load()
    if before.domains:
        return
    files.write(Path(os.path.realpath(config.config_file())), saved.read_bytes(), mode=0o600)
    config.forget()
    if config.load().get("database.url") != before.get("database.url"):
        config.store("database.url", before.get("database.url"))
