import gc
import os

import pytest
from hypothesis import settings

from crystalline_web import config
from tests.processes import serve  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


# Slow, and about browsers, child processes, protocols or git more than about the database. Quicker tests put
# the same queries to PostgreSQL, and the team stack's tests drive a browser, runs and backups on it.
_ON_SQLITE_ALONE = (
    *("tests/browser/", "tests/runs/test_supervision.py", "tests/runs/test_fence.py"),
    *("tests/doors/test_dialogues.py", "tests/doors/test_connect.py", "tests/doors/test_proxy.py"),
    *("tests/backup/test_faults.py", "tests/backup/test_holds.py", "tests/github/test_share.py"),
    *("tests/github/test_laptop.py", "tests/proof/test_two_servers.py"),
    *("tests/doors/test_serve.py", "tests/doors/test_mcp.py", "tests/faults/test_server_kills.py"),
    *("tests/github/test_repository_half.py", "tests/github/test_following.py"),
    *("tests/backup/test_restore_and_purge.py", "tests/proof/test_machine.py::test_a_story_with_github"),
)


def pytest_collection_finish():
    # Or each full collection walks all that was imported.
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_collection_modifyitems(items):
    # The longest, which would otherwise keep one worker busy after the others have finished.
    items.sort(key=lambda one: not one.nodeid.startswith("tests/team/"))
    if os.environ.get("TEST_DATABASE_URL"):
        # The tests that use no database have run already.
        using = {"db", "transactional_db"}
        quick = [
            one for one in items if os.environ.get("TEST_ALL") or not one.nodeid.startswith(_ON_SQLITE_ALONE)
        ]
        items[:] = [
            one for one in quick if using & set(one.fixturenames) or one.get_closest_marker("django_db")
        ]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has a home of its own, so none can touch a real configuration."""
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    for name in list(os.environ):
        if name.startswith(("XDG_", "CRYSTALLINE_")) or name in ("DATABASE_URL", "REDIS_URL"):
            monkeypatch.delenv(name)
    config.forget()
    return folder


@pytest.fixture
def club(db, tmp_path):
    """The cast and their domains. Ask for `transactional_db` too when other threads must see them."""
    from tests.replay import club_in

    return club_in(tmp_path / "domains")
