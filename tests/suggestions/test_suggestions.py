import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crystalline_web.engrams import index
from crystalline_web.errors import Conflict, CopiedText, Forbidden, Invalid, NotFound, TooLarge
from crystalline_web.mcp import calls
from reflection import outgoing
from reflection.actions import sharing
from reflection.format import threadfile
from reflection.format.content import Entry, Thread
from reflection.queries import history
from reflection.question import NeedsYes
from reflection.suggestions import actions, queries, wording
from tests.club import SECRET
from tests.fluid import scene
from tests.reflection.pages import DUNE, LINE, newcomer, read, section, shared, write

WAS = "The club waited for the reprint, and then it read the book."


@pytest.fixture
def page(club):
    text = DUNE.replace("The club waited for the reprint.", WAS)
    write(club.agent("chair"), markdown=text, sources={"Paperback": ["reading-list"]})
    return club


@pytest.fixture
def shelf(page):
    """With a line from `committee` that the treasurer shared on purpose."""
    sources = {"Shelf money": ["committee:budget"]}
    shared(page.agent("treasurer"), operation="append", content=f"## Shelf money\n\n{LINE}", sources=sources)
    return page


def suggest(club, old, new, name="member", heading="Paperback", **options):
    was = queries.section_text(club.person(name), "club", "dune.md", heading)[0]
    assert old in was
    made = actions.suggest(
        club.person(name), "club", "dune.md", heading, was.replace(old, new), was=was, **options
    )
    return made.thread.id


def shown(club, thread, name="chair"):
    return queries.find(club.person(name), "club", thread)[2]


def accept(club, thread, name="chair", **options):
    return actions.accept(club.person(name), "club", thread, shown(club, thread, name).basis, **options)


def change(club, old, new, name="chair", heading="Paperback"):
    text = section(club, name, heading).text.replace(old, new)
    write(club.person(name), operation="replace_section", section=heading, content=text)


def body(club, heading="Paperback"):
    return section(club, "chair", heading).body.strip()


def test_a_suggestion_changes_nothing_until_an_editor_accepts_it(page):
    thread = suggest(page, "reprint", "paperback", note="Plainer.")
    assert body(page) == WAS
    assert ("reprint", "paperback") in shown(page, thread).brief
    with pytest.raises(Forbidden):
        accept(page, thread, "member")
    closed = accept(page, thread, "guest").thread
    assert body(page) == WAS.replace("reprint", "paperback")
    assert [(one.author, one.text) for one in closed.entries] == [
        ("member", "suggestion: Plainer."),
        ("guest", "Accepted."),
    ]
    assert history.versions(page.person("chair"), "club", "dune.md")[0].author == "guest"
    assert [one.permalink for one in section(page, "chair", "Paperback").sources] == ["reading-list"]
    with pytest.raises(Conflict, match="decided already"):
        accept(page, thread)


def test_suggestions_on_different_words_are_both_accepted(page):
    first, second = suggest(page, "waited", "saved up"), suggest(page, "the book", "it twice")
    seen_earlier = shown(page, second).basis
    accept(page, first)
    with pytest.raises(Conflict, match="look at it again"):
        actions.accept(page.person("chair"), "club", second, seen_earlier)
    accept(page, second)
    assert body(page) == "The club saved up for the reprint, and then it read it twice."


@pytest.mark.parametrize(
    ("old", "new", "state"),
    [
        ("reprint", "hardback", "stale"),
        ("the reprint", "a reprint", "stale"),
        ("reprint", "paperback", "present"),
    ],
)
def test_a_stale_suggestion_never_overwrites_newer_text(page, old, new, state):
    thread = suggest(page, "reprint", "paperback")
    seen_earlier = shown(page, thread).basis
    change(page, old, new)
    before = page.bytes_on_disk()
    assert shown(page, thread).state == state
    for basis in (seen_earlier, shown(page, thread).basis):
        with pytest.raises(Conflict):
            actions.accept(page.person("chair"), "club", thread, basis)
    assert page.bytes_on_disk() == before


def test_a_suggestion_does_not_take_back_what_changed_while_it_was_written(page):
    member, was = page.person("member"), section(page, "member", "Paperback").text
    change(page, "the book", "it twice")
    made = actions.suggest(member, "club", "dune.md", "Paperback", was.replace("waited", "saved"), was=was)
    assert made.thread.becomes.endswith("saved for the reprint, and then it read it twice.")
    form = {"was": was, "text": was.replace("book", "novel")}
    answer = page.client("member").post(f"/d/club/suggest/dune.md?section={made.thread.section}", form)
    assert answer.status_code == 409
    assert b"read the novel" in answer.content and b"read it twice" in answer.content


def test_a_section_can_be_removed_renamed_or_split_and_the_top_changed(page):
    accept(page, suggest(page, "spring", "summer", heading="_top"))
    accept(page, suggest(page, "## Paperback\n", "## Waiting\n\nLong.\n\n## Reading\n"))
    assert [one.heading for one in read(page, "chair").sections] == ["", "Waiting", "Reading"]
    left = suggest(page, "Long", "Short", heading="Waiting")
    accept(page, suggest(page, "## Waiting\n\nLong.", "", heading="Waiting"))
    assert [one.heading for one in read(page, "chair").sections] == ["", "Reading"]
    assert "summer" in read(page, "chair").body
    assert shown(page, left).state == "stale"


def test_who_may_decline_and_withdraw(page):
    first, second = suggest(page, "waited", "saved"), suggest(page, "book", "novel")
    with pytest.raises(Forbidden):
        actions.decline(page.person("member"), "club", first)
    with pytest.raises(Forbidden):
        actions.withdraw(page.person("chair"), "club", first)
    assert {one.thread.id for one in queries.still_open(page.person("guest"), "club")} == {first, second}
    declined = actions.decline(page.person("guest"), "club", first, "It did wait.").thread
    assert declined.entries[-1].text == "Declined. It did wait."
    assert actions.withdraw(page.person("member"), "club", second).thread.status == "resolved"
    assert queries.still_open(page.person("guest"), "club") == []
    assert body(page) == WAS


@pytest.mark.parametrize(
    ("new", "refusal"),
    [("reprint", Invalid), ("\0", Invalid), ("x" * 70_000, TooLarge), ("![a](assets/none.png)", NotFound)],
    ids=["same", "nul", "long", "file"],
)
def test_bad_suggestions_are_refused(page, new, refusal):
    before = page.bytes_on_disk()
    with pytest.raises(refusal):
        suggest(page, "reprint", new)
    assert page.bytes_on_disk() == before


def test_a_suggestion_cannot_open_a_withheld_file(club):
    scene.whole_scene(club)
    index.sync()
    with pytest.raises(NotFound):
        suggest(club, "reprint", "[receipt](assets/receipt.txt)")
    assert suggest(club, "reprint", "[list](assets/list.txt)")


def test_accepting_is_the_editors_own_checked_write(shelf):
    thread = suggest(shelf, "hardback", "hard cover", heading="Shelf money")
    with pytest.raises(NeedsYes) as asked:
        accept(shelf, thread)
    assert (body(shelf, "Shelf money"), shown(shelf, thread).state) == (LINE, "ready")
    accept(shelf, thread, basis=asked.value.question.basis)
    assert section(shelf, "member", "Shelf money").body.strip().endswith("hard cover.")


def test_copied_text_in_a_suggestion_is_found_when_it_is_accepted(page):
    with pytest.raises(NeedsYes) as asked:
        accept(page, suggest(page, WAS, SECRET))
    assert asked.value.code == CopiedText.code


def test_it_is_withheld_and_held_as_its_text_is_even_once_that_is_gone(shelf):
    thread = suggest(shelf, "hardback", "hard cover", heading="Shelf money")
    assert b"walrus" in outgoing.outgoing(shelf.owner.page_domain("club")).files["dune.threads.md"]
    newcomer(shelf)
    write(shelf.person("chair"), operation="remove_section", section="Shelf money")
    for wipe in (False, True):
        index.sync(wipe=wipe)
        with pytest.raises(NotFound):
            shown(shelf, thread, "newcomer")
        assert queries.still_open(shelf.person("newcomer"), "club") == []
        assert "walrus" in shown(shelf, thread, "member").old
        assert b"walrus" not in b"".join(outgoing.outgoing(shelf.owner.page_domain("club")).files.values())


def test_it_stays_withheld_when_its_section_is_rewritten_on_disk_without_the_source(shelf):
    thread = suggest(shelf, "hardback", "hard cover", heading="Shelf money")
    newcomer(shelf)
    place = shelf.path("club", "reflections/dune.md")
    place.write_text(place.read_text().partition("\n---\n")[2].replace(LINE, "Nothing to say."))
    assert section(shelf, "newcomer", "Shelf money").body.strip() == "Nothing to say."
    assert thread not in [one.id for one in read(shelf, "newcomer").threads]


def test_removing_a_source_with_its_text_clears_the_suggestions_too(shelf):
    suggest(shelf, "hardback", "hard cover", heading="Shelf money")
    newcomer(shelf)
    sharing.remove_source_with_text(shelf.person("chair"), "club", "dune.md", "Shelf money")
    assert [path for path, data in shelf.bytes_on_disk().items() if b"walrus" in data] == []


def test_agents_see_what_is_suggested(page):
    suggest(page, "reprint", "paperback")
    (thread,) = calls.result(page.agent("chair"), "discuss", domain="club", action="list")["threads"]
    assert thread["label"] == "suggestion"
    assert thread["suggestion"]["becomes"].endswith(WAS.replace("reprint", "paperback"))
    (item,) = calls.result(page.agent("chair"), "reflect", kinds=["thread"])["queue"]
    assert f"-{WAS}" in item["suggested"]


AWKWARD = [
    "```",
    "\n",
    "## t-1",
    "status: resolved",
    "was: ",
    "- ",
    " ",
    "\u2028",
    "\x85",
    "é",
    '"',
    "\\",
    "1",
]
texts = st.lists(st.sampled_from(AWKWARD)).map("".join)


@given(texts, texts)
def test_any_text_survives_the_threads_file_and_can_be_cleared(was, becomes):
    entry = Entry("2026-05-03T09:00:00Z", "comment", "member", "person", "suggestion:")
    thread = Thread("t-1a", "ab12", occurrence=1, entries=(entry,), was=f"#{was}#", becomes=f".{becomes}.")
    for newline in ("\n", "\r\n"):
        text = "\ufeff" + threadfile.with_thread("", thread).replace("\n", newline)
        assert threadfile.parse(text.removeprefix("\ufeff")) == ([thread], [])
        (cleared,) = threadfile.parse(threadfile.without_quotes(text, ["t-1a"]))[0]
        assert (cleared.was, cleared.becomes, cleared.entries) == ("", "", (entry,))


edits = st.dictionaries(st.integers(0, 11), st.sampled_from(["", "{}", "{} {}\n\n"]), max_size=3)


@given(edits, edits)
def test_carrying_over_keeps_every_newer_word_or_gives_up(ours, theirs):
    def text(*changes):
        changed = {at: one.replace("{}", f"{who}{at}") for who, made in changes for at, one in made.items()}
        return " ".join(changed.get(at, f"w{at}") for at in range(12))

    now = text(("t", theirs))
    result = wording.carried_over(text(), text(("o", ours)), now)
    if all(abs(one - other) > 2 for one in ours for other in theirs):
        assert result is not None
    if result is not None:
        assert result.split() == text(("o", ours), ("t", theirs)).split()
        assert {word for word in now.split() if word[0] == "t"} <= set(result.split())


def test_a_suggestion_is_decided_in_the_review_and_only_a_fitting_one_accepted(page):
    first, second = suggest(page, "reprint", "paperback"), suggest(page, "reprint", "film")
    chair = page.client("chair")

    def buttons(label):
        review = chair.get("/review").content.decode()
        return review, re.findall(
            rf'formaction="([^"]+)"(?: name="shown" value="(\w+)")?[^>]*>{label}<', review
        )

    review, offered = buttons("Accept")
    assert "<del>reprint</del><ins>paperback</ins>" in review and "Resolve</button>" not in review
    [(url, basis)] = [one for one in offered if first in one[0]]
    assert chair.post(url, {"shown": basis}).url == "/review"
    assert "for the paperback" in section(page, "member", "Paperback").text

    review, offered = buttons("Accept")
    assert "Out of date" in review and not offered
    [(url, _)] = buttons("Decline")[1]
    assert chair.post(url).url == "/review"
    assert shown(page, second).state == "closed"
