"""Who gets what from each URL. Every area lists its routes as `ROWS` in a file `rows_AREA.py` here.

A file may also have `prepare(club)`, which sets the scene and returns values for the `{names}` in its
rows, and `hide(club)`, which changes only what nobody outside `committee` may read.
"""

import json
import re
import shutil
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

from django.db import transaction
from django.urls import URLResolver, get_resolver, resolve

from crystalline_web import config

EDITORS = "admin chair treasurer runner"
VIEWERS = f"{EDITORS} member"
SIGNED_IN = f"{VIEWERS} guest"
EVERYONE = f"{SIGNED_IN} visitor"
COMMITTEE = "admin chair treasurer"


def areas():
    paths = sorted(Path(__file__).parent.glob("rows_*.py"))
    return {path.stem.removeprefix("rows_"): import_module(f"tests.routes.{path.stem}") for path in paths}


@dataclass(frozen=True)
class Row:
    """Those `allowed` get through and those `forbidden` get 403.

    Of the rest, a visitor is asked to sign in and an account gets 404.
    """

    method: str
    url: str
    allowed: str
    forbidden: str = ""
    # A form, or JSON when the URL is the API's.
    data: dict = field(default_factory=dict)
    # What those allowed get, if it is 400 or more.
    status: int = 0

    def send(self, client, values):
        url, data = self.url.format_map(values), _filled(self.data, values)
        if url.startswith("/api/") and self.method != "GET":
            return client.generic(self.method, url, json.dumps(data), "application/json")
        return getattr(client, self.method.lower())(url, data or None)

    def expected(self, name):
        if name in self.allowed.split():
            return self.status or "through"
        if name in self.forbidden.split():
            return 403
        return "sign in" if name == "visitor" else 404

    @property
    def route(self):
        return resolve(self.url.format_map(_Ones()).partition("?")[0]).route


class _Ones(dict):
    def __missing__(self, name):
        return "1"


def _filled(data, values):
    if isinstance(data, dict):
        return {key: _filled(value, values) for key, value in data.items()}
    if callable(data):
        return data()
    return values[data[1:-1]] if isinstance(data, str) and data[1:-1] in values and data[0] == "{" else data


def outcome(response):
    if response.status_code == 401 or re.search(r"/login/?\?next=", response.get("Location", "")):
        return "sign in"
    return response.status_code if response.status_code >= 400 else "through"


def routes(resolver=None, prefix=""):
    """Every route that is mounted, as `resolve` names it."""
    for pattern in (resolver or get_resolver()).url_patterns:
        route = URLResolver._join_route(prefix, str(pattern.pattern))
        yield from routes(pattern, route) if isinstance(pattern, URLResolver) else [route]


@contextmanager
def undone(club):
    """Takes back what a request did to the database, the domains' folders and the configuration."""
    files, settings = club.bytes_on_disk(), config.config_file().read_bytes()
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
    if club.bytes_on_disk() != files:
        shutil.rmtree(club.folder)
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    if config.config_file().read_bytes() != settings:
        config.config_file().write_bytes(settings)
        config.forget()
