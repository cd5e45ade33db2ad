"""In each fault nothing new is released, no work is lost, reading goes on, and it passes by itself."""

import time

import pytest

from crystalline_web.github import rest
from crystalline_web.jobs.models import Job
from reflection.backup import BRANCH, JOB, queries
from reflection.backup.models import Backup
from tests.backup.scenes import DUNE_FILES, copy_of, on_branch, pushes, settle
from tests.reflection.pages import LINE, section, write


def crowd(club):
    club.committee.direct |= {club.github.user(f"auditor-{number}"): "read" for number in range(110)}


FAULTS = {
    "down": lambda club: club.github.fail(),
    "slow": lambda club: setattr(club.github, "intercept", lambda request: time.sleep(1.2)),
    "rate-limited": lambda club: club.github.fail(status=429, retry_after=60),
    "lists down": lambda club: club.github.fail(lambda request: request.path.endswith("/collaborators")),
    "page two fails": lambda club: (
        crowd(club),
        club.github.fail(lambda request: request.query.get("page") == "2"),
    ),
    "git down": lambda club: club.github.fail(lambda request: ".git/" in request.path),
    "push rejected": lambda club: club.books.refuse_pushes(),
    "no write permission": lambda club: club.github.app.permissions.update(contents="read"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault(club, fault, monkeypatch, caplog):
    FAULTS[fault](club)
    with monkeypatch.context() as patch:
        patch.setattr(rest, "TIMEOUT_SECS", 1 if fault == "slow" else rest.TIMEOUT_SECS)
        settle(club)
    assert not on_branch(club) & DUNE_FILES
    assert ("rules.md" in on_branch(club)) == (fault in ("lists down", "page two fails"))
    assert section(club, "member", "Paperback")
    problem = queries.status(club.person("chair"), "club")["problem"]
    assert problem
    assert not any(token in problem + caplog.text for token in club.github.issued)

    club.github.recover()
    club.github.app.permissions["contents"] = "write"
    club.books.refuse_pushes(False)
    rest._limited_until.clear()
    settle(club, 61)
    assert LINE in copy_of(club, "dune.md")
    assert queries.status(club.person("chair"), "club")["problem"] is None


def test_the_wait_grows(club):
    club.github.fail()
    waits = []
    for _ in range(4):
        settle(club, 20)
        waits.append(round(Job.objects.get(name=JOB, key="club").due_at - time.time()))
    assert waits == sorted(set(waits))


def test_an_outage_takes_nothing_off_the_branch(club):
    settle(club)
    club.github.fail(lambda request: request.path.endswith("/collaborators"))
    write(club.person("chair"), path="rules.md", markdown="# Rules\n\nNew.\n")
    settle(club, 7200)
    assert "New." in copy_of(club, "rules.md")
    assert on_branch(club) >= DUNE_FILES


def test_a_hold_does_not_wait_for_the_lists(club):
    settle(club)
    club.github.fail(lambda request: request.path.endswith("/collaborators"))
    club.books.visibility = "public"
    club.github.announce("repository-publicized", club.books)
    club.work()
    assert not on_branch(club) & DUNE_FILES


def test_a_push_that_lost_a_race_is_judged_again_and_keeps_the_winner(club):
    def race(request):
        if request.is_push and pushes(club) == 1:
            club.books.commit({"notes.txt": "Kept"}, BRANCH)
            club.github.add_collaborator(club.books, "newcomer", silently=True)

    club.github.intercept = race
    settle(club)
    assert on_branch(club) >= {"notes.txt", "rules.md"}
    assert LINE not in club.books.everything(BRANCH)


def test_a_push_whose_end_was_not_seen_is_still_ours(club, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("reflection.backup.actions.push._note_pushed", lambda *_: 1 / 0)
        settle(club)
    club.path("club", "reflections/rules.md").unlink()
    settle(club)
    assert "rules.md" not in on_branch(club)


def test_a_busy_domain_spaces_its_pushes_but_not_its_holds(club):
    settle(club)
    Backup.objects.update(recent_pushes=[time.time()] * 6)
    write(club.person("chair"), path="rules.md", markdown="# Rules\n\nNew.\n")
    settle(club)
    assert pushes(club) == 1
    club.github.add_collaborator(club.books, "newcomer")
    club.work()
    assert not on_branch(club) & DUNE_FILES
