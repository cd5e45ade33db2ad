import pytest

from crystalline_web import files
from crystalline_web.engrams import index, signals


def body(club, domain, path):
    return club.path(domain, path).read_bytes().decode()


@pytest.fixture
def linked(club):
    club.put(
        "club",
        "a/rye.md",
        "---\ntitle: Rye bread\npermalink: a/rye\n---\n[[House rules]] [r](../house-rules.md)",
    )
    club.put(
        "club",
        "from.md",
        "[[a/rye]] [[A/RYE#Top|it]] [[Rye bread]] `[[a/rye]]`\r\n[x](a/rye.md#top) crystalline://club/a/rye.\r\n",
    )
    club.put("committee", "from.md", "- cites [[club:a/rye]] [[a/rye]]")
    index.sync()


def test_links_follow_a_move(club, tool, linked):
    done = tool("move_engram", domain="club", identifier="a/rye", destination="b/c/Rye loaf")
    assert done["to"] == {"domain": "club", "permalink": "b/c/rye-loaf", "path": "b/c/Rye loaf.md"}
    assert body(club, "club", "from.md") == (
        "[[b/c/rye-loaf]] [[b/c/rye-loaf#Top|it]] [[Rye bread]] `[[a/rye]]`\r\n"
        "[x](b/c/Rye%20loaf.md#top) crystalline://club/b/c/rye-loaf.\r\n"
    )
    assert body(club, "committee", "from.md") == "- cites [[club:b/c/rye-loaf]] [[a/rye]]"
    assert body(club, "club", "b/c/Rye loaf.md").endswith("[[House rules]] [r](../../house-rules.md)")
    assert done["links_rewritten"] == 6
    assert not club.path("club", "a").exists()
    assert tool("read_engram", identifier="Rye bread")["backlink_count"] == 2


def test_a_move_to_another_domain_takes_links_and_attachments(club, tool, linked):
    club.put("club", "assets/rye.png", b"picture")
    tool("edit_engram", domain="club", identifier="a/rye", operation="append", content="![](assets/rye.png)")
    tool("move_engram", domain="club", identifier="a/rye", destination="/", destination_domain="sci-fi")
    assert body(club, "club", "from.md").startswith(
        "[[sci-fi:rye]] [[sci-fi:rye#Top|it]] [[sci-fi:Rye bread]]"
    )
    assert "[x](crystalline://sci-fi/rye#top)" in body(club, "club", "from.md")
    assert body(club, "sci-fi", "rye.md").endswith(
        "[[club:House rules]] [r](crystalline://club/house-rules)\n\n![](assets/rye.png)\n"
    )
    assert body(club, "sci-fi", "assets/rye.png") == "picture"


def test_a_hidden_link_is_neither_counted_nor_touched_and_still_resolves(club, tool, linked):
    done = tool("move_engram", by="runner", domain="club", identifier="a/rye", destination="a/spelt.md")
    assert (done["links_rewritten"], done["engrams_not_rewritten"]) == (4, 0)
    assert body(club, "committee", "from.md") == "- cites [[club:a/rye]] [[a/rye]]"
    assert tool("read_engram", identifier="committee:from")["relations"][0]["permalink"] == "a/spelt"


def test_a_former_name_does_not_lead_into_a_hidden_domain(tool, linked):
    away = {"destination": "rye.md", "destination_domain": "committee"}
    tool("move_engram", domain="club", identifier="a/rye", **away)
    for reader, expected in [("treasurer", True), ("member", False)]:
        links = tool("read_engram", by=reader, identifier="club:from")["links"]
        assert {link["resolved"] for link in links} == {expected}


def test_a_private_name_is_not_written_where_others_read_it(club, tool):
    club.put("club", "from.md", "[[committee:budget]]")
    club.put("committee", "from.md", "[[budget]] crystalline://committee/budget")
    index.sync()
    done = tool("move_engram", domain="committee", identifier="budget", destination="x", permalink="layoffs")
    assert (done["engrams_not_rewritten"], body(club, "club", "from.md")) == (1, "[[committee:budget]]")
    assert "committee/layoffs" in body(club, "committee", "from.md")
    assert tool("read_engram", identifier="club:from")["links"][0]["permalink"] == "layoffs"


def test_an_engrams_old_address_in_the_browser_leads_to_the_new(club, tool, linked):
    chair = club.client("chair")
    moved = chair.post("/d/club/move/a/rye", {"to": "b/spelt.md"})
    assert moved.url == chair.get("/d/club/e/a/rye").url == "/d/club/e/b/spelt"
    tool("move_engram", domain="club", identifier="b/spelt", destination="/", destination_domain="committee")
    assert chair.get("/d/club/e/a/rye").url == "/d/committee/e/spelt"
    assert club.client("member").get("/d/club/e/a/rye").status_code == 404


def test_a_chosen_permalink_stays_unless_another_is_given(club, tool):
    club.put("club", "x.md", "---\npermalink: chosen # mine\n---\n")
    index.sync()
    assert (
        tool("move_engram", domain="club", identifier="chosen", destination="y")["to"]["permalink"]
        == "chosen"
    )
    tool("move_engram", domain="club", identifier="chosen", destination="y", permalink="Other")
    assert body(club, "club", "y.md") == "---\npermalink: other # mine\n---\n"


def test_a_move_replaces_nothing(refused):
    rules = {"domain": "club", "identifier": "house-rules"}
    assert refused("move_engram", **rules, destination="Reading-List.md")[0] == "conflict"
    assert refused("move_engram", **rules, destination="x.md", permalink="reading-list")[0] == "conflict"
    assert (
        refused("move_engram", by="runner", **rules, destination="x", destination_domain="committee")[0]
        == "not_found"
    )
    assert (
        refused("edit_engram", **rules, operation="set_frontmatter", key="permalink", value="x")[0]
        == "invalid"
    )


def test_pages_hear_of_a_move_and_a_failure_puts_everything_back(club, tool, refused, linked):
    heard = []

    def hear(old_permalink, new_permalink, checksums, **_):
        heard.append((old_permalink, new_permalink, checksums[club.owner.domain("club").id, "rye"][0]))
        raise OSError(28, "No space left on device")

    signals.engram_moved.connect(hear)
    assert refused("move_engram", domain="club", identifier="a/rye", destination="rye")[0] == "unavailable"
    assert heard == [("a/rye", "rye", files.sha256(club.path("club", "a/rye.md").read_bytes()))]
    assert tool("read_engram", identifier="a/rye")["backlink_count"] == 2
