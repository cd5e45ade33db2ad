from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from crystalline_web.access import epoch
from crystalline_web.access.actions import accounts, grants
from crystalline_web.accounts.models import Account
from crystalline_web.engrams import index
from crystalline_web.errors import Forbidden
from reflection.actions import pages, sharing, threads
from reflection.inbox import actions, delivery, mentions, queries, review
from reflection.inbox.models import Event, Notice, ReviewItem, Watch
from reflection.models import Page
from tests.club import ENGRAMS
from tests.fluid.scene import WIDE, cite_committee_on_disk
from tests.inbox.scene import append, headlines, inbox, say, watch, work
from tests.queue.scene import put_engram
from tests.reflection.pages import LINE, edit_on_disk, newcomer, shared, write


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("@chair, and @Member.", "chair member"),
        ("(@chair) **@guest** _@member_", "chair guest member"),
        ("明日は@chair です", "chair"),
        ("`@chair`\n\n```\n@member\n```", ""),
        ("mail@chair https://example.org/@member \\@guest first_@admin", ""),
        ("@chairman @nobody @", ""),
    ],
)
def test_what_counts_as_a_mention(club, text, named):
    snapshot = club.owner.snapshot
    assert sorted(snapshot.accounts[one].name for one in mentions.mentioned(snapshot, text)) == named.split()


def test_a_mention_outlasts_later_replies_and_leads_to_its_thread(page):
    thread = say(page.person("chair"), "question: **Which** edition, @guest? Asks @chair.")
    threads.answer(page.person("member"), "club", thread, "The blue one.")
    (line,) = inbox(page, "guest")
    assert (line.headline, line.excerpt) == (
        "chair mentioned you on Dune",
        "Which edition, @guest? Asks @chair.",
    )
    assert line.url == f"/d/club/reflection/dune.md#{thread}"
    assert headlines(page, "chair") == ["member replied on Dune"]
    assert headlines(page, "member") == headlines(page, "treasurer") == []


def test_a_name_in_a_page_is_news_once(page):
    append(page.person("chair"), "Ask @member.")
    (line,) = inbox(page, "member")
    assert line.headline == "You are mentioned on Dune"
    actions.mark_all_read(page.person("member"), line.at)
    append(page.person("chair"), "Soon.")
    assert headlines(page, "member", unread=True) == []


def test_an_agents_answer_waits_until_the_person_replies(page):
    thread = say(page.person("member"), "Why?")
    threads.answer(page.agent("member"), "club", thread, "It is cheaper.")
    assert headlines(page, "member") == ["Answered, waiting for you on Dune"]
    threads.answer(page.person("member"), "club", thread, "Thanks.")
    assert headlines(page, "member", unread=True) == []


def test_an_agents_question_about_a_change_goes_to_whoever_made_it(page):
    append(page.person("guest"), "It came in May.")
    watch(page, "guest", on=False)
    say(page.run(), "question: Which May?", answers_feedback=True)
    assert headlines(page, "guest") == ["Answered, waiting for you on Dune"]


def test_changes_to_a_watched_page_make_one_line_that_follows_it(page):
    watch(page, "member")
    append(page.person("chair"), "One.")
    work()
    write(page.person("guest"), operation="append", content="## Venue\n\nThe library.")
    pages.move_page(page.person("chair"), "club", "dune.md", "books/dune.md")
    (line,) = inbox(page, "member")
    assert (line.headline, line.excerpt) == ("chair, guest changed Dune", "Paperback, Venue")
    assert line.url.startswith("/d/club/reflection/books/dune.md#s-")
    pages.delete_page(page.person("chair"), "club", "books/dune.md")
    assert headlines(page, "member") == ["dune was deleted"]
    assert headlines(page, "treasurer") == []


def test_an_editor_watches_by_editing_unless_they_said_no(page):
    watch(page, "treasurer", on=False)
    for name in ("guest", "treasurer"):
        append(page.person(name), f"By {name}.")
        work()
    assert headlines(page, "guest") == ["treasurer changed Dune"]
    append(page.person("guest"), "Again.")
    assert headlines(page, "treasurer") == []


def test_a_pages_own_choice_wins_over_the_domains(page):
    watch(page, "member", path="")
    watch(page, "member", on=False)
    append(page.person("chair"), "One.")
    page.put("club", "reflections/venue.md", "# Venue\n\nThe library, says @guest.\n")
    index.sync()
    assert headlines(page, "member") == ["Venue was created"]
    assert headlines(page, "guest") == []


def test_watchers_hear_of_comments_and_not_of_tidying_up(page):
    watch(page, "guest")
    thread = say(page.person("member"), "Why?")
    (line,) = inbox(page, "guest")
    actions.mark_read(page.person("guest"), "club", line.path, line.thread, line.at)
    threads.resolve(page.person("chair"), "club", thread)
    assert headlines(page, "guest", unread=True) == []
    assert headlines(page, "guest") == ["member commented on Dune"]
    assert headlines(page, "member") == ["chair resolved a thread on Dune"]


def test_what_came_after_the_screen_was_shown_stays_unread(page):
    watch(page, "member")
    append(page.person("chair"), "One.")
    (line,) = inbox(page, "member")
    append(page.person("guest"), "Two.")
    work()
    actions.mark_all_read(page.person("member"), line.at)
    assert headlines(page, "member", unread=True) == ["chair, guest changed Dune"]
    with pytest.raises(Forbidden):
        actions.mark_all_read(replace(page.person("member"), viewed_by="admin"), line.at)


def test_neither_a_rebuilt_index_nor_restored_threads_are_news(page):
    watch(page, "member")
    old = "- 2020-01-01T00:00:00Z, comment by chair (person): @member?"
    page.put("club", "reflections/dune.threads.md", f"## t-0001\n\n```yaml\nsection: _top\n```\n\n{old}\n")
    index.sync()
    index.sync(wipe=True)
    assert headlines(page, "member") == []


def test_a_withheld_section_tells_its_non_readers_nothing(page):
    watch(page, "member")
    watch(page, "treasurer")
    append(page.person("chair"), "One.")
    actions.mark_all_read(page.person("member"), inbox(page, "member")[0].at)
    before = inbox(page, "member"), list(Notice.objects.filter(account__username="member").values())
    cite_committee_on_disk(page)
    edit_on_disk(page, "shelf money went.", "shelf money went, @member.")
    index.sync()
    say(page.person("chair"), "@member, look.", section=WIDE)
    work()
    write(page.person("chair"), operation="remove_section", section=WIDE)
    assert (inbox(page, "member"), list(Notice.objects.filter(account__username="member").values())) == before
    assert headlines(page, "treasurer") == ["chair changed Dune", "chair commented on Dune"]


def test_a_new_reader_hears_nothing_of_text_shared_before_they_came(page):
    sources = {"Shelf money": ["committee:budget"]}
    shared(page.agent("treasurer"), operation="append", content=f"## Shelf money\n\n{LINE}", sources=sources)
    newcomer(page)
    say(page.person("chair"), "@newcomer and @member", section="Shelf money")
    assert headlines(page, "newcomer") == []
    assert headlines(page, "member") == ["chair mentioned you on Dune"]


def test_lines_go_with_the_access_and_rows_hold_no_text(club):
    write(club.person("chair"), "committee", "pay.md", markdown="# Walrus pay\n\n## Walrus rise\n\nMuch.\n")
    watch(club, "treasurer", "pay.md", "committee")
    threads.open_thread(club.person("chair"), "committee", "pay.md", "Walrus, @treasurer and @member")
    assert "chair mentioned you on Walrus pay" in headlines(club, "treasurer")
    assert queries.inbox(club.person("member")) == []
    grants.remove_member(club.owner, "committee", "treasurer")
    assert [line for line in queries.inbox(club.person("treasurer")) if line.domain == "committee"] == []
    assert "committee" not in {one.domain for one in queries.watched(club.person("treasurer"))}
    rows = [list(model.objects.values()) for model in (Event, Notice, ReviewItem, Watch)]
    assert "walrus" not in str(rows).lower()


def review_news(club, name):
    work()
    lines = queries.inbox(club.person(name), unread=True)
    return [line.headline for line in lines if line.kind == "review" and line.domain == "club"]


@pytest.fixture
def reviewed(page):
    for name in ("chair", "treasurer", "runner"):
        actions.mark_all_read(page.person(name), 1e12)
    return page


def test_a_review_item_is_news_only_to_those_who_get_it_and_while_it_lasts(reviewed):
    cite_committee_on_disk(reviewed, "A line.")
    assert len(review_news(reviewed, "treasurer")) == len(review_news(reviewed, "chair")) == 1
    assert review_news(reviewed, "runner") == review_news(reviewed, "member") == []
    grants.remove_member(reviewed.owner, "committee", "treasurer")
    assert review_news(reviewed, "treasurer") == []
    write(reviewed.agent("chair"), operation="remove_section", section=WIDE)
    assert [one for one in queries.inbox(reviewed.person("chair"), unread=True) if one.domain == "club"] == []


def test_a_review_item_that_a_yes_cleared_is_news_no_more(reviewed):
    cite_committee_on_disk(reviewed, "A line.")
    chair = reviewed.person("chair")
    assert review_news(reviewed, "treasurer") == ["3 new items in the Review of club"]
    basis = sharing.share_question(chair, "club", "dune.md", WIDE).basis
    sharing.disclose(chair, "club", "dune.md", WIDE, basis)
    [line] = [one for one in queries.inbox(reviewed.person("treasurer"), unread=True) if one.domain == "club"]
    assert line.headline == "2 new items in the Review of club"


def test_a_source_in_another_domain_makes_news_for_as_long_as_it_differs(page):
    def news_with(body):
        put_engram(page, "dune-sequels.md", "Dune sequels", body, "sci-fi")
        review.sweep()
        return [
            one.headline for one in queries.inbox(page.person("admin"), unread=True) if one.domain == "club"
        ]

    as_cited = ENGRAMS["sci-fi"]["Dune sequels"]
    content, sources = "## Sequels\n\nFive.", {"Sequels": ["sci-fi:dune-sequels"]}
    shared(page.agent("chair"), operation="append", content=content, sources=sources)
    news_with(as_cited)
    actions.mark_all_read(page.person("admin"), 1e12)
    assert news_with(as_cited) == []
    assert news_with("Six by now.") == ["1 new item in the Review of club"]
    assert news_with(as_cited) == []


def test_a_sweep_passes_over_what_has_not_changed(reviewed, django_assert_max_num_queries):
    review.sweep()
    with django_assert_max_num_queries(4):
        review.sweep()


def test_a_review_item_is_news_once_and_not_to_its_cause(reviewed):
    actions.choose(reviewed.person("runner"), email="all", review=False)
    append(reviewed.person("chair"), "One.")
    assert review_news(reviewed, "treasurer") == ["1 new item in the Review of club"]
    assert review_news(reviewed, "chair") == review_news(reviewed, "runner") == []
    actions.mark_all_read(reviewed.person("treasurer"), 1e12)
    say(reviewed.person("member"), "Why?", section="_top")
    assert review_news(reviewed, "treasurer") == ["1 new item in the Review of club"]


def test_a_line_whose_last_news_is_settled_can_still_be_marked_as_read(reviewed):
    for text in ("Why?", "When?"):
        thread = say(reviewed.person("member"), text)
        work()
    threads.resolve(reviewed.person("member"), "club", thread)
    client = reviewed.client("treasurer")
    assert client.get("/inbox/count").content == b"1"
    at = client.get("/inbox").text.rpartition('name="at" value="')[2].partition('"')[0]
    client.post("/inbox/read", {"domain": "club", "at": at})
    assert client.get("/inbox/count").content == b""


def offered(club, name, typed="", domain="club"):
    return [one for one, _ in queries.people(club.person(name), domain, "dune.md", typed)]


def test_completion_offers_only_names_that_the_writer_may_know(page):
    accounts.set_profile(page.owner, "guest", display="Visiting Reader", email="")
    say(page.person("guest"), "Hello.")
    cite_committee_on_disk(page)
    say(page.person("treasurer"), "Hidden.", section=WIDE)
    assert offered(page, "member") == offered(page, "member", "rea") == ["guest"]
    assert offered(page, "chair") == ["guest", "treasurer"]
    assert offered(page, "admin") == ["guest", "treasurer", "chair", "member", "runner"]
    assert offered(page, "chair", domain="committee") == ["admin", "treasurer"]
    grants.remove_reflection_grant(page.owner, "club", "guest")
    assert offered(page, "member") == ["guest"]


def test_cost_does_not_grow_with_the_accounts(page):
    def queries_for(text):
        chair = page.person("chair")
        with CaptureQueriesContext(connection) as writing:
            append(chair, text)
        with CaptureQueriesContext(connection) as delivering:
            work()
        return len(writing), len(delivering)

    watch(page, "member")
    queries_for("Warm.")
    few = queries_for("Few.")
    added = Account.objects.bulk_create(Account(username=f"a{n}", role="editor") for n in range(5000))
    dune = Page.objects.get(path="dune.md")
    Watch.objects.bulk_create(Watch(account=one, domain_id=dune.domain_id, page=dune) for one in added)
    epoch.bump()
    queries_for("Warm again.")
    many = queries_for("Many.")
    assert many[0] <= few[0]
    assert many[1] <= few[1] + 2
    assert headlines(page, "a4999") == ["chair changed Dune"]


def test_old_lines_are_forgotten(page, monkeypatch):
    say(page.person("chair"), "@member")
    work()
    monkeypatch.setattr(delivery, "KEPT_SECONDS", 0)
    delivery.forget_old()
    assert not Event.objects.exists()
    assert queries.inbox(page.person("member")) == []


@pytest.mark.parametrize("at", ["", "nan", "soon"])
def test_a_form_without_a_time_marks_nothing(page, at):
    say(page.person("chair"), "@member")
    work()
    client = page.client("member")
    assert client.post("/inbox/read", {"at": at}).status_code == 422
    assert client.get("/inbox/count").content == b"1"
