from playwright.sync_api import expect

from crystalline_web.engrams import index
from reflection.actions import files, threads
from reflection.queries import review
from tests.club import engram_text
from tests.fluid import scene
from tests.reflection.pages import write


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
