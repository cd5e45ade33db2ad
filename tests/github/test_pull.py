"""Pulling a team domain: nothing local is lost, and nothing lands where it must not."""

import os
import shutil
import time

import pytest

from crystalline_web import artifact_folders, config
from crystalline_web.engrams.models import Engram
from crystalline_web.errors import Conflict, Forbidden, Invalid, NotFound, Unavailable
from crystalline_web.github import queries
from crystalline_web.github.actions import local, pull
from crystalline_web.github.models import Checkout
from crystalline_web.jobs import actions as jobs
from crystalline_web.mcp import calls
from tests.club import engram_text, manifest_text

LONG = engram_text("Long", "first\n\nsecond\n\nthird\n\nfourth")
SHIPS = (
    manifest_text("club") + "\n## Provisioning\n\n- skills: ../tools/skills\n- commands: .claude/commands\n"
)


@pytest.fixture
def club(team):
    team.books.commit({"club/long.md": LONG})
    return team.add("club")


def update(club):
    answer = calls.result(club.agent("chair"), "update_domain", domain="club")
    assert answer["errors"] == []
    return answer["domains"][0]


def titles():
    return set(Engram.objects.values_list("title", flat=True))


def conflict(club):
    club.put("club", "long.md", LONG.replace("first", "mine"))
    club.books.commit({"club/long.md": LONG.replace("first", "theirs")})
    assert update(club)["conflicts"] == ["long.md"]


def test_a_new_domain_is_pulled_and_indexed_and_then_follows(club):
    assert set(os.listdir(club.path("club", ""))) == {
        "MANIFEST.md",
        "house-rules.md",
        "long.md",
        "reading-list.md",
    }
    assert "Reading list" in titles()
    club.books.commit({"club/new/予算.md": engram_text("New", "Text"), "club/long.md": None})
    assert update(club)["pulled"] == ["long.md", "new/予算.md"]
    assert "New" in titles()
    assert "Long" not in titles()
    assert update(club)["pulled"] == []


@pytest.mark.parametrize(
    ("origin", "cause"),
    [
        ("chair/typo", "does not exist"),
        ("chair/book-club/typo", "no files in typo"),
        ("chair/book-club@typo", "no branch typo"),
    ],
)
def test_a_mistyped_origin_leaves_no_domain(team, origin, cause):
    with pytest.raises(Invalid, match=cause):
        team.add("club", origin=origin)
    assert config.load().domains == {}


def test_a_domain_added_in_an_outage_arrives_by_itself(team):
    team.github.fail()
    with pytest.raises(Unavailable, match="is registered"):
        team.add("club")
    team.github.recover()
    jobs.schedule_periodic()
    team.work()
    assert "Reading list" in titles()


def test_a_push_is_pulled_by_webhook_and_without_one_by_poll(club):
    club.books.commit({"club/a.md": engram_text("By webhook", "Text")})
    assert club.github.announce("push", club.books, ref="refs/heads/main") == 202
    club.work()
    assert "By webhook" in titles()
    club.books.commit({"club/b.md": engram_text("By poll", "Text")})
    jobs.schedule_periodic()
    club.work()
    assert "By poll" not in titles()
    Checkout.objects.update(pulled_at=time.time() - 301)
    club.wait(5)
    club.work()
    assert "By poll" in titles()


def test_what_must_not_be_pulled_is_not(club, tmp_path):
    club.put("club", "reflections/mine.md", "# Mine\n")
    (outside := tmp_path / "outside").mkdir()
    club.path("club", "linked").symlink_to(outside)
    before = club.bytes_on_disk()
    unwanted = ["reflections/mine.md", "Reflections/other.md", ".github/x.md", "linked/x.md", "a\\b.md"]
    club.books.commit(
        {f"club/{path}": "x" for path in unwanted} | {"club/link.md": ("120000", "/etc/hostname")}
    )
    assert [one["path"] for one in update(club)["skipped"]] == ["linked/x.md"]
    assert club.bytes_on_disk() == before
    assert not os.listdir(outside)


def test_changes_to_different_lines_are_merged(club):
    club.put("club", "long.md", LONG.replace("first", "mine"))
    club.books.commit({"club/long.md": LONG.replace("fourth", "theirs")})
    status = update(club)
    assert club.path("club", "long.md").read_text() == LONG.replace("first", "mine").replace(
        "fourth", "theirs"
    )
    assert status["changes"] == [{"path": "long.md", "kind": "changed", "proposal": None}]


def test_no_kind_of_local_change_is_overwritten(club):
    club.put("club", "house-rules.md", "changed here, deleted there")
    club.put("club", "both.md", "added here")
    club.path("club", "reading-list.md").unlink()
    before = club.bytes_on_disk()
    club.books.commit(
        {"club/house-rules.md": None, "club/both.md": "added there", "club/reading-list.md": "changed"}
    )
    assert update(club)["conflicts"] == ["both.md", "house-rules.md", "reading-list.md"]
    assert club.bytes_on_disk() == before


@pytest.mark.parametrize(("resolution", "word"), [("mine", "mine"), ("theirs", "theirs"), ("merged", "ours")])
def test_a_conflict_is_resolved_without_github(club, resolution, word):
    conflict(club)
    club.github.fail()
    sides = calls.result(club.agent("chair"), "origin_status", domain="club", path="long.md")
    assert ("mine" in sides["mine"], "theirs" in sides["theirs"]) == (True, True)
    content = LONG.replace("first", word) if resolution == "merged" else None
    arguments = {"domain": "club", "path": "long.md", "resolution": resolution, "content": content}
    assert calls.result(club.agent("chair"), "resolve_conflict", **arguments)["remaining"] == 0
    club.github.recover()
    status = update(club)
    assert club.path("club", "long.md").read_text() == LONG.replace("first", word)
    assert (status["conflicts"], len(status["changes"])) == ([], int(resolution != "theirs"))


def test_a_decision_on_a_text_that_changed_since_is_refused(club):
    conflict(club)
    seen = queries.both_sides(club.person("chair"), "club", "long.md")["checksum"]
    club.put("club", "long.md", "edited again")
    with pytest.raises(Conflict):
        local.resolve_conflict(club.person("chair"), "club", "long.md", "theirs", seen=seen)
    assert club.path("club", "long.md").read_text() == "edited again"


def test_a_merge_cannot_ship_code(club):
    club.put("club", "MANIFEST.md", manifest_text("club").replace("knows", "knows here"))
    club.books.commit({"club/MANIFEST.md": manifest_text("club").replace("knows", "knows there")})
    update(club)
    with pytest.raises(Forbidden, match="manager"):
        local.resolve_conflict(club.person("chair"), "club", "MANIFEST.md", "theirs")
    with pytest.raises(Forbidden, match="Provisioning"):
        local.resolve_conflict(club.person("admin"), "club", "MANIFEST.md", "merged", SHIPS)


def test_discarding_works_with_the_cache_gone_and_touches_only_changes(club):
    before = club.bytes_on_disk()
    club.put("club", "long.md", "changed")
    club.put("club", "new/added.md", "added")
    club.path("club", "house-rules.md").unlink()
    page = club.put("club", "reflections/page.md", "# Page\n")
    shutil.rmtree(config.state_dir() / "git")
    for path in ("reflections/page.md", "../sci-fi/x.md", "reading-list.md"):
        with pytest.raises(NotFound):
            local.discard_changes(club.owner, "club", ["long.md", path])
    calls.result(
        club.agent("chair"),
        "discard_changes",
        domain="club",
        paths=["long.md", "new/added.md", "house-rules.md"],
    )
    assert club.bytes_on_disk().items() >= before.items()
    assert (page.exists(), club.path("club", "new").exists()) == (True, False)


def test_a_folder_that_vanished_on_either_side_deletes_nothing(club):
    shutil.rmtree(club.path("club", ""))
    assert "missing or empty" in pull.update(club.owner)["errors"][0]["message"]
    assert not club.path("club", "").exists()
    assert len(pull.update(club.owner, anew=True)["domains"][0]["pulled"]) == 4
    before = club.bytes_on_disk()
    club.books.commit({"club": None})
    assert "no files" in pull.update(club.owner)["errors"][0]["message"]
    assert club.bytes_on_disk() == before


def test_a_pull_cut_off_after_writing_is_finished_by_the_next(club):
    state = Checkout.objects.get()
    club.books.commit({"club/long.md": "new", "club/house-rules.md": None})
    update(club)
    state.save()
    status = update(club)
    assert (status["changes"], status["conflicts"]) == ([], [])


def test_provisioning_folders_are_mirrored(club):
    script, command = "tools/skills/shelve/run.sh", ".claude/commands/go.md"
    club.books.commit(
        {"club/MANIFEST.md": SHIPS, script: ("100755", "true"), f"club/{command}": "Go", "tools/other": "x"}
    )
    update(club)
    mirror = artifact_folders.mirror_root("club")
    assert [path for path in mirror.rglob("*") if path.is_file()] == [mirror / script]
    assert os.access(mirror / script, os.X_OK)
    assert club.path("club", command).read_text() == "Go"
    written = (mirror / script).stat().st_ino
    update(club)
    assert (mirror / script).stat().st_ino == written
    club.books.commit({script: None, f"club/{command}": None})
    update(club)
    assert os.listdir(mirror / "tools/skills") == os.listdir(club.path("club", ".claude/commands")) == []
