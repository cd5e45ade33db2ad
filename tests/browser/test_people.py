"""The admin's journey: from the set-up link to a guest who reads, and the record of it."""

from playwright.sync_api import expect

from crystalline_web.access.actions import accounts, links
from tests.club import PASSWORD
from tests.reflection.conftest import dune  # noqa: F401


def press(page, name, within=None):
    (page.locator(within) if within else page).get_by_role("button", name=name, exact=True).click()


def choose_password(page):
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_label("The same again").fill(PASSWORD)


def test_an_admin_sets_up_invites_grants_and_looks_back(browse, club):
    accounts.remove_account(club.owner, "admin")
    tab = browse("visitor", links.setup_path())
    page = tab.page
    tab.check("setup")
    page.get_by_label("Account name").fill("admin")
    choose_password(page)
    press(page, "Create the admin")

    page.goto("/users")
    tab.check("users")
    page.get_by_role("link", name="Invite someone").click()
    page.get_by_label("Account name").fill("friend")
    page.get_by_label("Display name").fill("<img src=x onerror=alert(1)>")
    page.get_by_label("Role").select_option("none")
    tab.check("invite")
    press(page, "Invite")
    link = page.locator("#link").inner_text()
    tab.check("link")

    page.goto("/d/sci-fi/settings")
    page.locator("#add-grant").get_by_label("Account").fill("friend")
    press(page, "Add", "#add-grant")
    expect(page.get_by_text("a run here no longer reads club")).to_be_visible()
    tab.check("impact")
    press(page, "Save the change")
    page.get_by_role("main").get_by_role("link", name="Who reads this?").click()
    expect(page.get_by_text("a Reflection grant as reader")).to_be_visible()
    tab.check("readers")

    page.goto("/users/friend")
    tab.check("user")
    press(page, "View as friend")
    page.goto("/profile")
    expect(page.get_by_role("navigation", name="Main")).not_to_contain_text("committee")
    tab.check("viewing-as")
    press(page, "Stop viewing")

    friend = browse("visitor", link, phone=True)
    friend.check("new-password")
    choose_password(friend.page)
    press(friend.page, "Save and sign in")
    friend.page.goto("/profile")
    press(friend.page, "Make a token")
    expect(friend.page.get_by_text("claude mcp add-json")).to_contain_text(
        friend.page.locator("#token").inner_text()
    )
    friend.check("token")

    page.goto("/admin/access/auditentry/?q=friend")
    expect(page.locator("#result_list")).to_contain_text("view_as.start")
    tab.check("admin-audit")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export as CSV").click()
    assert "grant.set" in download.value.path().read_text()


def test_the_other_screens(browse, dune):  # noqa: F811
    tab = browse("visitor", "/profile")
    tab.check("login")
    tab.page.get_by_label("Account name").fill("admin")
    tab.page.get_by_label("Password").fill(PASSWORD)
    press(tab.page, "Sign in")
    expect(tab.page.get_by_role("heading", name="Profile")).to_be_visible()
    for name, path in {
        "members": "/d/committee/settings",
        "policies": "/d/committee/policies",
        "export": "/export",
        "new-domain": "/domains/new",
        "admin-index": "/admin/",
        "admin-accounts": "/admin/accounts/account/",
        "admin-grant": "/admin/access/grant/add/",
    }.items():
        tab.page.goto(path)
        tab.check(name)
    tab.page.goto("/d/club/reflection/dune.md")
    tab.page.get_by_label("More", exact=True).click()
    tab.page.get_by_role("main").get_by_role("link", name="Who reads this?").click()
    expect(tab.page.get_by_text("Shared on purpose by treasurer.")).to_be_visible()
    tab.check("page-readers")
    tab.page.get_by_role("link", name="View as…").click()
    tab.page.get_by_label("Account name").fill("member")
    press(tab.page, "View")
    expect(tab.page.get_by_text("1 source in a domain you cannot open")).to_be_visible()
    press(tab.page, "Stop viewing")
    expect(tab.page.get_by_text("Shared on purpose by").first).to_be_visible()

    tab.page.goto("/d/club/yeses")
    tab.check("yeses")
    tab.page.get_by_role("link", name="Take back").click()
    press(tab.page, "Take it back")
    expect(tab.page.get_by_text("Nothing here is shared on purpose")).to_be_visible()
