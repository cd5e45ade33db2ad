"""GitHub's screens: signing in, the waiting list, a team domain's changes, and the backup."""

import pytest
from playwright.sync_api import expect

from reflection.backup import BRANCH
from tests.backup.scenes import settle, share_the_line
from tests.club import engram_text
from tests.fake_github.fixtures import app, github, team  # noqa: F401
from tests.reflection.pages import DUNE, LINE, write


@pytest.fixture
def club(transactional_db, team):  # noqa: F811
    return team.add("club", "committee")


def test_a_stranger_waits_until_the_admin_admits_them(browse, club):
    visitor = browse("visitor", "/login", hosts=(club.github.url,))
    visitor.expected_statuses.add(404)
    visitor.check("github-login")

    def sign_in():
        visitor.page.goto("/login")
        visitor.page.get_by_role("button", name="Sign in with GitHub").click()
        visitor.page.locator("[name=login]").fill("stranger")
        visitor.page.get_by_role("button", name="Authorize").click()

    sign_in()
    expect(visitor.page.get_by_role("heading", name="Waiting for an admin")).to_be_visible()
    visitor.check("github-waiting")
    admin = browse("admin", "/users")
    admin.page.get_by_role("link", name="Decide").click()
    admin.page.get_by_role("button", name="Check now").click()
    expect(admin.page.get_by_text("service.public_url is missing")).to_be_visible()
    admin.check("github-overview")
    admin.page.get_by_role("button", name="Admit").click()
    expect(admin.page.get_by_text("Nobody is waiting")).to_be_visible()
    sign_in()
    visitor.page.wait_for_url("/")
    visitor.page.goto("/profile")
    expect(visitor.page.get_by_text("Linked to stranger")).to_be_visible()
    visitor.check("github-profile")


def test_an_editor_resolves_discards_and_opens_a_pull_request(browse, club):
    club.put("club", "house-rules.md", engram_text("House rules", "Bring <b>biscuits</b>."))
    club.books.commit({"club/house-rules.md": engram_text("House rules", "Bring tea.")})
    club.put("club", "draft.md", engram_text("Draft", "Not for the team."))
    club.put("club", "reading-list.md", engram_text("Reading list", "Dune, then Hyperion."))
    tab = browse("chair", "/d/club/e/reading-list")
    page = tab.page
    page.get_by_role("link", name="Share or discard it").click()
    page.get_by_role("button", name="Pull now").click()
    expect(page.get_by_role("heading", name="Conflicts")).to_be_visible()
    tab.check("github-changes")
    page.get_by_role("link", name="Resolve house-rules.md").click()
    expect(page.locator("ins")).to_have_text("Bring <b>biscuits</b>.")
    tab.check("github-conflict")
    page.get_by_label("Or merge the two").fill(
        merged := engram_text("House rules", "Bring tea and biscuits.")
    )
    page.get_by_role("button", name="Save the merged text").click()
    page.get_by_role("link", name="Compare draft.md").click()
    page.get_by_role("button", name="Discard this change").click()
    page.get_by_label("Title").fill("Autumn")
    page.get_by_role("button", name="Open a pull request").click()
    expect(page.get_by_role("link", name="#1 Autumn")).to_be_visible()
    tab.check("github-proposed")
    proposed = club.books.files(club.books.pulls[0]["head"]["ref"])
    assert proposed["club/house-rules.md"].decode() == merged
    assert "club/draft.md" not in proposed


def test_a_curator_sees_the_hold_and_purges(browse, club):
    write(club.person("chair"), markdown=DUNE)
    for name in ("logo.png", "receipt.png"):
        club.put("club", f"reflections/assets/{name}", name)
    share_the_line(club)
    settle(club)
    club.github.add_collaborator(club.books, "newcomer")
    club.work()
    tab = browse("chair", "/review")
    tab.page.get_by_role("link", name="Held back from the backup").click()
    expect(tab.page.get_by_text("The last backup went out")).to_be_visible()
    tab.check("backup")
    tab.page.get_by_role("link", name="Purge Dune").click()
    expect(tab.page.get_by_text("Only GitHub Support")).to_be_visible()
    tab.check("backup-purge")
    tab.page.get_by_role("button", name="Purge", exact=True).click()
    expect(tab.page.locator("#toasts").get_by_text("is out of the branch")).to_be_visible(timeout=15_000)
    assert LINE not in club.books.everything(BRANCH)
