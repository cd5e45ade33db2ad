"""What goes to the branch, and what is held."""

import shutil

import pytest

from crystalline_web import config, manifest
from crystalline_web.access.actions import accounts, grants
from crystalline_web.engrams.actions import policies
from crystalline_web.errors import Conflict, Forbidden
from crystalline_web.jobs import actions as jobs
from reflection.actions import pages, sharing
from reflection.backup import BRANCH, queries
from reflection.backup.actions import push
from reflection.backup.models import Backup
from tests.backup.scenes import DUNE_FILES, copy_of, on_branch, pushes, settle, share_again
from tests.club import SECRET, manifest_text
from tests.reflection.pages import DUNE, LINE, edit_on_disk, items, section, write

RULES = {"rules.md", "assets/logo.png"}


def test_changes_go_out_in_one_push_with_no_engram_and_no_private_name(club):
    settle(club)
    assert on_branch(club) >= DUNE_FILES | RULES
    assert pushes(club) == 1
    assert all(path.startswith("club/reflections/") for path in club.books.paths(BRANCH))
    everything = club.books.everything(BRANCH)
    assert LINE in everything
    assert "sealed:" in everything
    assert not any(word in everything for word in ("committee", "budget", "Solaris"))
    club.github.requests.clear()
    accounts.add_account(club.owner, "bystander", role="none")
    settle(club)
    assert not club.github.requests


def test_a_new_collaborator_takes_the_page_off_until_it_is_shared_again(club, caplog):
    settle(club)
    club.github.add_collaborator(club.books, "newcomer")
    club.work()
    assert on_branch(club) >= RULES
    assert not on_branch(club) & DUNE_FILES
    assert "holds back dune.md" in caplog.text
    assert section(club, "member", "Paperback")
    share_again(club)
    settle(club)
    assert on_branch(club) >= DUNE_FILES


def test_a_new_reader_on_the_server_holds_the_page_too(club):
    settle(club)
    accounts.add_account(club.owner, "newcomer")
    club.work()
    assert not on_branch(club) & DUNE_FILES


def test_only_those_who_get_the_item_learn_of_the_hold(club):
    settle(club)
    before = queries.status(club.person("runner"), "club")
    club.github.add_collaborator(club.books, "newcomer")
    Backup.objects.update(sent_at=1)
    club.work()
    assert queries.status(club.person("runner"), "club") == before | {"last_backup": "1970-01-01T00:00:01Z"}
    assert [one["path"] for one in queries.status(club.person("chair"), "club")["held"]] == ["dune.md"]
    assert "dune" not in club.books.git("log", "--format=%B", BRANCH).decode()
    with pytest.raises(Forbidden):
        queries.status(club.person("member"), "club")


def test_a_collaborator_added_with_no_webhook_never_sees_the_text(club):
    club.github.add_collaborator(club.books, "newcomer", silently=True)
    settle(club)
    assert on_branch(club) >= RULES
    assert LINE not in club.books.everything(BRANCH)
    assert [item["path"] for item in items(club)] == ["dune.md"]


@pytest.mark.parametrize("moment", ["/info/refs", "/collaborators"])
def test_a_page_edited_on_disk_just_before_the_push_is_held(club, moment):
    def edit(request):
        if request.path.endswith(moment):
            club.put("club", "reflections/rules.md", f"# Rules\n\n{SECRET}\n")

    club.github.intercept = edit
    settle(club)
    assert "dune.md" in on_branch(club)
    assert "zebra" not in club.books.everything(BRANCH)


def test_a_block_that_cannot_be_read_is_held(club):
    settle(club)
    edit_on_disk(club, "sources:", "sources: [")
    push.back_up_now(club.owner, "club")
    assert not on_branch(club) & DUNE_FILES
    pages.restore_block(club.person("chair"), "club", "dune.md")
    settle(club)
    assert on_branch(club) >= DUNE_FILES


def test_removing_the_source_and_its_text_brings_the_rest_back(club):
    club.github.add_collaborator(club.books, "newcomer")
    settle(club)
    sharing.remove_source_with_text(club.person("chair"), "club", "dune.md", "Paperback")
    settle(club)
    assert "Our book for the spring" in copy_of(club, "dune.md")
    assert not any(words in club.books.everything(BRANCH) for words in ("walrus", "picture of the receipt"))


def test_it_removes_only_what_it_saw_go(club):
    club.books.commit({"club/reflections/from-elsewhere.md": "# Kept\n", "notes.txt": "Kept"}, BRANCH)
    settle(club)
    pages.move_page(club.person("chair"), "club", "dune.md", "arrakis.md")
    pages.delete_page(club.person("chair"), "club", "rules.md")
    settle(club)
    found = on_branch(club)
    assert found >= {"from-elsewhere.md", "notes.txt", "arrakis.md", "arrakis.threads.md"}
    assert not found & {"dune.md", "dune.threads.md", "rules.md"}


@pytest.mark.parametrize("mishap", ["the folder is lost", "Reflection is off"])
def test_while_pages_are_not_served_nothing_is_deleted_and_holds_go_on(club, mishap):
    settle(club)
    before = on_branch(club)
    if mishap == "the folder is lost":
        shutil.rmtree(club.path("club", "reflections"))
    else:
        club.put("club", "MANIFEST.md", manifest_text("club", "off"))
    jobs.enqueue("backup.push", "club")
    club.work()
    assert on_branch(club) == before
    club.github.add_collaborator(club.books, "newcomer")
    club.work()
    assert on_branch(club) == before - DUNE_FILES


def test_a_held_page_that_someone_pushes_back_goes_again(club):
    club.github.add_collaborator(club.books, "newcomer")
    settle(club)
    club.books.commit({"club/reflections/dune.md": LINE}, BRANCH)
    club.github.announce("push", club.books, ref=f"refs/heads/{BRANCH}", after=club.books.head(BRANCH))
    settle(club)
    assert "dune.md" not in on_branch(club)
    club.books.commit({"club/reflections/dune.md": LINE}, BRANCH)
    jobs.schedule_periodic()
    Backup.objects.update(checked_at=1)
    club.work()
    assert "dune.md" not in on_branch(club)


def test_domains_share_the_branch_and_name_what_its_readers_may_open(team):
    team.add("club", "sci-fi")
    grants.set_reflection_grant(team.owner, "club", "guest", "reader")
    write(team.person("chair"), markdown=DUNE)
    write(
        team.person("chair"),
        "sci-fi",
        markdown=DUNE,
        sources={"Paperback": ["crystalline://club/reading-list"]},
    )
    settle(team)
    assert "dune.md" in on_branch(team)
    copy = team.books.read("sci-fi/reflections/dune.md", BRANCH)
    assert copy == team.path("sci-fi", "reflections/dune.md").read_bytes()
    assert b"reading-list" in copy


def test_only_the_home_serves_and_backs_up(team):
    team.books.commit({"club/MANIFEST.md": manifest_text("club", "off")})
    config.store("service.public_url", "http://127.0.0.1:1")
    policies.set_policies(team.add("club").owner, "club", {"reflection": True})
    assert manifest.load(team.path("club", "")).reflection_home == "http://127.0.0.1:1"
    config.store("service.public_url", None)
    settle(team)
    assert team.books.head(BRANCH) is None
    with pytest.raises(Conflict, match=r"lives at http://127\.0\.0\.1:1"):
        push.back_up_now(team.owner, "club")
