from playwright.sync_api import expect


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
