"""The disk or the database fails. Every door says so, nothing is half done, and all is well afterwards."""

import errno
import os
import resource
import signal
import sqlite3
from contextlib import closing
from itertools import count
from unittest.mock import Mock

import pytest
from django.db import connection

from crystalline_web.engrams import index
from tests.faults.forks import failing, forked
from tests.faults.scene import Scene, problems

pytestmark = pytest.mark.usefixtures("transactional_db")


@pytest.fixture
def scene(club):
    return Scene(club, "dune")


def at_each_door(scene):
    """A function that tries a write by tool, API and browser, and gives what each said."""
    client = scene.club.client("chair")
    client.raise_request_exception = False
    client.get("/d/club/reflection/dune.md")

    def knock():
        comment = "/d/club/reflection-comment/dune.md?section=a0000001"
        answers = [
            client.put("/api/v1/domains/club/reflections/new.md", {"markdown": "# New"}, "application/json"),
            client.post(comment, {"text": "Yes."}),
            client.post(comment, {"text": "Yes."}, headers={"HX-Request": "true"}),
            client.post("/d/club/reflection-new", {"title": "Solaris", "text": "Next."}),
        ]
        errors = [scene.change(kind).get("error", {}) for kind in ("write page", "answer", "edit engram")]
        said = [(one.status_code, one.text) for one in answers]
        return said + [({"unavailable": 503}.get(one.get("code")), one.get("message")) for one in errors]

    return knock


def check_refused(said, cause):
    assert [(status, cause in text.lower()) for status, text in said] == [(503, True)] * len(said)


def check_recovers(scene, files):
    assert scene.club.bytes_on_disk() == files
    index.sync()
    assert problems() == []
    assert "error" not in scene.change("write page")
    scene.check_private()


@pytest.mark.parametrize(("code", "cause"), [(errno.ENOSPC, "no space left"), (errno.EROFS, "read-only")])
def test_a_folder_that_takes_no_file(club, scene, code, cause):
    files = club.bytes_on_disk()
    check_refused(forked(at_each_door(scene), failing(club.folder, code)), cause)
    check_recovers(scene, files)


@pytest.mark.parametrize("kind", ["write page", "move page", "move engram"])
def test_a_disk_that_fills_up_midway(club, scene, kind):
    files, before = club.bytes_on_disk(), scene.state()
    for room in count():
        answer = forked(lambda: scene.change(kind), failing(club.folder, errno.ENOSPC, after=room))
        if "error" not in answer:
            break
        assert answer["error"]["code"] == "unavailable"
        assert (club.bytes_on_disk(), scene.state()) == (files, before)
    assert scene.state() != before


@pytest.mark.parametrize("hard_links", [True, False])
def test_a_move_between_domains_that_cannot_be_finished_keeps_the_text(club, scene, hard_links, monkeypatch):
    if not hard_links:
        monkeypatch.setattr(os, "link", Mock(side_effect=PermissionError))
    files, where = club.bytes_on_disk(), {"destination": "dune.md", "destination_domain": "sci-fi"}
    full = failing(club.folder, errno.ENOSPC, after=1)
    answer = forked(lambda: scene.ask("move_engram", identifier="dune", **where), full)
    assert answer["error"]["code"] == "unavailable"
    assert sum(b"Spice." in data for data in club.bytes_on_disk().values()) == 1
    assert club.bytes_on_disk() == files or not hard_links


def test_a_file_that_the_kernel_cuts_short(club, scene):
    def cap():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, 1_500_000))

    files, arguments = club.bytes_on_disk(), {"operation": "append", "content": "Sand. " * 300_000}
    answer = forked(lambda: scene.ask("edit_engram", identifier="dune", **arguments), cap)
    assert answer["error"]["code"] == "unavailable"
    check_recovers(scene, files)


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_a_vanished_volume(club, scene, mount_point_stays):
    files, before, knock = club.bytes_on_disk(), scene.state(), at_each_door(scene)
    root = club.path("club", "")
    away = root.rename(club.folder.with_name("away"))
    if mount_point_stays:
        root.mkdir()
    for _ in ("before a sync", "and after"):
        check_refused(knock(), "unavailable")
        index.sync()
    assert list(root.glob("*")) == []
    away.replace(root)
    index.sync()
    assert scene.state() == before
    check_recovers(scene, files)


def test_a_locked_database(club, scene):
    if connection.vendor != "sqlite":
        pytest.skip("a writer on PostgreSQL waits for its turn")
    files, before, knock = club.bytes_on_disk(), scene.state(), at_each_door(scene)
    connection.cursor().execute("PRAGMA busy_timeout = 1")
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as other:
        other.execute("BEGIN IMMEDIATE")
        check_refused(knock(), "database")
        assert scene.state() == before, "reading goes on"
    connection.close()
    check_recovers(scene, files)
