"""A worker is killed in a pull or a backup. The next one finishes it, and nothing held reaches the branch."""

import random
import time
from itertools import count

import pytest

from crystalline_web.engrams import index
from crystalline_web.github.actions import pull
from crystalline_web.jobs import actions as jobs
from crystalline_web.mcp import calls
from reflection.backup import BRANCH, queries
from reflection.backup.models import Backup
from tests.backup.scenes import copy_of, on_branch, settle
from tests.club import engram_text
from tests.fake_github.fixtures import app, github, team  # noqa: F401
from tests.faults.forks import KILLED, KILLS, forked, killed_at, killed_within
from tests.faults.scene import PAGE
from tests.reflection.pages import LINE, write

pytestmark = pytest.mark.usefixtures("transactional_db")


def kill_again_and_again(turn):
    """`turn(number, *faults)` says whether its worker was killed. First at each step, then at random."""
    numbers, began = count(), time.monotonic()
    assert not turn(next(numbers))
    seconds, chance, kills = time.monotonic() - began, random.Random(1), 0
    assert next(step for step in count() if not turn(next(numbers), killed_at(step))) >= 2
    while kills < KILLS:
        kills += turn(next(numbers), killed_within(chance.uniform(0.001, seconds / 2)))


def test_a_killed_pull(team):  # noqa: F811
    club = team.add("club")
    club.put("club", "mine.md", mine := engram_text("Mine", "Not shared yet."))

    def turn(number, *faults):
        texts = {f"{name}.md": engram_text(name, f"turn{number}x") for name in ("kept", f"only-{number}")}
        gone = {f"club/only-{number - 1}.md": None} if number else {}
        club.books.commit({f"club/{name}": text for name, text in texts.items()} | gone)
        killed = forked(lambda: bool(pull.update(club.owner, "club")), *faults) == KILLED
        [status] = pull.update(club.owner, "club")["domains"]
        index.sync()
        assert ([one["path"] for one in status["changes"]], status["conflicts"]) == (["mine.md"], [])
        for name, text in (texts | {"mine.md": mine}).items():
            assert club.path("club", name).read_text() == text
        assert not club.path("club", f"only-{number - 1}.md").exists()
        assert calls.result(club.agent("member"), "search_engrams", query=f"turn{number}x")["total"] == 2
        return killed

    kill_again_and_again(turn)


def test_a_killed_backup(team):  # noqa: F811
    club = team.add("club", "committee")
    club.put("club", "reflections/held.md", PAGE)
    index.sync()
    settle(club)

    def turn(number, *faults):
        write(club.person("chair"), path="rules.md", markdown=f"# Rules\n\nturn{number}x\n")
        # Pushes in quick succession would be spaced out.
        Backup.objects.update(recent_pushes=[])
        club.wait(90)
        killed = forked(lambda: jobs.run_due() or True, *faults) == KILLED
        settle(club, 90)
        assert f"turn{number}x" in copy_of(club, "rules.md")
        assert queries.status(club.person("chair"), "club")["problem"] is None
        assert "held.md" not in on_branch(club)
        return killed

    kill_again_and_again(turn)
    assert LINE not in club.books.everything(BRANCH)
