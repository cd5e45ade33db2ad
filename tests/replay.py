"""Setting the club up costs some hundred queries, so each process does it once and then copies the result."""

from pathlib import Path

from django.apps import apps
from django.db import connection

from crystalline_web import config
from crystalline_web.access import epoch
from crystalline_web.access.models import Epoch
from crystalline_web.engrams import fingerprints
from tests.club import Club

_recorded = {}


def _models():
    return [
        model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.app_label not in ("auth", "contenttypes")
    ]


_SEARCHED = ("engrams_search", "engrams_titles", "reflection_search")


def _without_models():
    parts = ("postings", "scopes") if connection.vendor == "postgresql" else ()
    return [*_SEARCHED, *(f"{table}_{part}" for table in _SEARCHED for part in parts), fingerprints.TABLE]


def _rows(table, columns="*"):
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {columns} FROM {table}")
        return table, [column[0] for column in cursor.description], cursor.fetchall()


def _record(folder):
    club = Club(folder)
    searched = "rowid, tokens, title, keywords, body, boost, tally"
    tables = [_rows(model._meta.db_table) for model in _models()] + [
        _rows(table, searched if table in _SEARCHED else "*") for table in _without_models()
    ]
    _recorded.update(
        folder=str(folder),
        tables=[table for table in tables if table[2]],
        files={path.relative_to(folder): data for path, data in club.bytes_on_disk().items()},
        config=config.config_file().read_text(),
    )
    return club


def club_in(folder: Path):
    with connection.cursor() as cursor:
        # These are no model's tables, so Django does not empty them after a test that commits.
        for table in _without_models():
            cursor.execute(f"DELETE FROM {table}")
    if config.load().overridden or config.config_file().exists() or Epoch.objects.exists():
        return Club(folder)
    if not _recorded:
        return _record(folder)

    def moved(value):
        return value.replace(_recorded["folder"], str(folder)) if isinstance(value, str) else value

    for relative, data in _recorded["files"].items():
        (folder / relative).parent.mkdir(parents=True, exist_ok=True)
        (folder / relative).write_bytes(data)
    config.config_file().parent.mkdir(parents=True, exist_ok=True)
    config.config_file().write_text(moved(_recorded["config"]))
    with connection.cursor() as cursor:
        for table, columns, rows in _recorded["tables"]:
            names, marks = (
                ", ".join(map(connection.ops.quote_name, columns)),
                ", ".join(["%s"] * len(columns)),
            )
            cursor.executemany(
                f"INSERT INTO {table} ({names}) VALUES ({marks})", [list(map(moved, row)) for row in rows]
            )
    epoch.bump()
    club = Club.__new__(Club)
    club.folder = folder
    return club
