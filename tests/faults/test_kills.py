"""A writer is killed. After the next sync its change is there whole or not at all, and nothing leaks."""

import random
import time
from itertools import count

import pytest

from crystalline_web.engrams import index, tasks
from crystalline_web.mcp import calls
from tests.club import engram_text
from tests.faults.forks import KILLED, KILLS, forked, killed_after, killed_at
from tests.faults.scene import CHANGES, PAGE, Scene, problems

pytestmark = pytest.mark.usefixtures("transactional_db")


def undisturbed(club, kind):
    """The states before and after, and the CPU time between them."""
    scene = Scene(club, "undisturbed")
    before = scene.state()

    def timed():
        start = time.process_time()
        assert "error" not in scene.change(kind)
        return time.process_time() - start

    seconds = forked(timed)
    assert before != scene.state()
    return before, scene.state(), seconds


def interrupted(club, name, kind, fault, before, after):
    """Whether the fault struck."""
    scene = Scene(club, name)
    answer = forked(lambda: scene.change(kind), fault)
    index.sync()
    if answer == KILLED and scene.state() == before:
        assert "error" not in scene.change(kind)
    assert scene.state() == after
    assert problems() == []
    scene.check_private()
    return answer == KILLED


@pytest.mark.parametrize("kind", CHANGES)
def test_killed_at_each_step(club, kind):
    before, after, _ = undisturbed(club, kind)
    steps = next(n for n in count() if not interrupted(club, f"step{n}", kind, killed_at(n), before, after))
    assert steps >= 2


@pytest.mark.skipif(not KILLS, reason="the long form: make test-faults")
@pytest.mark.parametrize("kind", CHANGES)
def test_killed_at_random(club, kind):
    before, after, seconds = undisturbed(club, kind)
    chance, names, kills = random.Random(kind), count(), 0
    while kills < KILLS:
        fault = killed_after(chance.uniform(0.0001, seconds))
        kills += interrupted(club, f"round{next(names)}", kind, fault, before, after)


def test_a_killed_sync_is_finished_by_the_next(club):
    chance = random.Random(1)
    for turn in range(KILLS or 3):
        for number in range(30):
            club.put("club", f"note-{number}.md", engram_text(f"Note {number}", f"turn{turn}x"))
            club.put("club", f"reflections/{number}.md", PAGE.replace("reprint", f"turn{turn}x"))
        fault = killed_after(chance.uniform(0.001, 0.05)) if turn > 2 else killed_at(turn)
        assert forked(lambda: bool(index.sync()), fault) == KILLED or turn > 2
        index.sync()
        assert hits(club, "read_reflection", domain="club", query=f"turn{turn}x") == 30
        assert hits(club, "read_reflection", domain="club", query="walrus") == 0
        assert hits(club, "search_engrams", query=f"turn{turn}x") == 30


def hits(club, tool, **arguments):
    return calls.result(club.agent("member"), tool, **arguments)["total"]


def test_what_a_killed_writer_staged_is_cleared_away_later(club, monkeypatch):
    scene = Scene(club, "dune")
    own = club.put("club", ".notes.tmp", "A user's.")
    assert forked(lambda: scene.change("write page"), killed_at(0)) == KILLED
    tasks.tidy()
    assert len(list(club.folder.rglob("*.tmp"))) > 1, "a live writer may still need them"
    monkeypatch.setattr(tasks, "ABANDONED_AFTER", 0)
    tasks.tidy()
    assert list(club.folder.rglob("*.tmp")) == [own]
