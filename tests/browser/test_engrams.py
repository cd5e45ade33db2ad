from playwright.sync_api import expect

from crystalline_web.engrams import index
from tests.club import engram_text

RICH = r"""The club meets monthly.[^when] See [[House rules]] and https://example.org/club.

- [rule] Bring the book #routine
- depends_on [[Reading list]]

## Plan

| Month | Book | Pages |
|---|---|--:|
| May | Dune | 412 |

- [x] Pick a book
- [ ] Read it

> [!WARNING]
> Spoilers follow.

```python
def pages_per_day(pages, days=30):  # rounded up
    return -(-pages // days), "pages"
```

## Pace

$$\frac{412}{30} \approx \sqrt{189}$$

```mermaid
graph LR; Pick --> Read --> Meet
```

![Cover](https://example.org/cover.png) ![Logo](../assets/logo.svg)

[^when]: On the first Monday.
"""
LOGO = """<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40">
<circle cx="20" cy="20" r="18" fill="teal"/>
<script>document.title = "ran"</script></svg>"""


def test_an_engram_is_found_and_read_with_all_that_markdown_offers(browse, club):
    club.put("club", "meetings/plan.md", engram_text("Meeting plan", RICH))
    club.put("club", "assets/logo.svg", LOGO)
    index.sync()
    tab = browse("chair", "/d/club/engrams")
    page = tab.page
    tab.check("engrams")
    page.get_by_role("link", name="meetings").click()
    page.get_by_role("link", name="Meeting plan").click()
    expect(page.locator("figure.diagram img")).to_be_visible(timeout=30_000)
    expect(page.locator("math mfrac")).to_be_visible()
    page.get_by_alt_text("Logo").scroll_into_view_if_needed()
    expect(page.get_by_alt_text("Logo")).to_have_js_property("naturalWidth", 40)
    tab.check("engram")

    page.goto("/d/club/files/assets/logo.svg")
    assert page.title() != "ran"
    assert ["Blocked script execution" in fault for fault in tab.faults] == [True]
    tab.faults.clear()


def test_an_editor_writes_an_engram_and_loses_nothing_to_a_conflict(browse, club):
    tab = browse("chair", "/d/club/new")
    page = tab.page
    page.get_by_label("Title").fill("Venues")
    page.get_by_label("Markdown").fill("The **library**.")
    expect(page.locator(".preview strong")).to_have_text("library")
    tab.check("engram-new")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Edit").click()

    file = club.path("club", "venues.md")
    text = file.read_text()
    page.get_by_label("Markdown").fill(text + "Or the park.\n")
    file.write_text(text + "Or the pub.\n")
    tab.expected_statuses.add(409)
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".conflict")).to_contain_text("Or the pub.")
    expect(page.get_by_label("Markdown")).to_have_value(text + "Or the park.\n")
    assert file.read_text().endswith("Or the pub.\n")
    tab.check("engram-conflict")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("article")).to_contain_text("Or the park.")
