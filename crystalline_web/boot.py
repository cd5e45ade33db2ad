"""Starting Django for a command, with the database created and migrated."""

import gc
import os
from importlib.util import find_spec

import django
from django.apps import apps
lazy from django.core.management import call_command
lazy from django.db import DatabaseError, connection
lazy from filelock import FileLock

from crystalline_web import config
from crystalline_web.errors import Unavailable


def start() -> None:
    if apps.ready:
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "crystalline_web.settings"
    # Requests leave few cycles, and with the default the collector walks the caches for a tenth of the time.
    # The youngest are still collected a few at a time, or that pause would show in a request.
    gc.set_threshold(5_000, 40)
    django.setup()
    if _unapplied():
        _migrate()


def _unapplied() -> bool:
    """Compare file names with the applied rows, which is far quicker than loading each migration."""
    try:
        connection.ensure_connection()
        if "django_migrations" not in connection.introspection.table_names():
            return True
    except DatabaseError as error:
        raise Unavailable(f"the database cannot be opened: {str(error).splitlines()[0]}") from None
    with connection.cursor() as cursor:
        cursor.execute("SELECT app, name FROM django_migrations")
        applied = set(cursor.fetchall())
    for app in apps.get_app_configs():
        spec = find_spec(f"{app.name}.migrations")
        for folder in (spec.submodule_search_locations or []) if spec else []:
            names = (name.removesuffix(".py") for name in os.listdir(folder) if name[0].isdigit())
            if any((app.label, name) not in applied for name in names):
                return True
    return False


def _migrate() -> None:
    with FileLock(config.state_dir() / "migrate.lock"):
        call_command("migrate", verbosity=0, skip_checks=True)
