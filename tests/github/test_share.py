"""Sharing a team domain's changes."""

import pytest

from crystalline_web.errors import Conflict, Invalid, Unavailable
from crystalline_web.github.actions import share
from crystalline_web.mcp import calls
from tests.club import engram_text, manifest_text


@pytest.fixture
def club(team):
    team.add("club").put("club", "new.md", engram_text("New", "one"))
    return team


def tool(club, name, **arguments):
    return calls.result(club.agent("treasurer"), name, domain="club", **arguments)


def proposed(club, number=1):
    branch = club.books.pulls[number - 1]["head"]["ref"]
    return set(
        club.books.git("diff", "--name-status", "--no-renames", f"main...{branch}").decode().splitlines()
    )


def test_a_pull_request_carries_engram_changes_and_nothing_else(club):
    club.books.commit({"club/MANIFEST.md": manifest_text("club") + "\n## Provisioning\n\n- skills: skills\n"})
    for path in (
        "reflections/page.md",
        "REFLECTIONS/x.md",
        "skills/a/SKILL.md",
        ".github/x.md",
        "run.sh",
        "../sci-fi/x.md",
    ):
        club.put("club", path, "must stay")
    club.path("club", "linked.md").symlink_to(club.path("sci-fi", "x.md"))
    club.put("club", "assets/cover.png", b"\x89PNG")
    club.put("club", "reading-list.md", "changed")
    club.path("club", "house-rules.md").unlink()
    answer = tool(club, "share_changes", title="Autumn\nlist", description="Why")
    assert (answer["outcome"], answer["proposal"]) == ("proposed", 1)
    assert proposed(club) == {
        "A\tclub/new.md",
        "A\tclub/assets/cover.png",
        "M\tclub/reading-list.md",
        "D\tclub/house-rules.md",
    }
    assert club.books.pulls[0]["title"] == "Autumn list"
    assert "treasurer" in club.books.pulls[0]["body"]
    assert tool(club, "share_changes")["outcome"] == "nothing_to_share"
    for path in ("reflections/page.md", "../sci-fi/x.md"):
        with pytest.raises(Invalid):
            tool(club, "share_changes", files=[path])


def test_a_file_goes_to_the_pull_request_that_has_it_and_others_to_a_new_one(club):
    tool(club, "share_changes")
    club.put("club", "new.md", engram_text("New", "two"))
    club.put("club", "other.md", "other")
    assert tool(club, "share_changes", files=["new.md"])["outcome"] == "updated"
    assert tool(club, "share_changes")["proposal"] == 2
    assert proposed(club, 2) == {"A\tclub/other.md"}


@pytest.mark.parametrize(("edited", "changes"), [("here", 1), ("in review", 0)])
def test_after_the_merge_an_edit_on_one_side_is_no_conflict(club, edited, changes):
    tool(club, "share_changes")
    if edited == "here":
        club.put("club", "new.md", engram_text("New", "two"))
    else:
        club.books.commit({"club/new.md": engram_text("New", "two")}, club.books.pulls[0]["head"]["ref"])
    club.books.merge(1)
    [status] = tool(club, "update_domain")["domains"]
    assert (status["conflicts"], status["proposals"], len(status["changes"])) == ([], [], changes)
    assert club.path("club", "new.md").read_text() == engram_text("New", "two")


def test_a_closed_pull_request_loses_nothing_unless_asked_to(club):
    tool(club, "share_changes")
    tool(club, "withdraw_proposal")
    assert club.books.pulls[0]["state"] == "closed"
    assert tool(club, "share_changes")["proposal"] == 2
    assert tool(club, "withdraw_proposal", proposal=2, revert=True)["reverted"] == ["new.md"]
    assert not club.path("club", "new.md").exists()


def test_a_conflict_is_not_shared(club):
    club.books.commit({"club/new.md": "theirs"})
    with pytest.raises(Conflict, match=r"new\.md"):
        tool(club, "share_changes")


def test_a_share_that_was_cut_off_is_finished_on_the_same_branch(club):
    club.github.fail(lambda request: request.path.endswith("/pulls"))
    with pytest.raises(Unavailable):
        tool(club, "share_changes")
    club.github.recover()
    assert tool(club, "share_changes")["proposal"] == 1
    assert len(club.books.branches()) == 2


def test_only_the_merged_policy_lets_a_person_push_directly(club):
    direct = manifest_text("club").replace("status:", "sharing: direct\nstatus:")
    club.put("club", "MANIFEST.md", direct)
    assert tool(club, "share_changes")["outcome"] == "proposed"
    club.books.merge(1)
    club.put("club", "by-a-run.md", "run")
    assert share.share_changes(club.run(), "club")["outcome"] == "proposed"
    club.put("club", "new.md", "two")
    assert tool(club, "share_changes")["outcome"] == "pushed"
    assert club.books.read("club/new.md") == b"two"


def test_who_may_use_the_tools(club):
    club.add("committee")

    def code(caller, name, domain="club"):
        refusal = calls.call(caller, name, {"domain": domain}).refusal
        return refusal and refusal.code

    for name in ("share_changes", "update_domain"):
        assert code(club.agent("member"), name) == "forbidden"
        assert code(club.agent("guest"), name) == code(club.agent("runner"), name, "committee") == "not_found"
        assert code(club.run(), name)
    assert [one["domain"] for one in calls.result(club.agent("member"), "origin_status")["domains"]] == [
        "club"
    ]
    assert not club.books.pulls
