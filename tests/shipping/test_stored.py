"""An instance that the first format stored opens whole. `format-1/` is never made again.

It is the demo's club, with a virtual domain and an account that came after the treasurer's yes.
"""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from django.db import connection

from crystalline_web import config
from tests.processes import crystalline

STORED = Path(__file__).with_name("format-1")
API = "/api/v1/domains"


@pytest.fixture
def restored(tmp_path):
    """On another machine, where the folders have other paths. Gives its environment."""
    if connection.vendor != "sqlite":
        pytest.skip("the stored database is SQLite's")
    shutil.unpack_archive(STORED / "domains.zip", folder := tmp_path / "elsewhere")
    domains = {one.name: {"path": str(one)} for one in folder.iterdir()} | {"scratch": {"kind": "virtual"}}
    config.config_file().parent.mkdir(parents=True)
    config.config_file().write_text(yaml.safe_dump({"domains": domains}))
    done = crystalline("instance", "restore", str(STORED / "instance.zip"), env=dict(os.environ))
    assert (done.returncode, done.stderr) == (0, "")
    return dict(os.environ)


def test_the_first_format_opens_whole(restored, serve, tmp_path):
    files = {path: path.read_bytes() for path in (tmp_path / "elsewhere").rglob("*") if path.is_file()}
    http = serve(env=restored).http

    def get(path, **options):
        return http.get(f"{API}/{path}", **options).raise_for_status().text

    member = {"Authorization": f"Bearer {(STORED / 'member-token.txt').read_text().strip()}"}
    dune = get("club/reflections/dune.md", headers=member)
    assert "pays half of your first copy" in dune and "Could the club buy one for the shelf?" in dune
    assert "mends its roof" not in get("club/reflections/welcome.md", headers=member)
    assert "no folder of its own" in get("scratch/engrams/kept-by-the-server", headers=member)
    assert http.get(f"{API}/committee/reflections/spending.md", headers=member).status_code == 404
    by_title = http.get("/api/v1/search?q=serve&search_type=title", headers=member).json()["hits"]
    assert [hit["permalink"] for hit in by_title] == ["kept-by-the-server"]

    def sign_in(name):
        http.cookies.clear()
        http.get("/login")
        form = {"username": name, "password": "a password from the first format"}
        done = http.post("/login", data=form | {"csrfmiddlewaretoken": http.cookies["csrftoken"]})
        assert done.status_code == 302

    sign_in("chair")
    waiting = json.loads(get("club/reflection/review"))["items"]
    too_wide = {one["heading"] for one in waiting if one["what"] == "source_too_wide"}
    assert too_wide == {"Who pays", "A different room in May"}
    assert "What the year costs" in get("committee/reflections/spending.md")
    with closing(sqlite3.connect(config.state_dir() / "crystalline.db")) as database:
        assert ('["member"]',) in database.execute("SELECT people FROM reflection_threadrow").fetchall()
    assert {path: path.read_bytes() for path in files} == files
