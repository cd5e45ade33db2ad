"""What raises each item of the evolve queue, and what clears it."""

import pytest

from crystalline_web.engrams.evolve import alike
from crystalline_web.errors import Invalid
from crystalline_web.mcp import calls
from tests.club import manifest_text
from tests.queue.scene import put_engram


def found(club, rule, caller=None, key="permalink"):
    answer = calls.result(caller or club.agent("runner"), "evolve_engrams", domains=["club"], rules=[rule])
    return [row[key] for row in answer["queue"]]


@pytest.mark.parametrize(("key", "rule"), [("stale_after", "stale"), ("valid_to", "expired")])
def test_a_date_that_has_passed(club, key, rule):
    for spelled in ({key: "2020-03-31"}, {key.title(): "31 March 2020"}, {key: "2020-03-31T10:00:00Z"}):
        put_engram(club, "rota.md", "Rota", **spelled)
        assert found(club, rule, key=key) == ["2020-03-31"]
    put_engram(club, "rota.md", "Rota", **{key: "2999-01-01"})
    assert found(club, rule) == []
    put_engram(club, "rota.md", "Rota", status="archived", **{key: "2020-03-31"})
    assert found(club, rule) == []


def test_a_broken_link_but_none_into_a_domain_that_is_not_seen(club):
    links = "[[Venue]] [[Dune: the film]] [[House rules]] [[committee:budget]] [[nonesuch:x]] `[[code]]`"
    put_engram(club, "rota.md", "Rota", links)
    assert found(club, "broken_link", club.run(), "targets") == [["Dune: the film", "Venue"]]
    assert "nonesuch:x" in found(club, "broken_link", club.agent("admin"), "targets")[0]
    put_engram(club, "venue.md", "Venue")
    put_engram(club, "film.md", '"Dune: the film"', permalink="film")
    assert found(club, "broken_link") == []


def test_an_orphan_until_a_link_that_the_caller_sees(club):
    assert found(club, "orphan") == ["house-rules", "reading-list"]
    put_engram(club, "plan.md", "Plan", "[[club:Reading list]]", "committee")
    assert found(club, "orphan") == ["house-rules", "reading-list"]
    assert found(club, "orphan", club.agent("chair")) == ["house-rules"]
    put_engram(club, "house-rules.md", "House rules", "- governs [[Reading list]]")
    assert found(club, "orphan") == []


def test_titles_that_are_nearly_the_same(club):
    put_engram(club, "rules.md", "The house rule")
    assert found(club, "duplicate_title", key="others") == [["the-house-rule"]]
    put_engram(club, "rules.md", "The house rule", "- amends [[house-rules]]")
    assert found(club, "duplicate_title") == []
    put_engram(club, "rules.md", "The house rule", status="superseded")
    assert found(club, "duplicate_title") == []


def test_tags_that_are_nearly_the_same(club):
    put_engram(club, "rota.md", "Rota", tags="[book]")
    assert found(club, "duplicate_tag", key="tags") == [{"books": 3, "book": 1}]
    club.put("club", "MANIFEST.md", manifest_text("club") + "\n## Tag Aliases\n\n- book -> books\n")
    put_engram(club, "rota.md", "Rota", tags="[book]")
    assert found(club, "duplicate_tag") == []


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("sci-fi", "SciFi", True),
        ("Reading list", "list, reading", True),
        ("Libraries", "library", True),
        ("Paperback rules", "Papreback rules", True),
        ("treasurer", "tresurer", True),
        ("Plan A", "Plan B", False),
        ("Plan A", "Plan", False),
        ("Minutes 11", "Minutes 12", False),
        ("2026-01-02", "2026-02-01", False),
        ("Release 1.12", "Release 11.2", False),
        ("c++", "c#", False),
        ("???", "!!!", False),
    ],
)
def test_what_counts_as_alike(one, other, same):
    assert alike.groups([one, other]) == [[0, 1]] * same


def test_an_engram_against_its_schema(club):
    put_engram(club, "schema.md", "Book schema", type="schema", entity="book", schema="{author: string}")
    put_engram(club, "dune.md", "Dune", type="book")
    assert "author" in found(club, "schema_violation", key="finding")[0]
    put_engram(club, "dune.md", "Dune", "- [author] Frank Herbert", type="book")
    assert found(club, "schema_violation") == []


def test_the_most_pressing_come_first_and_filters_narrow(club):
    put_engram(club, "rota.md", "Rota", "[[Venue]]", valid_to="2020-01-01")

    def rules(**arguments):
        return [row["rule"] for row in calls.result(club.run(), "evolve_engrams", **arguments)["queue"]]

    assert rules() == ["expired", "broken_link", "orphan", "orphan", "orphan"]
    assert rules(min_priority=50) == ["expired", "broken_link"]
    assert rules(families=["structure"], limit=1) == ["broken_link"]
    with pytest.raises(Invalid):
        rules(families=["other"])
