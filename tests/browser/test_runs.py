"""Following a run as it goes, and reading it afterwards."""

from playwright.sync_api import expect

from crystalline_web.mcp import calls
from tests.queue.scene import put_engram
from tests.runs.scene import ask, begun, reflected


def test_a_curator_follows_a_run(browse, club):
    thread = ask(reflected(club))
    put_engram(
        club, "reading-list.md", "Reading list", "Solaris first. See [[Venue]].", stale_after="2020-01-01"
    )
    tab = browse("chair", "/d/club/runs")
    page = tab.page
    expect(page.get_by_text("No run yet")).to_be_visible()
    home, held, number, agent = begun(club)
    calls.result(agent(), "reflect")
    page.get_by_role("link", name=f"Reflect run {number}").click()
    page.locator("summary", has_text="reflect").click()

    text = {
        "operation": "replace_section",
        "section": "Paperback",
        "content": "The club waited for <b>Solaris</b>.",
    }
    sources = {"Paperback": ["reading-list"]}
    calls.result(agent(), "write_reflection", domain="club", path="dune.md", sources=sources, **text)
    calls.call(agent(), "read_engram", {"identifier": "committee:budget"})
    expect(page.locator(".diff ins")).to_contain_text("<b>Solaris</b>", timeout=15_000)
    calls.result(agent(), "discuss", domain="club", thread=thread, text="Nobody wanted it.")
    home.finish(
        held, "done", "", "The page follows the list again.\nDone: 2\nLeft for a person: 0\nErrors: 0", True
    )
    expect(page.locator("#head")).to_contain_text("2 given, 2 cleared", timeout=15_000)
    expect(page.locator("#steps > li")).to_have_count(5)
    expect(page.locator("#steps details[open]")).to_have_count(1)
    page.locator("summary", has_text="reflect").first.click()
    tab.check("run")

    page.goto("/d/club/runs")
    tab.check("runs")
    page.get_by_role("main").get_by_role("link", name="Engrams").click()
    expect(page.get_by_text("no engram is called Venue")).to_be_visible()
    tab.check("maintenance")
