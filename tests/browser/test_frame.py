from playwright.sync_api import expect

from tests.fluid import scene
from tests.reflection.pages import write


def test_an_error_page_has_the_frame_and_its_theme_can_be_switched(browse):
    tab = browse("chair", "/static/fluid/mark.svg")
    tab.expected_statuses.add(404)
    tab.page.goto("/nowhere")
    expect(tab.page.get_by_role("heading")).to_have_text("Nothing here")
    expect(tab.page.get_by_role("link", name="committee")).to_be_visible()
    tab.check("error")
    tab.page.get_by_role("button", name="Switch between light and dark").click()
    tab.page.reload()
    expect(tab.page.locator("html")).to_have_css("color-scheme", "dark")


def test_the_screens_that_no_journey_passes(browse, club):
    values = scene.whole_scene(club)
    write(club.person("chair"), path="books/solaris.md", markdown="## Ocean\n\nIt thinks.\n")
    screens = {
        "search": "/search?q=paperback",
        "no-hits": "/search?q=unheard",
        "no-pages": "/d/sci-fi/reflection",
        "curated": "/d/club/reflection/dune.md",
        "untitled": "/d/club/reflection/books/solaris.md",
        "whole-page": "/d/club/reflection-edit/dune.md",
        "comment": f"/d/club/reflection-comment/dune.md?section={values['section']}",
        "backlinks": "/d/club/reflection-links/dune.md",
        "remove-source": f"/d/club/reflection-remove-source/dune.md?section={scene.WIDE}",
        "mend": "/d/club/reflection-mend/dune.md",
        "delete-engram": "/d/club/delete/reading-list",
        "delete-file": "/d/club/reflection-delete-file/assets/list.txt",
    }
    tab = browse("chair")
    for name, url in screens.items():
        tab.page.goto(url)
        tab.check(name)


def test_a_phone_shows_that_something_waits_and_keeps_save_in_reach(browse, club):
    write(club.person("chair"), markdown="# Dune\n\n" + "A line.\n\n" * 60)
    page = browse("chair", "/d/club/reflection-edit/dune.md", phone=True).page
    expect(page.locator("[data-count='/review/count']")).not_to_be_empty()
    assert page.get_by_label("Menu").evaluate("(menu) => getComputedStyle(menu, '::after').content") == '""'
    page.get_by_label("Markdown").press("Control+End")
    page.keyboard.type("The end.")
    save = page.locator(".editor").get_by_role("button", name="Save")
    expect(save).to_be_in_viewport(ratio=1)
    save.click()
    expect(page.locator("article")).to_contain_text("The end.")
