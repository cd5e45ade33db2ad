"""When GitHub is asked, and what is remembered of a push."""

import shutil
import time

import pytest

from crystalline_web import manifest
from crystalline_web.engrams.actions import policies
from crystalline_web.errors import Conflict, Unavailable
from crystalline_web.github.errors import PushRejected
from crystalline_web.jobs.actions import Later
from crystalline_web.jobs.models import Job
from reflection.actions import pages, sharing
from reflection.backup.actions import push
from reflection.backup.actions.branch import Branch
from reflection.backup.models import Backup
from reflection.backup.plan import wanted
from tests.backup.scenes import DUNE_FILES, on_branch, pushes
from tests.club import manifest_text
from tests.reflection.pages import DUNE, newcomer, write


def back_up(club):
    push.back_up_if_needed(club.owner.domain("club"))


def after_the_fetch(monkeypatch, change):
    plain = Branch.fetch
    monkeypatch.setattr(Branch, "fetch", lambda branch: (plain(branch), change())[0])


@pytest.fixture
def plain(team):
    """One page that draws on nothing, and no backup yet."""
    write(team.add("club").person("chair"), markdown=DUNE)
    return team


def test_github_is_left_alone_while_there_is_no_page(team):
    team.add("club").github.requests.clear()
    back_up(team)
    assert not team.github.requests


def test_github_is_left_alone_if_reflection_went_off_before_the_first_backup(club):
    newcomer(club)
    club.put("club", "MANIFEST.md", manifest_text("club", "off"))
    club.github.requests.clear()
    back_up(club)
    assert not club.github.requests


def test_a_former_home_leaves_the_branch_to_the_new_one(plain):
    back_up(plain)
    policies.record(plain.owner.domain("club"), {"reflection_home": "http://127.0.0.1:1"})
    assert manifest.load(plain.path("club", "")).reflection_home
    plain.github.requests.clear()
    back_up(plain)
    assert not plain.github.requests
    with pytest.raises(Conflict, match="lives at"):
        wanted(plain.owner.domain("club"))


def test_a_backup_on_request_says_that_the_folder_is_lost(plain):
    shutil.rmtree(plain.path("club", "reflections"))
    with pytest.raises(Unavailable, match="missing or empty"):
        push.back_up_now(plain.owner, "club")


def test_a_backup_on_request_asks_for_the_readers_though_nothing_is_new(club):
    back_up(club)
    club.github.add_collaborator(club.books, "newcomer", silently=True)
    push.back_up_now(club.owner, "club")
    assert not on_branch(club) & DUNE_FILES


def test_a_reader_who_comes_during_the_fetch_counts_though_nothing_is_new(club, monkeypatch):
    back_up(club)
    Backup.objects.update(checked_at=1)
    after_the_fetch(monkeypatch, lambda: newcomer(club))
    back_up(club)
    assert not on_branch(club) & DUNE_FILES


def test_a_refused_push_is_not_repeated_while_the_branch_stands_still(plain):
    plain.books.refuse_pushes()
    with pytest.raises(PushRejected):
        back_up(plain)
    assert pushes(plain) == 1


@pytest.mark.parametrize("ages", [[70, 5, 4, 3, 2, 1], [30, 25, 20, 15, 12, 11]])
def test_only_a_seventh_push_in_a_minute_waits_and_only_ten_seconds(plain, ages):
    state = Backup.objects.create(domain_id=plain.owner.domain("club").id, recent_pushes=[time.time()] * 6)
    with pytest.raises(Later):
        back_up(plain)
    before = [time.time() - age for age in ages]
    Backup.objects.update(recent_pushes=before)
    back_up(plain)
    state.refresh_from_db()
    assert "dune.md" in on_branch(plain)
    assert state.recent_pushes == [*before[1:], state.checked_at]


def test_the_time_of_the_last_backup_moves_with_what_is_sent_or_deleted(plain):
    write(plain.person("chair"), path="rules.md", markdown="# Rules\n")
    assert push.back_up_now(plain.owner, "club")["last_backup"]
    Backup.objects.update(sent_at=0)
    pages.delete_page(plain.person("chair"), "club", "rules.md")
    assert push.back_up_now(plain.owner, "club")["last_backup"]


def test_a_copy_that_matches_a_file_here_is_removed_with_that_file(plain):
    back_up(plain)
    Backup.objects.all().delete()
    back_up(plain)
    assert pushes(plain) == 1
    pages.delete_page(plain.person("chair"), "club", "dune.md")
    back_up(plain)
    assert "dune.md" not in on_branch(plain)


def test_a_replaced_copy_no_longer_counts_as_drawing_on_its_old_source(club):
    back_up(club)
    assert Backup.objects.get().ours["dune.md"] == ["committee"]
    newcomer(club)
    sharing.remove_source_with_text(club.person("chair"), "club", "dune.md", "Paperback")
    back_up(club)
    assert Backup.objects.get().ours["dune.md"] == []


def test_a_reader_who_comes_during_the_first_push_wakes_the_backup(club, monkeypatch):
    Job.objects.all().delete()
    note = push._note_pushed
    with monkeypatch.context() as patch:
        patch.setattr(push, "_note_pushed", lambda *arguments: (note(*arguments), newcomer(club)))
        back_up(club)
    assert on_branch(club) >= DUNE_FILES
    club.work()
    assert not on_branch(club) & DUNE_FILES
