import pytest

from reflection.actions import threads
from tests.backup.scenes import share_the_line
from tests.fake_github.fixtures import app, github, team  # noqa: F401
from tests.reflection.pages import DUNE, write
from tests.replay import club_in


@pytest.fixture
def club(team):  # noqa: F811
    """The Dune page has a line from `committee`, shared on purpose, and a thread; no backup yet."""
    team.add("club", "committee")
    write(team.person("chair"), markdown=DUNE)
    write(team.person("chair"), path="rules.md", markdown="# Rules\n\n![Logo](assets/logo.png)\n")
    threads.open_thread(team.person("member"), "club", "dune.md", "Why no hardback?", section="Paperback")
    for name in ("logo.png", "receipt.png"):
        team.put("club", f"reflections/assets/{name}", f"picture of the {name}")
    share_the_line(team)
    return team


@pytest.fixture
def local(db, tmp_path):
    """The club with no GitHub and no page, for what is decided before anything is pushed."""
    return club_in(tmp_path / "domains")
