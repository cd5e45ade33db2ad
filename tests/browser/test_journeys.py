"""What a member, the guest, a curator and an admin do in a day."""

import base64
import re

from playwright.sync_api import expect

from reflection.actions import threads
from tests.fluid import scene
from tests.reflection.pages import LINE, edit_on_disk, newcomer, read, write

DUNE = "/d/club/reflection/dune.md"
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
SELECT = """(element, [words, occurrence]) => {
    const node = element.firstChild;
    let at = -1;
    while (occurrence--) at = node.data.indexOf(words, at + 1);
    getSelection().setBaseAndExtent(node, at, node, at + words.length);
}"""
HIGHLIGHTED = "[...CSS.highlights.get('thread')].map((range) => [range.toString(), range.startOffset])"
PASTE = """(field, content) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([new Uint8Array(content)], "Cover.png", {type: "image/png"}));
    field.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true, cancelable: true}));
}"""


def part(page, heading):
    return page.locator(".part", has=page.get_by_role("heading", name=heading))


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def test_refused_asked_shared_read_queued_and_shared_again(browse, club):
    scene.dune(club)
    curator = browse("treasurer", DUNE)
    page = curator.page
    part(page, "Paperback").get_by_role("link", name="Edit").click()
    page.get_by_label("Markdown").fill(f"## Paperback\n\nThe club waited for the reprint. {LINE}\n")
    page.get_by_label("Find a source").fill("budget")
    page.get_by_role("checkbox", name=re.compile("Budget.*fewer people read it")).click()
    curator.check("editor")
    before = club.bytes_on_disk()
    press(page, "Save")

    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("Share text from committee on a page more people may read?")
    expect(dialog).to_contain_text(LINE)
    expect(dialog.get_by_role("checkbox")).not_to_be_checked()
    curator.check("question")
    press(dialog, "Share it")
    page.keyboard.press("Escape")
    page.keyboard.press("Escape")
    expect(page.get_by_text("Nothing was saved yet")).to_be_visible()
    assert club.bytes_on_disk() == before

    press(page, "Save")
    dialog.get_by_role("checkbox").check()
    press(dialog, "Share it")
    expect(part(page, "Paperback")).to_contain_text("Shared on purpose by treasurer")

    member = browse("member", DUNE).page
    expect(part(member, "Paperback")).to_contain_text(LINE)
    expect(part(member, "Paperback")).to_contain_text("1 source in a domain you cannot open")
    assert "committee" not in member.content()

    newcomer(club)
    stranger = browse("newcomer", DUNE)
    expect(stranger.page.get_by_text("A section awaits review.")).to_be_visible()
    assert "walrus" not in stranger.page.content() and "Paperback" not in stranger.page.content()
    stranger.check("withheld")
    member.reload()
    expect(part(member, "Paperback")).to_contain_text(LINE)

    chair = browse("chair", "/review")
    page, dialog = chair.page, chair.page.get_by_role("dialog")
    group = page.locator("section", has=page.get_by_role("heading", name="Cites a domain fewer people read"))
    expect(group).to_contain_text(LINE)
    chair.check("review")
    page.keyboard.press("j")
    page.keyboard.press("s")
    expect(dialog.get_by_role("checkbox")).to_be_focused()
    page.keyboard.press("Space")
    press(dialog, "Share it")
    expect(page.get_by_text("Shared on purpose.").last).to_be_visible()
    expect(group).to_have_count(0)
    stranger.page.reload()
    expect(part(stranger.page, "Paperback")).to_contain_text(LINE)


def test_a_member_searches_comments_on_a_passage_and_sees_the_answer_arrive(browse, club):
    scene.dune(club)
    write(club.person("chair"), operation="append", content="## Pace\n\nretry, wait, retry\n")
    tab = browse("member", "/d/club/reflection")
    page = tab.page
    tab.check("overview")
    page.keyboard.press("/")
    page.keyboard.type("paperback")
    expect(page.get_by_role("dialog").get_by_role("link", name="Reading list")).to_be_visible()
    tab.check("palette")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(f"{DUNE}#s-"))

    page.get_by_text("retry, wait, retry").evaluate(SELECT, ["retry", 2])
    press(page, "Comment")
    page.get_by_role("textbox", name="Comment").fill("How <i>often</i>? <script>alert(1)</script>")
    page.get_by_label("Label").select_option("question")
    tab.check("composer")
    press(page, "Send")
    card = page.get_by_role("group", name="Thread")
    expect(card).to_contain_text("question")
    (thread,) = read(club, "member").threads
    assert (thread.quote, thread.occurrence) == ("retry", 2)
    assert page.evaluate(HIGHLIGHTED) == [["retry", 13]]

    card.get_by_role("link", name="Reply").click()
    page.get_by_role("textbox", name="Reply").fill("Half a thought")
    threads.answer(club.agent("chair"), "club", thread.id, "Twice.")
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(card).to_contain_text("Twice.")
    expect(page.get_by_role("textbox", name="Reply")).to_have_value("Half a thought")
    press(card, "Cancel")
    tab.check("reader")

    page.get_by_role("link", name="Home").click()
    tab.check("home")
    page.get_by_role("link", name="answered on Dune").click()
    press(card, "Resolve")
    card.get_by_text("Resolved: retry").click()
    press(card, "Reopen")
    expect(card.get_by_role("link", name="Reply")).to_be_visible()
    edit_on_disk(club, "retry, wait, retry", "retry, wait")
    page.reload()
    expect(card).to_contain_text("Detached")
    assert page.evaluate(HIGHLIGHTED) == []


def test_the_guest_edits_on_a_phone(browse, club):
    scene.dune(club)
    tab = browse("guest", "/d/club", phone=True)
    page = tab.page
    press(page, "Menu")
    expect(page.get_by_role("link", name="Engrams")).to_have_count(0)
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Dune").click()
    part(page, "Paperback").get_by_role("link", name="Edit").click()
    text = page.get_by_label("Markdown")
    text.fill("## Paperback\n\n- [ ] Buy it")
    text.press("Enter")
    page.keyboard.type("Read it ")
    page.reload()
    expect(text).to_have_value("## Paperback\n\n- [ ] Buy it\n- [ ] Read it ")
    text.press("Control+End")
    text.evaluate(PASTE, list(base64.b64decode(PIXEL)))
    expect(text).to_have_value(re.compile(r"!\[cover\]\(assets/cover-\w+\.png\)$"))
    press(page, "Preview")
    expect(page.get_by_alt_text("cover")).to_have_js_property("naturalWidth", 1)
    write(club.person("chair"), operation="replace_section", section="_top", content="# Dune\n\nFor May.")
    press(page, "Save")

    expect(page.locator("article")).to_contain_text("For May.")
    expect(part(page, "Paperback")).to_contain_text("1 source in a domain you cannot open")
    with page.expect_response(re.compile("reflection/dune.md$")):
        page.get_by_role("checkbox").first.check()
    assert "- [x] Buy it\n- [ ] Read it" in read(club, "guest").body
    part(page, "Paperback").get_by_role("link", name="Edit").click()
    expect(page.get_by_text("This is the draft")).to_be_hidden()


def test_an_admin_creates_moves_restores_and_deletes_a_page(browse, club):
    scene.dune(club)
    tab = browse("admin", "/d/club/reflection-new")
    page, dialog = tab.page, tab.page.get_by_role("dialog")
    page.get_by_label("Title").fill("Solaris")
    page.get_by_label("Markdown").fill("After [[Dune]], in June.")
    tab.check("new-page")
    press(page, "Save")
    expect(page.get_by_role("heading", name="Solaris")).to_be_visible()
    page.wait_for_load_state()
    page.keyboard.press("e")
    page.get_by_label("Markdown").fill("# Solaris\n\nAfter [[Dune]], in July.")
    press(page, "Save")

    page.get_by_role("link", name="History").click()
    expect(page.locator("del")).to_have_text("June")
    tab.check("history")
    page.get_by_role("complementary", name="Versions").get_by_role("link").last.click()
    page.get_by_role("link", name="Restore this version").click()
    expect(dialog.locator("ins")).to_have_text("June")
    tab.check("restore")
    press(dialog, "Restore")
    page.locator("article").get_by_role("link", name="Dune").click()
    page.locator("footer").get_by_role("link", name="Solaris").click()
    expect(page.locator("article")).to_contain_text("in June")

    page.get_by_label("More").click()
    page.get_by_role("link", name="Move").click()
    dialog.get_by_label("New path").fill("books/solaris")
    tab.check("move")
    press(dialog, "Move")
    expect(page).to_have_url("/d/club/reflection/books/solaris.md")
    page.goto("/d/club/reflection/solaris.md")
    page.get_by_label("More").click()
    page.get_by_role("link", name="Delete").click()
    expect(dialog).to_be_visible()
    tab.check("delete")
    press(dialog, "Delete")
    expect(page).to_have_url("/d/club/reflection")
    assert not club.path("club", "reflections/books/solaris.md").exists()
    page.get_by_role("link", name="Domain map").click()
    tab.check("map")


def test_reading_search_comments_and_the_review_need_no_script(browse, club):
    scene.dune(club)
    scene.cite_committee_on_disk(club)
    page = browse("chair", "/", scripts=False).page
    page.get_by_role("link", name="Search").click()
    page.get_by_role("searchbox").fill("reprint")
    press(page, "Search")
    page.get_by_role("link", name="Dune › Paperback").click()
    part(page, "Paperback").get_by_role("link", name="Comment").click()
    page.get_by_label("Comment").fill("Which reprint?")
    page.get_by_label("Passage").fill("the reprint")
    press(page, "Send")
    page.get_by_role("link", name="Reply").click()
    page.get_by_label("Reply").fill("The second.")
    press(page, "Send")
    press(page, "Resolve")
    assert [entry.text for entry in read(club, "chair").threads[0].entries] == [
        "Which reprint?",
        "The second.",
        "",
    ]

    page.get_by_role("link", name="Review", exact=True).click()
    page.get_by_role("link", name="Share on purpose").click()
    page.get_by_role("link", name="Decline").click()
    page.get_by_role("link", name="Remove the source and its text").click()
    press(page, "Remove")
    expect(page.get_by_text("The source and its text are removed.")).to_be_visible()
    assert "zebra" not in club.path("club", "reflections/dune.md").read_text()
