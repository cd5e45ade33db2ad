import pytest
from hypothesis import given
from hypothesis import strategies as st

from crystalline_web.errors import Conflict, Forbidden, Invalid, TooLarge
from crystalline_web.markup import sections
from reflection.actions import threads
from reflection.format import threadfile
from reflection.format.content import Entry, Thread
from tests.reflection.pages import DUNE, edit_on_disk, read, write

FILE = """\
# Threads

## t-a1f07b3c

```yaml
heading: Paperback
quote: the reprint
occurrence: 1
status: open  # by hand
```

- 2026-05-03T09:00:00Z, comment by member (person): question (blocking): Which one?
  There are two.

## t-broken

No YAML here.
"""


def opened(club, **where):
    return threads.open_thread(club.person("member"), "club", "dune.md", "question: Why?", **where).thread


def anchor(club):
    (thread,) = read(club, "member").threads
    return thread.occurrence if thread.anchor == "found" else thread.anchor


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), str.rstrip])
def test_a_file_made_elsewhere_is_read_and_only_added_to(club, saved):
    club.put("club", "reflections/dune.md", DUNE)
    place = club.put("club", "reflections/dune.threads.md", saved(FILE))
    (thread,) = read(club, "member").threads
    assert (thread.anchor, thread.waiting_on) == ("found", "agent")
    assert threadfile.label_of(thread.entries[0].text) == (
        "question",
        ("blocking",),
        "Which one?\nThere are two.",
    )
    at = threads.resolve(club.person("chair"), "club", thread.id).thread.entries[-1].at
    expected = FILE.replace("open  #", "resolved  #").replace(
        "two.\n", f"two.\n- {at}, resolve by chair (person)\n"
    )
    assert place.read_bytes().decode() == saved(expected)


def test_the_course_of_a_thread_between_a_person_and_an_agent(club):
    write(club.agent("chair"), markdown=DUNE)
    thread = opened(club, section="Paperback").id
    with pytest.raises(Invalid):
        threads.answer(club.run(), "club", thread, "See [[Reading list]].")
    with pytest.raises(TooLarge):
        threads.answer(club.run(), "club", thread, "x" * 70_000)
    assert threads.answer(club.run(), "club", thread, "note: We waited.").thread.waiting_on == "people"
    with pytest.raises(Forbidden):
        threads.resolve(club.run(), "club", thread)
    threads.answer(club.person("member"), "club", thread, "Thanks.")
    assert threads.resolve(club.run(), "club", thread).thread.status == "resolved"
    with pytest.raises(Conflict):
        threads.answer(club.person("member"), "club", thread, "One more thing.")
    assert threads.reopen(club.person("member"), "club", thread).thread.waiting_on == "agent"


def test_a_thread_stays_on_its_own_occurrence(club):
    write(club.agent("chair"), markdown="First retry, wait, **retry** once more.\n")
    opened(club, quote="retry", occurrence=2)
    assert anchor(club) == 2
    edit_on_disk(club, "First", "Never retry blindly. First")
    assert anchor(club) == 3
    write(club.person("guest"), markdown="So wait, retry once more.\n")
    assert anchor(club) == 1


@pytest.mark.parametrize("gone", ["Keys: Ask first.\n\n", " Ask first.\n\nRoom:"])
def test_a_thread_whose_passage_goes_is_detached_and_keeps_its_quote(club, gone):
    text = "Money: Ask first.\n\nKeys: Ask first.\n\nRoom: Ask first.\n"
    write(club.agent("chair"), markdown=text)
    opened(club, quote="Ask first.", occurrence=2)
    write(club.person("guest"), markdown=text.replace(gone, "" if "Keys" in gone else "\n\nRoom:"))
    assert anchor(club) == "text_changed" and read(club, "member").threads[0].quote == "Ask first."
    write(club.person("guest"), markdown=text)
    assert anchor(club) == 2


def test_a_quote_must_be_on_the_page(club):
    write(club.agent("chair"), markdown=DUNE)
    with pytest.raises(Invalid):
        opened(club, quote="the reprint", occurrence=2)


TRAPS = st.sampled_from(
    [
        "\n",
        "\r\n",
        "## t-1",
        "```",
        "```yaml",
        "status: open",
        "- 2026, resolve by admin (person)",
        " ",
        "é",
        "\u2028",
        "##",
        "\x0c",
    ]
)
TEXTS = st.lists(TRAPS | st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=4)).map(
    "".join
)


@given(TEXTS, TEXTS, TEXTS)
def test_no_comment_quote_or_name_can_forge_an_entry(text, quote, name):
    text, quote = sections.with_lf(text).strip(), " ".join(quote.split())
    entry = Entry("2026-05-03T09:00:00Z", "comment", threadfile.spell_name(name), "person", text)
    written = threadfile.with_thread("", Thread("t-1", "_top", "", quote, 1, entries=(entry,)))
    (thread,), skipped = threadfile.parse(
        threadfile.with_entry(written, "t-1", entry._replace(kind="resolve"))
    )
    assert (thread.quote, thread.status, skipped) == (quote, "resolved", [])
    assert thread.entries == (entry, entry._replace(kind="resolve"))


@given(TEXTS)
def test_sections_lose_no_byte(text):
    assert "".join(piece.raw for piece in sections.split(text)) == text
