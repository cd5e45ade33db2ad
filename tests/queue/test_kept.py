"""What is kept between requests gives the answer that a fresh look would."""

import shutil
import time
from itertools import permutations

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from crystalline_web.access.actions.domains import set_visibility
from crystalline_web.engrams import index, sql
from crystalline_web.recent import Recent
from reflection import store
from reflection.actions import files as file_actions
from reflection.actions import pages as page_actions
from reflection.actions import sharing, threads
from reflection.inbox.models import ReviewItem
from reflection.inbox.review import sweep
from reflection.judge import Judge
from reflection.models import Yes
from reflection.projection import Seen
from reflection.queries import pages, review, search, typing_ahead, waiting
from reflection.queue import queries, revisions
from reflection.tasks import scan
from tests.club import ENGRAMS, manifest_text
from tests.queue.scene import put_engram, queue, whats
from tests.reflection.pages import DUNE, LINE, edit_on_disk, newcomer, read, shared, write

BRIEF = "---\nreflection:\n  _top: {sources: [{domain: committee, engram: budget}]}\n---\n\nA walrus.\n"
BUDGET = ["committee:budget"]


@pytest.fixture
def club(club):
    write(club.agent("chair"), markdown=DUNE, sources={"Paperback": ["reading-list"]})
    return club


@pytest.fixture
def meanwhile(monkeypatch):
    """Have another writer's change land just after the next call of a function."""

    def arrange(module, name, change):
        function, pending = getattr(module, name), [change]

        def once(*arguments, **options):
            answer = function(*arguments, **options)
            if pending:
                pending.pop()()
            return answer

        monkeypatch.setattr(module, name, once)

    return arrange


def share(club, heading):
    content = f"## {heading}\n\n{LINE}"
    shared(club.agent("treasurer"), operation="append", content=content, sources={heading: BUDGET})


@pytest.mark.parametrize("gone", ["assets/old/cover.png", "assets/old", "assets"])
@pytest.mark.parametrize("told", [True, False])
def test_a_file_that_comes_and_goes_between_two_syncs_is_no_item(club, gone, told):
    index.sync()
    # A folder's times move in steps of a few milliseconds.
    time.sleep(0.02)
    file_actions.write_file(club.person("chair"), "club", "old/cover.png", b"png")
    assert whats(club) == ["asset_unreferenced"]
    place = club.path("club", f"reflections/{gone}")
    shutil.rmtree(place) if place.is_dir() else place.unlink()
    domain = club.owner.domain("club")
    index.sync([domain], paths={domain.id: [f"reflections/{gone}"]} if told else None)
    assert whats(club) == []


def test_a_sync_that_finds_nothing_new_moves_no_revision(club):
    file_actions.write_file(club.person("chair"), "club", "cover.png", b"png")
    index.sync()
    before = revisions.current()
    index.sync()
    assert revisions.current() == before

    write(club.agent("chair"), operation="append", content="## Dates\n\nIn May.")
    before, domain = revisions.current(), club.owner.domain("club")
    index.sync([domain], paths={domain.id: ["reflections/dune.md"]})
    assert revisions.current() == before


def test_each_withheld_section_that_is_too_wide_is_shown_as_itself(club):
    ids = {"abcd1234": "budget", "abcd5678": "minutes"}
    block = "".join(
        f"  {key}: {{sources: [{{domain: committee, engram: {name}}}, {{domain: gone, engram: x}}]}}\n"
        for key, name in ids.items()
    )
    body = "".join(f"## Part\n<!-- r:{key} -->\n\nOn the {name}.\n\n" for key, name in ids.items())
    club.put("club", "reflections/mixed.md", f"---\nreflection:\n{block}---\n\n# Mixed\n\n{body}")
    index.sync()
    rows = queue(club, "source_too_wide")
    assert [(row["text"], row["sources"][0]["permalink"]) for row in rows] == [
        (None, "budget"),
        (None, "minutes"),
    ]


def test_an_item_without_a_time_does_not_age_by_being_kept(club):
    edit_on_disk(club, "reflection:\n", "reflection: [\n")
    index.sync()
    for _ in range(2):
        caller = club.agent("chair")
        domains = review.curated(caller)
        kept, fresh = waiting.outlines(caller, domains), review.open_items(caller, domains)
        assert [one.fingerprint for one in kept] == [one.fingerprint for one in fresh]
        assert "page_unreadable" in [one.what for one in kept]
        write(club.person("chair"), "sci-fi", markdown=DUNE)


def test_a_source_that_changes_during_a_look_and_back_leaves_no_item(club, meanwhile):
    def sequels(body):
        put_engram(club, "dune-sequels.md", "Dune sequels", body, "sci-fi")

    shared(club.agent("chair"), sources={"Paperback": ["sci-fi:dune-sequels"]})
    meanwhile(revisions, "current", lambda: sequels("Six by now."))
    queries.summary(club.agent("chair"), "club")
    sequels(ENGRAMS["sci-fi"]["Dune sequels"])
    assert "source_changed" not in queries.summary(club.agent("chair"), "club")["whats"]


def test_withheld_text_that_changes_during_a_search_is_not_counted(club, meanwhile):
    def reword(old, new):
        edit_on_disk(club, old, new)
        index.sync()

    share(club, "Shelf money")
    newcomer(club)
    unknown = typing_ahead.as_meant(club.person("newcomer"), "walr")
    meanwhile(search, "hidden_rows", lambda: reword("hardback", "bookend"))
    assert search.search_pages(club.person("newcomer"), "walrus").total == 0
    meanwhile(search, "hidden_rows", lambda: reword("bookend", "hardback"))
    assert typing_ahead.as_meant(club.person("newcomer"), "walr") == unknown


def test_a_word_that_an_engram_has_is_taken_as_it_is_without_a_look_at_the_pages(club):
    member = club.person("member")
    with CaptureQueriesContext(connection) as asked:
        assert typing_ahead.as_meant(member, "paperback").stems == ["paperback"]
    assert not [one["sql"] for one in asked if "reflect" in one["sql"]]


def test_withheld_text_that_comes_and_goes_during_a_search_is_not_counted(club, meanwhile):
    def add():
        club.put("club", "reflections/brief.md", BRIEF)
        index.sync()

    def remove():
        club.path("club", "reflections/brief.md").unlink()
        index.sync()

    meanwhile(search, "hidden_rows", add)
    meanwhile(search.fulltext, "search", remove)
    assert search.search_pages(club.person("member"), "walrus").total == 0
    assert not club.path("club", "reflections/brief.md").exists()


@pytest.mark.parametrize("listing", [pages.recent, lambda caller: pages.tree(caller, "club")])
@pytest.mark.parametrize("after", ["_rows", "withheld"])
@pytest.mark.parametrize("deleted", [True, False])
def test_a_withheld_title_that_goes_during_a_listing_is_not_listed(club, meanwhile, listing, after, deleted):
    def remove():
        if deleted:
            page_actions.delete_page(club.person("chair"), "club", "money.md")
        else:
            sharing.remove_source_with_text(club.person("chair"), "club", "money.md", "_top", keep="# Money")

    markdown = f"# The walrus fund\n\n{LINE}\n"
    shared(club.agent("treasurer"), path="money.md", markdown=markdown, sources={"_top": BUDGET})
    newcomer(club)
    meanwhile(pages, after, remove)
    titles = [one.title for one in listing(club.person("newcomer"))]
    assert "Dune" in titles and "The walrus fund" not in titles


def test_a_page_that_changes_while_it_is_read_does_not_lend_its_withheld_title(club, monkeypatch):
    markdown = f"# The walrus fund\n\n{LINE}\n"
    shared(club.agent("treasurer"), path="money.md", markdown=markdown, sources={"_top": BUDGET})
    newcomer(club)
    reader = club.person("newcomer")
    domain = reader.page_domain("club")
    row = store.at(domain.id, "money.md")
    sharing.remove_source_with_text(club.person("chair"), "club", "money.md", "_top", keep="# Money")
    # As in a process that has not loaded the page before.
    monkeypatch.setattr(store, "_contents", Recent(1))
    assert Seen(reader, domain, row).title == "Money"


def test_the_pages_that_never_could_be_read_are_found_without_reading_all(db):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL reads a table this small whatever its indexes")
    with CaptureQueriesContext(connection) as queries:
        revisions.current()
    assert "untrusted_pages" in str(sql.rows(f"EXPLAIN QUERY PLAN {queries[-1]['sql']}"))


def test_an_engram_and_a_page_each_move_the_items_that_rest_on_them(club):
    def kept_whats():
        caller = club.agent("chair")
        domains = review.curated(caller, ["club"])
        kept = waiting.outlines(caller, domains)
        assert [one.identity for one in kept] == [one.identity for one in review.open_items(caller, domains)]
        return sorted(one.what for one in kept if one.what != "unreflected")

    shared(club.agent("chair"), sources={"Paperback": ["sci-fi:dune-sequels"]})
    assert kept_whats() == []
    put_engram(club, "dune-sequels.md", "Dune sequels", "Six by now.", "sci-fi")
    assert kept_whats() == ["source_changed"]
    threads.open_thread(club.person("member"), "club", "dune.md", "Six?")
    assert kept_whats() == ["source_changed", "thread"]
    put_engram(club, "dune-sequels.md", "Dune sequels", ENGRAMS["sci-fi"]["Dune sequels"], "sci-fi")
    assert kept_whats() == ["thread"]
    write(
        club.agent("chair"),
        operation="append",
        content="## Rules\n\nFew.",
        sources={"Rules": ["house-rules"]},
    )
    put_engram(club, "house-rules.md", "House rules", "None.")
    assert kept_whats() == ["source_changed", "thread"]


@pytest.mark.parametrize("steps", list(permutations(range(3))))
def test_kept_items_stand_in_the_order_of_fresh_ones(club, steps, monkeypatch):
    changes = [
        lambda: put_engram(club, "reading-list.md", "Reading list", "Nothing."),
        lambda: threads.open_thread(club.person("member"), "club", "dune.md", "Why?", section="Paperback"),
        lambda: write(club.person("chair"), operation="append", content="## Dates\n\nIn May."),
    ]
    began = time.time()
    for hours, step in enumerate(steps, 1):
        monkeypatch.setattr(time, "time", lambda hours=hours: began + 3600 * hours)
        changes[step]()
        caller = club.agent("chair")
        domains = review.curated(caller)
        kept, fresh = waiting.outlines(caller, domains), review.open_items(caller, domains)
        assert [one.identity for one in kept] == [one.identity for one in fresh]
    assert {"source_changed", "thread", "new"} <= {one.what for one in kept}


def test_what_happens_to_a_cited_engram_reaches_the_kept_items_and_another_engram_does_not(club):
    def state():
        return revisions.current().all[club.owner.domain("club").id]

    shared(club.agent("chair"), sources={"Paperback": ["sci-fi:dune-sequels"]})
    index.sync()
    before, file = state(), club.path("sci-fi", "dune-sequels.md")
    put_engram(club, "solaris.md", "Solaris", domain="sci-fi")
    assert (state(), whats(club)) == (before, [])
    text = file.read_text()
    changes = [
        (file.unlink, ["source_missing"]),
        (lambda: file.write_text(text), []),
        (lambda: file.write_text(text.replace("---\n", "---\npermalink: other\n", 1)), ["source_missing"]),
        (lambda: file.write_text(text), []),
        (lambda: file.parent.rename(club.folder / "away"), ["source_unavailable"]),
        (lambda: (club.folder / "away").rename(file.parent), []),
    ]
    for change, expected in changes:
        change()
        index.sync()
        assert whats(club) == expected


def test_a_scan_takes_in_a_domain_that_was_off_when_the_readers_changed(club):
    def switch(to):
        club.put("sci-fi", "MANIFEST.md", manifest_text("sci-fi", to))
        index.sync()

    write(club.agent("chair"), "sci-fi", markdown=DUNE, sources={"Paperback": ["club:reading-list"]})
    switch("off")
    newcomer(club)
    scan()
    switch("on")
    set_visibility(club.owner, "club", private=True, owner="chair")
    assert not any(one.withheld for one in read(club, "newcomer", domain="sci-fi").sections)


def test_a_source_that_changes_during_a_sweep_and_back_is_no_news(club, meanwhile):
    def sequels(body):
        put_engram(club, "dune-sequels.md", "Dune sequels", body, "sci-fi")

    def told():
        return set(ReviewItem.objects.filter(domain__name="club").values_list("fingerprint", flat=True))

    shared(club.agent("chair"), sources={"Paperback": ["sci-fi:dune-sequels"]})
    meanwhile(revisions, "current", lambda: sequels("Six by now."))
    sweep(club.owner.domain("club").id)
    sequels(ENGRAMS["sci-fi"]["Dune sequels"])
    sweep(club.owner.domain("club").id)
    assert told() == {one.fingerprint for one in review.open_items(club.owner, [club.owner.domain("club")])}


def test_a_page_that_has_no_row_yet_has_no_yeses(club):
    share(club, "Shelf money")
    page, snapshot = Yes.objects.get().page_id, club.owner.snapshot
    domain = snapshot.domains["club"]
    assert Judge(snapshot, domain, page).yeses and not Judge(snapshot, domain, 0).yeses
