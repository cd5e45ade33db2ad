import gzip
import re

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext

from crystalline_web import config
from crystalline_web.access.actions import accounts, grants
from crystalline_web.engrams import index
from crystalline_web.markup.html.diff import word_diff
from reflection.actions import pages, threads
from reflection.queries import typing_ahead
from tests.club import engram_text, manifest_text
from tests.fluid import scene
from tests.reflection.pages import edit_on_disk, write

DUNE = "/d/club/reflection/dune.md"
MARKUP = '"><img src=x onerror=alert(1)>'


def text(client, url, **options):
    response = client.get(url, **options)
    assert response.status_code == 200, url
    return response.content.decode()


def test_the_number_of_queries_does_not_grow_with_sections_threads_or_accounts(club, monkeypatch):
    # A file that has only just changed is read again, in case it changed twice within one tick of the clock.
    monkeypatch.setattr("crystalline_web.engrams.entries.trusted", lambda stamp, read_at: stamp)
    client, chair = club.client("member"), club.person("chair")

    def queries():
        text(client, DUNE)
        with CaptureQueriesContext(connection) as captured:
            text(client, DUNE)
        return len(captured)

    scene.dune(club)
    few = queries()
    for number in range(10):
        accounts.add_account(club.owner, f"reader{number}")
        heading = f"Part {number}"
        write(chair, operation="append", content=f"## {heading}\n\nText.", sources={heading: ["house-rules"]})
        threads.open_thread(chair, "club", "dune.md", "Why?", section=heading)
    assert queries() == few <= 7


def test_a_plain_page_loads_under_100_kb_and_no_cache_keeps_it(club):
    scene.dune(club)
    client = club.client("member")
    page = client.get(DUNE, headers={"Accept-Encoding": "gzip"})
    assert page["Cache-Control"] == "private, no-store"
    assert "unsafe" not in page["Content-Security-Policy"]
    urls = re.findall(r'"(/(?:bundles|static)/[^"]+)"', gzip.decompress(page.content).decode())
    assert len(urls) == 3
    loaded = [client.get(url, headers={"Accept-Encoding": "gzip"}).getvalue() for url in urls]
    assert sum(map(len, [page.content, *loaded])) < 100_000


def test_an_open_page_hears_only_of_what_its_reader_sees(club):
    scene.dune(club)
    scene.cite_committee_on_disk(club)
    client = club.client("member")
    poll = f"{DUNE}?since=" + re.search(r'data-version="(\w+)"', text(client, DUNE))[1]
    threads.open_thread(club.person("chair"), "club", "dune.md", "Really?", section=scene.WIDE)
    assert client.get(poll).status_code == 204
    threads.open_thread(club.person("chair"), "club", "dune.md", "Welcome.")
    assert "Welcome." in text(client, poll)


def test_a_revoked_reader_loses_every_title_with_the_next_request(club):
    write(club.person("chair"), "committee", "spending.md", markdown="# Spending\n")
    client = club.client("treasurer")
    assert "Spending" in text(client, "/")
    grants.remove_member(club.owner, "committee", "treasurer")
    assert not re.search("Spending|committee", text(client, "/"))
    assert client.get("/d/committee/reflection/spending.md").status_code == 404


def test_a_withheld_top_lends_the_sidebar_no_title(club):
    block = "reflection:\n  _top:\n    sources:\n    - domain: committee\n      engram: budget\n"
    club.put("club", "reflections/money.md", f"---\n{block}---\n# The walrus fund\n")
    index.sync()
    assert "The walrus fund" in text(club.client("chair"), "/d/club/engrams")
    shown = text(club.client("member"), "/d/club/engrams")
    assert "money.md" in shown and "walrus" not in shown


def test_a_hidden_domain_and_a_missing_one_get_the_same_page(club):
    client = club.client("member")
    hidden, missing = (client.get(f"/d/{name}/files/assets/pay.png") for name in ("committee", "nowhere"))
    assert hidden.status_code == missing.status_code == 404
    untokened = [re.sub(r"\w{64}", "", one.content.decode()) for one in (hidden, missing)]
    assert untokened[0].replace("committee", "nowhere") == untokened[1]


def test_a_database_that_is_away_gets_a_page_too(club, monkeypatch):
    def away(**_):
        raise OperationalError

    client = club.client("visitor")
    monkeypatch.setattr("crystalline_web.access.epoch.read", away)
    answer = client.get("/")
    assert answer.status_code == 503 and b"Not available just now" in answer.content


def test_a_visitor_reads_but_is_offered_nothing_else(club):
    scene.dune(club)
    config.store("auth.anonymous", True)
    shown = text(club.client("visitor"), DUNE)
    assert "The club waited" in shown and "Sign in" in shown
    assert not re.search("reflection-comment|reflection-edit", shown)


def test_markup_in_titles_names_paths_and_comments_stays_text(club):
    accounts.add_account(club.owner, "marked", role="editor", display=MARKUP)
    club.put("club", "marked.md", engram_text("Marked", "Dune", tags=f"['{MARKUP}']", note=f"'{MARKUP}'"))
    index.sync()
    person, path = club.person("marked"), "<img src=x onerror=alert(1)>/a.md"
    write(person, path=path, markdown=f"---\ntitle: '{MARKUP}'\n---\n## `{MARKUP}`\n\nDune\n\n## Two\n")
    threads.open_thread(person, "club", path, f"note (<img src=x onerror=a>): {MARKUP}", quote=MARKUP)
    screens = ["", "-edit", "-history", "-delete", "-move", "-comment"]
    urls = ["/", "/search?q=dune", f"/search?q={MARKUP}", "/review", "/d/club/reflection", "/d/club/engrams"]
    for url in [*urls, "/d/club/e/marked", *(f"/d/club/reflection{one}/{path}" for one in screens)]:
        assert not re.search(r"<img[^>]* onerror=", text(club.client("marked"), url)), url


@pytest.mark.parametrize("typed", ["paperb", "reprint paperb", "waiti"])
def test_search_finds_a_word_that_is_still_being_typed(typed, club):
    scene.dune(club)
    assert "dune.md#s-" in text(club.client("guest"), f"/search?q={typed}")


def test_search_says_only_that_there_are_many_and_still_leads_to_the_last(club, monkeypatch):
    monkeypatch.setattr(typing_ahead, "COUNTED", 100)
    for number in range(120):
        club.put("club", f"tide/{number}.md", engram_text(f"Tide {number}", "The walrus."))
    index.sync()
    shown = [text(club.client("member"), f"/search?q=walrus&page={page}") for page in (1, 14, 15)]
    assert [(re.findall(r"Engrams · [^<]+", one), one.count("<mark>walrus")) for one in shown] == [
        (["Engrams · 100+"], 8)
    ] * 3
    assert ["More results" in one for one in shown] == [True, True, False]


def test_links_and_backlinks_survive_a_move(club):
    scene.dune(club)
    chair, client = club.person("chair"), club.client("member")
    write(chair, path="notes.md", markdown="# Notes\n\nSee [it](dune.md).\n")
    pages.move_page(chair, "club", "dune.md", "books/dune.md")
    assert client.get(DUNE).url == client.get("/d/club/go?to=Dune").url == "/d/club/reflection/books/dune.md"
    assert "notes.md" in text(
        client, "/d/club/reflection-links/books/dune.md", headers={"HX-Request": "true"}
    )


def test_a_source_that_changed_is_shown_as_such(club):
    scene.dune(club)
    client = club.client("member")
    assert "1 source, current" in text(client, DUNE)
    club.put("club", "reading-list.md", engram_text("Reading list", "Solaris first."))
    index.sync()
    assert "1 source, changed" in text(client, DUNE)


def test_a_broken_block_is_reported_to_curators_and_put_back_from_the_review(club):
    scene.dune(club)
    edit_on_disk(club, "sources:", "sources: [")
    chair = club.client("chair")
    assert "cannot be read" not in text(club.client("member"), DUNE)
    assert "Put the last good block back" in text(chair, "/review")
    assert chair.post("/d/club/reflection-mend/dune.md?next=//example.org").url == "/review"
    assert "cannot be read" not in text(chair, DUNE)


def test_a_domain_without_reflection_opens_at_its_engrams(club):
    club.put("sci-fi", "MANIFEST.md", manifest_text("sci-fi", reflection="off"))
    assert club.client("member").get("/d/sci-fi").url == "/d/sci-fi/engrams"


@pytest.mark.parametrize(
    "url",
    [
        "/d/club/reflection/../MANIFEST.md",
        "/d/club/reflection/assets/../../MANIFEST.md",
        "/d/club/reflection/dune.threads.md",
        "/d/club/reflection/a%00.md",
        "/d/club/reflection/" + "a" * 5000 + ".md",
        "/d/club/files/assets/../../committee/budget.md",
        "/d/club/go?to=%00",
        "/d/club/go?to=/example.org:assets/a.png",
        "/d/club/engrams?page=0&folder=%00",
        "/d/club/reflection-history/dune.md?version=9",
        "/search?q=" + "a" * 1001,
    ],
    ids=lambda url: url[:50],
)
def test_a_bad_address_gets_an_error_page(url, club):
    scene.dune(club)
    assert 400 <= club.client("member").get(url, follow=True).status_code < 500


def test_the_word_diff_marks_words_and_escapes_them():
    assert word_diff("We meet in <May>.", "We all meet in <June>.") == (
        "We <ins>all </ins>meet in &lt;<del>May</del><ins>June</ins>&gt;."
    )


def test_a_domain_is_introduced_by_its_scope_to_those_who_open_it(club):
    assert "What club knows" in text(club.client("member"), "/")
    assert "What club knows" not in text(club.client("guest"), "/")


def test_an_engram_looks_as_its_preview_did_and_lists_no_empty_property(club):
    source = engram_text("Tea", "- [fact] It is green", keywords="[]", cups=0)
    club.put("club", "drinks/tea.md", source)
    index.sync()
    chair = club.client("chair")
    shown, badge = text(chair, "/d/club/e/tea"), '<span class="badge info">fact</span>'
    assert badge in shown and badge in chair.post("/d/club/preview", {"text": source}).content.decode()
    assert "<dt>Cups</dt><dd>0</dd>" in shown and "Keywords" not in shown


def test_the_picker_tells_engrams_of_one_title_apart(club):
    for folder in ("green", "black"):
        club.put("club", f"{folder}/tea.md", engram_text("Tea", "Hot.", permalink=f"{folder}/tea"))
    index.sync()
    found = text(club.client("chair"), "/d/club/reflection-sources?q=tea")
    assert "club / green" in found and "club / black" in found
