"""Two processes on one database, each race in both orders. TEST_DATABASE_URL runs them on PostgreSQL."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path

import pytest
from django.db import connection

from crystalline_web.access.actions import accounts, grants
from crystalline_web.errors import ReadersChanged
from reflection.actions import sharing
from reflection.backup import BRANCH
from reflection.question import NeedsYes
from tests.backup.scenes import on_branch, settle, share_the_line
from tests.fake_github.fixtures import app, github, team  # noqa: F401
from tests.fluid import scene
from tests.processes import shared_environment
from tests.reflection.pages import DUNE, LINE, items, read, write

pytestmark = pytest.mark.django_db(transaction=True)
SEQUELS = "## Sequels\n\nThe walrus borrows two.\n"


@contextmanager
def racer(*arguments):
    command, pipe = [sys.executable, "-m", "tests.proof.racer", *arguments], subprocess.PIPE
    options = {"cwd": Path(__file__).parents[2], "env": shared_environment(), "text": True}
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, **options) as process:
        try:
            yield process
            assert process.wait(120) == 0
        finally:
            process.kill()


def meanwhile(arguments, action):
    """Starts `action` while the other process is between its check and its commit. It has to wait."""

    def on_its_own_connection():
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool, racer(*arguments) as other:
        assert other.stdout.readline() == "paused\n"
        ours = pool.submit(on_its_own_connection)
        assert not wait([ours], 0.5).done
        other.stdin.close()
    return ours.result()


@pytest.fixture
def without_guest(club):
    """Then `club` may draw on `sci-fi`."""
    grants.remove_reflection_grant(club.owner, "club", "guest")
    return club


def test_a_grant_waits_for_a_write_and_does_not_get_its_text(without_guest):
    club, owner = without_guest, without_guest.owner
    meanwhile(["write", SEQUELS], lambda: grants.set_reflection_grant(owner, "club", "guest", "reader"))
    assert "walrus" in read(club, "member").markdown and "walrus" not in read(club, "guest").markdown


def test_a_write_waits_for_a_grant_and_is_judged_by_it(without_guest):
    chair = without_guest.person("chair")
    with pytest.raises(NeedsYes):
        meanwhile(
            ["grant"], lambda: write(chair, markdown=SEQUELS, sources={"Sequels": ["sci-fi:dune-sequels"]})
        )
    assert not without_guest.path("club", "reflections/dune.md").exists()


@pytest.fixture
def basis(club):
    scene.dune(club)
    scene.cite_committee_on_disk(club, LINE)
    return sharing.share_question(club.person("chair"), "club", "dune.md", scene.WIDE).basis


def test_a_new_reader_waits_for_a_yes_and_is_not_part_of_it(club, basis):
    owner = club.owner
    meanwhile(["say yes", scene.WIDE, basis], lambda: accounts.add_account(owner, "newcomer"))
    assert LINE in read(club, "member").markdown and LINE not in read(club, "newcomer").markdown
    assert len(items(club)) == 1


def test_a_yes_waits_for_a_new_reader_and_is_refused(club, basis):
    chair = club.person("chair")
    with pytest.raises(ReadersChanged):
        meanwhile(["add a reader"], lambda: sharing.disclose(chair, "club", "dune.md", scene.WIDE, basis))
    assert LINE not in read(club, "member").markdown + read(club, "newcomer").markdown


@pytest.mark.parametrize("moment", ["before it asks for the readers", "while it pushes"])
def test_a_new_collaborator_against_a_push(team, moment):  # noqa: F811
    """Git has no transaction with GitHub's access, so a push under way lands and is then taken back."""
    write(team.add("club", "committee").person("chair"), markdown=DUNE)
    write(team.person("chair"), path="rules.md", markdown="# Rules\n")
    share_the_line(team)
    late, arrived, added = moment == "while it pushes", threading.Event(), threading.Event()

    def stop_once(request):
        if (request.is_push if late else request.path.endswith("/info/refs")) and not arrived.is_set():
            arrived.set()
            added.wait(60)

    team.github.intercept = stop_once
    with racer("push"):
        assert arrived.wait(120)
        team.github.add_collaborator(team.books, "newcomer", silently=not late)
        added.set()
    assert (LINE in team.books.everything(BRANCH)) == late
    settle(team)
    settle(team)
    assert "dune.md" not in on_branch(team) and "rules.md" in on_branch(team)
