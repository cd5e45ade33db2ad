from playwright.sync_api import expect

from crystalline_web.engrams import index
from reflection.actions import files, threads
from reflection.queries import review
from reflection.suggestions import actions, queries
from tests.club import engram_text
from tests.fluid import scene
from tests.reflection.pages import read, write


def test_a_curator_clears_the_review_from_the_keyboard(browse, club):
    scene.dune(club)
    guest = club.person("guest")
    write(club.person("chair"), sources={"_top": ["house-rules"]})
    write(guest, operation="replace_section", section="_top", content="# Dune\n\nOur book for the autumn.")
    threads.open_thread(guest, "club", "dune.md", "question (blocking): Which one?", quote="reprint")
    files.write_file(guest, "club", "stray.txt", b"Nothing links this.")
    club.put("club", "reading-list.md", engram_text("Reading list", "Solaris first."))
    index.sync()

    tab = browse("chair", "/review")
    page = tab.page
    focused, dialog = page.locator(".review-item:focus"), page.get_by_role("dialog")
    expect(page.locator(".diff ins")).to_have_text("autumn")
    tab.check("review-all")
    expect(page.locator(".review-item", has_text="It still agrees")).to_contain_text("waited for the reprint")
    page.keyboard.press("?")
    expect(dialog).to_contain_text("Next and previous item")
    page.keyboard.press("Escape")
    for key in "jjk":
        page.keyboard.press(key)
    expect(focused).to_contain_text("Which one?")
    page.keyboard.press("r")
    dialog.get_by_label("Reply").fill("The second.")
    tab.check("thread")
    dialog.get_by_role("button", name="Resolve").click()
    for waiting in ("Keep as it is", "It still agrees"):
        expect(focused).to_contain_text(waiting)
        page.keyboard.press("a")
    expect(focused).to_contain_text("No page links this file")
    focused.get_by_role("link", name="Delete").click()
    dialog.get_by_role("button", name="Delete").click()
    expect(focused).to_contain_text("1 engram")
    assert {item["what"] for item in review.review_items(club.person("chair"))} == {"unreflected"}
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Engrams")).to_be_visible()


def test_suggestions_are_accepted_by_a_key_and_declined_with_a_reason(browse, club):
    paperback, member = scene.dune(club), club.person("member")
    was = queries.section_text(member, "club", "dune.md", paperback)[0]
    for word in ("film", "comic", "audiobook"):
        actions.suggest(member, "club", "dune.md", paperback, was.replace("reprint", word), was=was)
    tab = browse("chair", "/review")
    page = tab.page
    tab.check("review-suggestions")
    for word, send in (("film", ["Tab", "Tab", "Tab", "Enter"]), ("comic", ["Control+Enter"])):
        page.locator(".review-item", has_text=word).get_by_role("link", name="Show in full").click()
        page.get_by_label("Reason").fill(f"No {word}.")
        with page.expect_navigation(url="**/review"):
            for key in send:
                page.keyboard.press(key)
    page.locator(".review-item", has_text="audiobook").focus()
    with page.expect_navigation(url="**/review"):
        page.keyboard.press("a")
    now = read(club, "member")
    assert "waited for the audiobook" in now.body
    said = {thread.entries[-1].text for thread in now.threads}
    assert said == {"Declined. No film.", "Declined. No comic.", "Accepted."}
