"""Finding the apps' `tools.py` and `api.py` by dotted name, since this package imports none above it."""

from importlib import import_module
from importlib.util import find_spec

from django.apps import apps

# What has doors without being a Django app.
_OTHERS = (
    "crystalline_web.engrams.evolve",
    "provisioning",
)


def mount(door: str) -> None:
    """Import that module of each of our apps, which registers what it declares."""
    ours = (
        app.name for app in apps.get_app_configs() if app.name.startswith(("crystalline_web", "reflection"))
    )
    for package in (*ours, *_OTHERS):
        if find_spec(f"{package}.{door}"):
            import_module(f"{package}.{door}")
