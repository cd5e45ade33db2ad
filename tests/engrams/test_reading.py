import pytest

from crystalline_web.access.actions import domains
from crystalline_web.engrams import dates, index
from crystalline_web.engrams.parse import parse
from crystalline_web.mcp import calls
from tests.club import engram_text

VIEWS = [
    ("search_engrams", {"query": "club"}),
    ("read_engram", {"identifier": "reading-list"}),
    ("read_engram", {"identifier": "club:points"}),
    ("read_engram", {"identifier": "Layoffs 1"}),
    ("read_engram", {"identifier": "committee:layoffs-1", "domain": "club"}),
    ("read_attachment", {"domain": "committee", "path": "pay.png"}),
    ("build_context", {"anchor": "crystalline://club/*", "depth": 3}),
    ("recent_activity", {"timeframe": "10y"}),
    ("list_domains", {"include_routing": True}),
    ("vocabulary", {}),
    ("validate_engrams", {"domain": "club"}),
    ("browse_domain", {"domain": "committee"}),
]


@pytest.mark.parametrize("who", ["member", "guest", "run"])
def test_no_side_view_shows_a_hidden_domain(club, who):
    def views():
        caller = club.run() if who == "run" else club.agent(who)
        return [calls.call(caller, name, arguments).data for name, arguments in VIEWS]

    club.put("club", "points.md", "[[committee:layoffs-1]]")
    index.sync()
    before = views()
    for number in range(30):
        body = "- [cut] the club\n- ends [[club:reading-list]]"
        club.put("committee", f"{number}.md", engram_text(f"Layoffs {number}", body, tags="[layoffs]"))
    club.put("committee", "assets/pay.png", b"png")
    club.put("committee", "broken.md", "---\n")
    index.sync()
    assert views() == before
    assert calls.result(club.agent("chair"), "read_engram", identifier="reading-list")["backlink_count"] == 30
    domains.remove_domain(club.owner, "committee")
    assert views() == before


def test_a_former_reader_is_refused_from_the_next_call(club, tool, refused):
    assert tool("read_engram", by="member", identifier="Dune sequels")["domain"] == "sci-fi"
    domains.set_visibility(club.owner, "sci-fi", private=True, owner="chair")
    assert refused("read_engram", by="member", identifier="Dune sequels")[0] == "not_found"
    assert tool("search_engrams", by="member", query="sequels")["total"] == 0
    assert [one["name"] for one in tool("list_domains", by="member")["domains"]] == ["club"]


def test_a_reader_of_pages_learns_only_the_domains_name(tool):
    listed = tool("list_domains", by="guest", include_routing=True)["domains"]
    assert listed == [{"name": "club", "kind": "file", "right": "pages", "reflection": True}]


def test_a_file_swapped_for_a_symlink_is_not_followed(club, refused):
    club.path("club", "house-rules.md").unlink()
    club.path("club", "house-rules.md").symlink_to(club.path("committee", "budget.md"))
    assert refused("read_engram", by="member", identifier="house-rules")[0] == "not_found"


def test_links_resolve_by_permalink_title_and_older_slugs(club, tool, write):
    write("Deploy: step 2")
    write("Café crème")
    write("Renamed")
    tool(
        "edit_engram",
        domain="club",
        identifier="renamed",
        operation="set_frontmatter",
        key="title",
        value="Old",
    )
    tool(
        "edit_engram",
        domain="club",
        identifier="renamed",
        operation="set_frontmatter",
        key="title",
        value="New",
    )
    write(
        "Hub",
        '[[Deploy: step 2]] [[caf-cr-me]] [[old]] [[Dune sequels]]\n- "part of" [[sci-fi:DUNE sequels]]',
    )
    read = tool("read_engram", identifier="hub")
    assert [link.get("permalink") for link in read["links"]] == [
        "deploy-step-2",
        "café-crème",
        "renamed",
        None,
    ]
    assert [(one["type"], one["domain"]) for one in read["relations"]] == [("part of", "sci-fi")]


def test_context_grows_by_depth_in_both_directions(tool, write):
    write("A", "- needs [[B]]")
    write("B", "[[C]]")
    write("C")
    write("Z", "[[club:A]]", domain="sci-fi")

    def nodes(**options):
        found = tool("build_context", anchor="crystalline://club/a", **options)
        return [(node["permalink"], node["depth"]) for node in found["nodes"]]

    assert nodes() == [("a", 0), ("b", 1), ("z", 1)]
    assert nodes(depth=2, domains=["club"]) == [("a", 0), ("b", 1), ("c", 2)]
    found = tool("build_context", anchor="a", max_related=1)
    assert found["edges"] == [{"from": "crystalline://club/a", "to": "crystalline://club/b", "type": "needs"}]
    assert found["truncated"]


def test_browsing_recent_changes_and_vocabulary(tool, write):
    write("Rye", "- [rule] x #daily\n- uses [[Oven]]", folder="bread/dark", tags=["Books"], type="guide")
    top = tool("browse_domain", domain="club")
    assert (top["folders"], top["total"]) == (["bread"], 3)
    assert tool("browse_domain", domain="club", path="Bread/", depth=2)["engrams"][0]["title"] == "Rye"
    assert tool("browse_domain", domain="club", glob="**/r?e.md")["total"] == 1
    tool("edit_engram", domain="club", identifier="house-rules", operation="append", content="More")
    assert [one["title"] for one in tool("recent_activity", timeframe="1d")["engrams"]] == [
        "House rules",
        "Rye",
    ]
    assert tool("recent_activity", timeframe="1d", types=["guide"])["count"] == 1
    used = tool("vocabulary", domain="club")
    assert used["tags"] == [{"name": "books", "count": 4}, {"name": "daily", "count": 1}]
    assert (used["categories"][0]["name"], used["relation_types"][0]["name"]) == ("rule", "uses")


def test_attachments(club, tool, write, refused):
    assert (
        tool("write_attachment", domain="club", path="a/oven.png", base64="/w==")["path"]
        == "assets/a/oven.png"
    )
    write("Oven", "![](assets/a/oven.png#x) ![](../assets/b.png)", folder="tools")
    url, _ = tool("read_engram", identifier="Oven")["attachments"]
    assert calls.read_resource(club.agent("member"), url) == (b"\xff", "image/png")
    club.path("club", "assets/link.txt").symlink_to(club.path("committee", "budget.md"))
    assert [one["url"] for one in tool("read_attachment", domain="club")["attachments"]] == [url]
    for path in ("link.txt", "../house-rules.md", "../../committee/assets/a.png"):
        assert refused("read_attachment", domain="club", path=path)[0] == "not_found"
    for path in (
        "run.sh",
        "a b.png",
        "a(1).png",
        ".hidden.png",
        "x" * 230 + "/" + "y" * 20 + ".png",
        "link.txt",
    ):
        assert refused("write_attachment", domain="club", path=path, base64="")[0] == "invalid"
    assert refused("write_attachment", domain="club", path="A/Oven.PNG", base64="")[0] == "conflict"
    assert tool("delete_engram", domain="club", identifier=url)["deleted"]


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-05-13",
        "2026-5-13T09:00:00Z",
        "2026/05/13",
        "13.05.2026",
        "13/05/2026",
        "5/13/2026",
        20260513,
        "13 May 2026",
        "May 13th, 2026",
        "Wednesday, 13-May-2026",
    ],
)
def test_dates_as_people_write_them(spelling):
    assert str(dates.parse_date(spelling)) == "2026-05-13"


def test_a_date_that_could_be_two_is_none():
    assert dates.parse_date("01/02/2026") is dates.parse_date("May 2026") is None


def test_no_break_spaces_part_a_statement_as_spaces_do():
    text = "- [rule] Feed #daily (twice)\n- needs [[Rye]]"
    assert parse("a.md", text.replace(" ", "\xa0"))[-2:] == parse("a.md", text)[-2:]
