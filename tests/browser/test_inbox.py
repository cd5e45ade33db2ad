"""Mentions, watching and suggestions, as people meet them."""

from playwright.sync_api import expect

from reflection.actions import threads
from reflection.suggestions import actions, queries
from tests.fluid import scene
from tests.inbox.scene import append, say, watch, work
from tests.reflection.pages import LINE, section, shared

DUNE = "/d/club/reflection/dune.md"
MARKUP = "<img src=x onerror=alert(1)>"


def suggested(club, heading, old, new, note=""):
    member = club.person("member")
    was = queries.section_text(member, "club", "dune.md", heading)[0]
    return actions.suggest(member, "club", "dune.md", heading, was.replace(old, new), was=was, note=note)


def test_a_mention_is_completed_and_reaches_the_inbox(browse, club):
    paperback = scene.dune(club)
    tab = browse("member", DUNE)
    page = tab.page
    page.get_by_role("link", name="Watch").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    tab.check("inbox-watch")
    page.get_by_role("button", name="Watch").click()
    page.locator(f"#s-{paperback} [data-comment]").click()
    page.keyboard.type("Which edition, @")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(["@chair"])
    tab.check("inbox-mention")
    page.keyboard.press("Enter")
    expect(page.get_by_role("textbox", name="Comment")).to_have_value("Which edition, @chair ")
    page.get_by_role("button", name="Send").click()
    expect(page.locator(".thread")).to_contain_text("Which edition")

    threads.answer(club.run(), "club", say(club.person("member"), "Why wait?"), "It costs half as much.")
    say(club.person("guest"), f"@member `{MARKUP}`")
    append(club.person("chair"), "It came in May.")
    work()
    page.goto("/")
    expect(page.locator("[data-count='/inbox/count']")).to_have_text("3")
    expect(page.locator("main")).to_contain_text("guest mentioned you on Dune")
    tab.check("inbox-home")
    page.get_by_role("link", name="Inbox").click()
    expect(page.locator("main")).to_contain_text(MARKUP)
    tab.check("inbox")
    page.get_by_role("link", name="Answered, waiting for you").click()
    expect(page.locator(".thread.active")).to_contain_text("half as much")
    for path, name in (("/inbox/watched", "watched"), ("/inbox/settings", "settings")):
        page.goto(path)
        tab.check(f"inbox-{name}")
    expect(page.locator("[data-count='/inbox/count']")).to_have_text("2")
    page.goto("/inbox")
    page.get_by_role("button", name="Mark all as read").click()
    expect(page.get_by_role("heading", name="Nothing unread")).to_be_visible()
    tab.check("inbox-empty")


def test_a_member_suggests_and_an_editor_accepts_in_one_click(browse, club):
    paperback = scene.dune(club)
    tab = browse("member", DUNE)
    tab.page.locator(f"#s-{paperback}").get_by_role("link", name="Suggest").click()
    tab.page.get_by_label("Markdown").fill("## Paperback\n\nThe club waited for the cheap edition.\n")
    tab.page.get_by_label("Why").fill("Not everyone knows the word.")
    expect(tab.page.locator(".preview")).to_contain_text("cheap edition")
    tab.check("suggest")
    tab.page.get_by_role("button", name="Suggest").click()
    expect(tab.page.locator(".thread ins")).to_have_text("cheap edition")
    suggested(club, "Paperback", "reprint", MARKUP)

    tab = browse("chair", "/d/club/suggestions")
    page = tab.page
    tab.check("suggestions")
    page.goto(DUNE)
    tab.check("suggestion-margin")
    page.locator(".thread", has_text="cheap edition").get_by_role("button", name="Accept").click()
    expect(page.locator(f"#s-{paperback} .part-text")).to_contain_text("waited for the cheap edition.")
    stale = page.locator(".thread.open")
    expect(stale).to_contain_text("Out of date")
    expect(stale.get_by_role("button", name="Accept")).to_have_count(0)
    stale.get_by_role("link", name="In full").click()
    page.get_by_label("Reason").fill("Too late.")
    tab.check("suggestion-stale")
    page.get_by_role("dialog").get_by_role("button", name="Decline").click()
    expect(page.locator(".thread.resolved")).to_have_count(2)


def test_all_of_it_works_without_scripts_on_a_phone(browse, club):
    scene.dune(club)
    sources = {"Shelf money": ["committee:budget"]}
    shared(club.agent("treasurer"), operation="append", content=f"## Shelf money\n\n{LINE}", sources=sources)
    watch(club, "chair")
    member = browse("member", DUNE, scripts=False, phone=True).page
    member.get_by_role("link", name="Watch").click()
    member.get_by_role("button", name="Watch").click()
    expect(member.get_by_text("You now watch the page.")).to_be_visible()
    member.get_by_role("link", name="Suggest").last.click()
    member.get_by_label("Markdown").fill(LINE.replace("hardback", "hard cover"))
    member.get_by_role("button", name="Suggest").click()
    expect(member.get_by_role("button", name="Withdraw")).to_be_visible()
    work()

    chair = browse("chair", "/inbox", scripts=False, phone=True).page
    chair.get_by_role("link", name="member suggested a change on Dune").click()
    chair.get_by_role("button", name="Accept").click()
    chair.get_by_label("Yes, share it with these readers").check()
    chair.get_by_role("button", name="Share it").click()
    expect(chair.get_by_role("status").first).to_have_text("Accepted.")
    assert "hard cover" in section(club, "member", "Shelf money").text
    work()
    member.goto("/inbox")
    member.get_by_role("button", name="Mark as read: chair closed a suggestion").click()
    expect(member.locator(".inbox-line")).to_have_count(1)
