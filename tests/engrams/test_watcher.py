import time

import pytest

from crystalline_web.access.actions import domains
from crystalline_web.engrams import folders, signals, watcher
from crystalline_web.engrams.queries import finding


def eventually(check):
    deadline = time.monotonic() + 20
    while not check():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def start(transactional_db, club):
    started = []

    def start_one():
        started.append(watcher.Watcher().start())
        assert started[-1].ready.wait(20)
        return started[-1]

    yield start_one
    for one in started:
        one.stop()


def test_the_watcher_follows_files_folders_and_new_domains(club, start):
    def paths(word):
        return [hit["path"] for hit in finding.search(club.owner, word)["hits"]]

    heard = set()

    def hear(paths, **_):
        heard.update(paths or ())

    def page_is_heard():
        club.put("club", "reflections/a.md", "A page")
        time.sleep(0.2)
        return "reflections/a.md" in heard

    signals.domain_synced.connect(hear)
    club.put("club", "a/early.md", "quince")
    first = start()
    assert paths("quince") == ["a/early.md"]
    start()
    club.path("club", "a").rename(club.path("club", "b"))
    eventually(lambda: paths("quince") == ["b/early.md"])
    club.put("club", "b/early.md", "medlar")
    eventually(lambda: paths("medlar"))
    eventually(page_is_heard)

    first.stop()
    club.path("orchard", "").mkdir()
    orchard = domains.add_domain(club.owner, "orchard", club.path("orchard", ""))
    club.put("orchard", "pear.md", "perry")
    eventually(lambda: paths("perry"))
    away = orchard.root.rename(club.path("away", ""))
    eventually(lambda: folders.stored(orchard.id).unavailable)
    (away / "pear.md").write_text("cider")
    away.rename(orchard.root)
    eventually(lambda: paths("cider"))
