import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crystalline_web.engrams import fulltext, index
from crystalline_web.engrams.fulltext import Query, completion
from crystalline_web.engrams.models import SEARCH, Engram
from crystalline_web.engrams.queries import finding
from tests.club import engram_text, manifest_text

NOTES = {
    "tokyo": "明日は東京で会議",
    "kyoto": "京都の東にある寺",
    "cpp": "You can't write C++ as a:b, NOT here.",
    "cafe": "Filler line.\n" * 40 + "Crème brûlée at the Café, in der Straße.",
    "hindi": "हिन्दी में किताब, и Бюджет",
    "oven": "Preheat the oven, then feed the rye starter.",
    "starter": "The starter of the car is made of rye, they joke.",
}


@pytest.fixture
def found(club):
    for name, text in NOTES.items():
        club.put("club", f"n/{name}.md", f"---\ntitle: Note\n---\n{text}")
    index.sync()

    def search(query="", **options):
        hits = finding.search(club.person("member"), query, **options)["hits"]
        return [hit["permalink"].removeprefix("n/") for hit in hits]

    return search


def test_any_script_and_any_punctuation(found):
    expected = {
        "東京": ["tokyo"],
        "会議": ["tokyo"],
        "寺": ["kyoto"],
        '"東京で"': ["tokyo"],
        "東京都": [],
        "can't": ["cpp"],
        "c++": ["cpp"],
        "a:b": ["cpp"],
        "NOT": ["cpp"],
        '"': [],
        "CREME strasse": ["cafe"],
        "किताब бюджет": ["hindi"],
        "preheating ovens": ["oven"],
        '"rye starter"': ["oven"],
        "zebra": [],
    }
    assert {query: found(query) for query in expected} == expected
    assert sorted(found("東")) == ["kyoto", "tokyo"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.text() | st.text("\"*^():-+#_%\\' aNOTR東{}\0", max_size=12),
    st.sampled_from(["hybrid", "title", "permalink"]),
)
def test_no_query_is_an_error(found, query, search_type):
    assert len(found(query, search_type=search_type)) <= 10


def test_a_question_falls_back_on_most_of_its_words(club, found):
    question = "how often should I feed the rye starter"
    assert (found(question), found(question, search_type="text")) == (["oven", "starter"], [])
    assert finding.search(club.owner, question)["mode"] == "partial"
    assert found("明日の東京で会議がある") == ["tokyo"]


def test_titles_and_permalinks_match_in_part(found):
    assert found("readi") == found("LIST read", search_type="title") == ["reading-list"]
    assert found("crystalline://club/n/*o", search_type="permalink") == ["kyoto", "tokyo"]
    assert found("n/", search_type="permalink", tags=["books"]) == []


def test_title_then_heading_then_body_and_the_retired_last(club, found):
    club.put("club", "body.md", engram_text("One", "A kiln is hot.", permalink="body"))
    club.put("club", "heading.md", engram_text("Two", "## Kiln\n\nIt is hot.", permalink="heading"))
    club.put("club", "title.md", engram_text("Kiln", "It is hot.", permalink="title"))
    club.put("club", "old.md", engram_text("Old", "A kiln is hot.", status="superseded"))
    index.sync()
    assert found("kiln") == ["title", "heading", "body", "old"]


def test_a_long_text_is_ranked_by_all_of_it(club, found):
    filler = "Nothing here. " * 1000
    bodies = {"often": filler + "kiln " * 60, "short": "kiln", "thrice": filler + "kiln " * 3}
    for name, body in (bodies | {"once": filler + "hot kiln", "longer": "kiln " + filler * 3}).items():
        club.put("club", f"{name}.md", engram_text("Note", body, permalink=name))
    index.sync()
    assert (found("kiln"), found('"hot kiln"')) == (["often", "short", "thrice", "once", "longer"], ["once"])


def test_a_word_that_a_long_text_has_once_at_its_end_counts_in_a_partial_match(club, found):
    filler = "Nothing here. " * 600
    for name, body in {"three": f"{filler} kiln glaze clay", "two": f"kiln glaze {filler}"}.items():
        club.put("club", f"{name}.md", engram_text("Note", body, permalink=name))
    index.sync()
    assert found("kiln glaze clay wheel") == ["three", "two"]


def test_pages_of_a_common_word_hold_each_hit_once_and_the_best_first(club, found):
    club.put("club", "a.md", "# Flour\n")
    for number in range(230):
        club.put("club", f"many/{number}.md", "flour " * (1 + number % 7) + "water")
    index.sync()
    pages = [hit for page in range(1, 5) for hit in found("flour", limit=70, page=page)]
    assert (pages[0], len(pages), len(set(pages))) == ("a", 231, 231)
    assert found("flour", metadata_filters={"a": {"$exists": False}}, limit=70, page=2) == pages[70:140]
    in_a_row = [hit for page in (1, 2) for hit in found('"flour flour"', limit=100, page=page)]
    assert sorted(in_a_row) == sorted(f"many/{number}" for number in range(230) if number % 7)
    assert found("flour", after="2000-01-01", limit=70, page=2) == pages[70:140]


def test_hidden_text_changes_neither_hits_nor_scores(club, found):
    queries = ["rye starter", "rye oven starter car", "layoffs", "layoffs rye starter", "layo", ""]
    before = [finding.search(club.person("member"), query) for query in queries]
    for number in range(30):
        club.put("committee", f"{number}.md", engram_text(f"Layoffs {number}", "rye " * 50, tags="[layoffs]"))
    index.sync()
    assert [finding.search(club.person("member"), query) for query in queries] == before
    assert found(tags=["layoffs"]) == []


def test_excluded_texts_change_nothing_either(club, found):
    scopes, query = [club.owner.domain("club").id], Query.parse("rye starter")
    before = fulltext.search(SEARCH.select(scopes), query)
    club.put("club", "withheld.md", "rye")
    index.sync()
    assert (
        fulltext.search(SEARCH.select(scopes, [Engram.objects.get(path="withheld.md").id]), query) == before
    )


def test_filters(club, found):
    club.put("club", "MANIFEST.md", manifest_text("club") + "## Tag Aliases\n- loaf -> bread\n")
    club.put(
        "club", "a.md", engram_text("A", "x", type="Guide", tags="Loaf, rye", salience=9, by="{name: chair}")
    )
    club.put(
        "club",
        "b.md",
        engram_text("B", "- [a] x #bread", status="draft", salience=10, recorded_at="3 June 2026"),
    )
    index.sync()
    cases = [
        ({"type": "guide"}, ["a"]),
        ({"status": "draft"}, ["b"]),
        ({"tags": ["bread"]}, ["a", "b"]),
        ({"tags": ["#loaf", "rye"]}, ["a"]),
        ({"after": "2025-12-31"}, ["a", "b"]),
        ({"after": "2026-05-30"}, ["b"]),
        ({"after": "2026-06-03"}, ["b"]),
        ({"after": "2026-06-04"}, []),
        ({"metadata_filters": {"salience": "9"}}, ["a"]),
        ({"metadata_filters": {"salience": {"$gt": 9}}}, ["b"]),
        ({"metadata_filters": {"salience": {"$in": [9, 10]}, "by": {"$exists": False}}}, ["b"]),
        ({"metadata_filters": {"by.name": "chair"}}, ["a"]),
        ({"metadata_filters": {"recorded_at": {"$between": ["2026-06-01", "2026-06-30"]}}}, ["b"]),
        ({"domains": ["sci-fi"]}, []),
    ]
    assert [(options, sorted(found("x", **options))) for options, _ in cases] == cases


def test_a_snippet_shows_the_match_as_plain_text(club, found):
    assert finding.search(club.owner, "brulee")["hits"][0]["snippet"].startswith("Crème brûlée")
    assert fulltext.snippet("`a`|`b`", Query.parse("a")) == "a b"
    query = Query.parse("baking 東京")
    text = "Intro.\n" * 50 + "## Title\n\n- We **baked** [bread](http://x.y) in 東京で <!-- hidden -->"
    assert fulltext.marked(fulltext.snippet(text, query), query) == [
        ("We ", False),
        ("baked", True),
        (" bread in ", False),
        ("東京", True),
        ("で", False),
    ]


def test_a_word_is_finished_from_any_text_that_may_be_seen_and_from_no_other(club, monkeypatch):
    def finished(typed, *names):
        scopes = [club.owner.domain(name).id for name in names]
        return completion.completed(Query.parse(typed), [SEARCH.select(scopes)]).stems

    monkeypatch.setattr(completion, "_NEWEST", 1)
    club.put("club", "newest.md", "Nothing much.")
    index.sync()
    assert finished("solar", "club") == Query.parse("solaris").stems
    assert finished("dune paperb", "club") == Query.parse("dune paperback").stems
    assert finished("zeb", "club", "committee") == ["zebra"]
    assert finished("zeb", "club") == ["zeb"]


@pytest.mark.parametrize(("word", "longer"), [("temple", "template"), ("cats", "category")])
def test_a_snippet_shows_the_word_and_not_one_that_only_begins_like_it(word, longer):
    text = f"A {longer} comes first.\n\n{'Other words follow. ' * 40}\n\nThen the {word} itself."
    assert fulltext.snippet(text, fulltext.Query.parse(word)) == f"Then the {word} itself."
