"""A whole database as one file, by each database's own tools, so that even its id counters survive."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from django.db import connection

from crystalline_web.errors import Unavailable

# What the copy raises past Django, when the file is damaged.
ERRORS = (sqlite3.DatabaseError,)


def dump(target: Path) -> None:
    """One moment of the database, while others go on writing."""
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        with closing(sqlite3.connect(target)) as copy:
            connection.connection.backup(copy)
    else:
        _postgres("pg_dump", "--no-owner", "--no-privileges", f"--file={target}")


def load(source: Path) -> None:
    """Replace the database, all at once or not at all."""
    if connection.vendor == "sqlite":
        _replace_file(source, Path(connection.settings_dict["NAME"]))
        return
    tables = ", ".join(map(connection.ops.quote_name, connection.introspection.table_names()))
    connection.close()
    clear = [f"--command=DROP TABLE {tables} CASCADE"] if tables else []
    _postgres(
        "psql", "--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", *clear, f"--file={source}"
    )


def _replace_file(source: Path, database: Path) -> None:
    """By a rename, which also works when the old file is too damaged to open."""
    connection.close()
    staged = shutil.copyfile(source, f"{database}.restoring")
    for suffix in ("-wal", "-shm"):
        Path(f"{database}{suffix}").unlink(missing_ok=True)
    os.replace(staged, database)


def _postgres(program: str, *options: str) -> None:
    command, variables = connection.client.settings_to_cmd_args_env(
        connection.settings_dict, ["--no-password", *options]
    )
    if not shutil.which(program):
        raise Unavailable(f"this needs {program}; install PostgreSQL's client programs")
    done = subprocess.run(
        [program, *command[1:]], env=os.environ | (variables or {}), capture_output=True, text=True
    )
    if done.returncode:
        raise Unavailable(f"{program} failed: {' '.join(done.stderr.split()[-60:])}")
