import random

import pytest

from crystalline_web.engrams import copies, fingerprints, index, sql

SECRET = "The zebra fund pays half of each member's first paperback, which is where the shelf money went."


@pytest.fixture
def find(club):
    ids = {name: domain.id for name, domain in club.owner.snapshot.domains.items()}
    return lambda text, known="": copies.find(text, [ids["committee"]], [ids["club"]], known)


@pytest.mark.parametrize(
    "copied",
    [
        SECRET,
        "ZEBRA fund pays\r\n> half of each member’s first paperback -- which is where",
        "1. zebra **fund** [pays](https://example.org/a) half\n"
        "2. of each member's fi*r*st paperback which is where",
        "| zebra | fund | pays half of each<br>member&#39;s first paper\u200bback which is where |",
        f"```\n{SECRET}\n```",
        f"<!-- {SECRET} -->",
        f'<img alt="{SECRET}">',
    ],
)
def test_twelve_words_are_caught_in_any_form(find, copied):
    (copy,) = find(f"## Money\n\nAs we heard:\n\n{copied}\n\nThat is all.")
    assert (copy.permalink, copy.title) == ("budget", "Budget")
    assert "zebra" in copy.passage.lower() and "heard" not in copy.passage


def test_the_passage_is_shown_as_it_was_written(find):
    assert [copy.passage for copy in find(f"Before. {SECRET} After.")] == [SECRET]


def test_every_run_of_twelve_and_none_of_eleven(club, find):
    choose = random.Random(1).choice
    words = [choose(["the", "of", "a", f"w{number}"]) for number in range(120)]
    club.put("committee", "long.md", " ".join(words))
    index.sync()
    for start in range(len(words) - 11):
        assert [copy.permalink for copy in find(" ".join(["x", *words[start : start + 12], "y"]))] == ["long"]
        assert find(" ".join(["x", *words[start : start + 11], "y"])) == []


def test_scripts_without_spaces(club, find):
    club.put("committee", "予算.md", "来年の予算は、会員の本代の半分を支払うために使われます。")
    index.sync()
    assert [copy.passage for copy in find("注意：予算は会員の**本代**の半分を支払う、と聞いた")] == [
        "予算は会員の**本代**の半分を支払う"
    ]


def test_what_the_page_has_or_may_draw_on_is_no_hit(club, find):
    assert find(SECRET + " More.", known=f"*{SECRET}*") == []
    club.put("club", "minutes.md", SECRET.upper())
    index.sync()
    assert find(SECRET) == []


def test_other_domains_are_not_compared(club):
    assert copies.find(SECRET, [club.owner.domain("sci-fi").id], []) == []


def test_fingerprints_go_with_their_text(club, find):
    club.put("committee", "budget.md", "Nothing to see.")
    club.path("committee", "MANIFEST.md").unlink()
    index.sync()
    assert find(SECRET) == []
    domain = club.owner.domain("committee").id
    assert sql.rows("SELECT 1 FROM engrams_fingerprint WHERE domain = %s", domain) == []


def test_a_large_index_finds_and_forgets_what_it_has_not_filed_yet(club, find, monkeypatch):
    def text(number):
        return " ".join(f"w{number}x{place}" for place in range(12))

    def hashes():
        domain = club.owner.domain("committee").id
        return sql.rows("SELECT min(hash), max(hash) FROM engrams_fingerprint WHERE domain = %s", domain)[0]

    for name, value in {"_LARGE_FROM_ID": 0, "_BATCH_FROM_ROWS": 1, "_SLICES": 4}.items():
        monkeypatch.setattr(fingerprints, name, value)
    for path in club.path("committee", "").glob("*.md"):
        path.unlink()
    for batch in range(3):
        for number in range(20 * batch, 20 * batch + 20):
            club.put("committee", f"{number}.md", text(number))
        index.sync()
    assert [find(text(number))[0].permalink for number in range(60)] == list(map(str, range(60)))
    assert sql.is_postgres() or hashes()[0] < fingerprints._WAITING <= hashes()[1]

    for number in range(60):
        club.put("committee", f"{number}.md", "Gone.")
    index.sync()
    assert hashes() == (None, None)
