import pytest

from crystalline_web.markup import links, outline
from crystalline_web.markup.slugs import ascii_slug, slug
from crystalline_web.markup.words import terms, words, written_words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Bread/Rye Starter!.md", "bread/rye-starter"),
        ("/a - b//_c_/", "a---b/c"),
        ("予算", "予算"),
        ("Бюджет 2026", "бюджет-2026"),
        ("Cafe\u0301 — हिन्दी", "café-हिन्दी"),
        ("🎉", "u1f389"),
        ("❤️ it", "it"),
    ],
)
def test_slugs(text, expected):
    assert slug(text) == expected == slug(expected)


def test_ascii_slug_drops_other_letters():
    assert ascii_slug("Café crème.md") == "caf-cr-me"


def test_links_outside_code():
    text = (
        'é [a](b.md#c) ![i][r] `[no](x)` <img\nsrc="p.png">\n\n<div>\n<a\n href=q.pdf>\n</div>\n\n'
        "[r]: r.png\n[unused]: <u v.png>\n\n```\n[no](y) [[no]]\n```\n"
        "[[hr:Pay day|pay]] [[Rye starter]] `[[no]]` see crystalline://hr/a/b."
    )
    assert links.link_targets(text) == ["b.md#c", "r.png", "p.png", "q.pdf", "u v.png"]
    pay, rye = links.wikilinks(text)
    assert (pay.domain, pay.target, pay.label) == ("hr", "Pay day", "pay")
    assert (rye.domain, text[rye.start : rye.end]) == ("", "[[Rye starter]]")
    assert [text[found.start : found.end] for found in links.addresses(text)] == ["crystalline://hr/a/b"]


def test_headings_and_bullets_skip_code():
    text = "# É `x`\r\n```\r\n## no\r\n- no\r\n```\r\n> ## no\r\n\r\n## Two ##\r\n- yes\r\n  - no\r\n"
    assert [(h.level, h.text, text[h.start : h.end]) for h in outline.headings(text)] == [
        (1, "É x", "# É `x`\r\n"),
        (2, "Two", "## Two ##\r\n"),
    ]
    assert [bullet.text for bullet in outline.bullets(text)] == ["yes"]


@pytest.mark.parametrize(
    "text",
    [
        "We don't pay the café twice",
        "WE DON’T\r\n> pay, the cafe\u0301 -- twice!",
        '1. We **do**n\'t [pay](http://x.y/z_(1) "t") the\n2. <b class="x">caf</b>&eacute; tw\u200bice',
        "```text\n| ｗｅ | dont | _pay_ |<br>the [café][1] twice[^2]\n```",
    ],
)
def test_words_ignore_form(text):
    assert words(text) == ["we", "dont", "pay", "the", "café", "twice"]


def test_scripts_without_spaces():
    assert words("明日は、Tokyoで") == ["明", "日", "は", "tokyo", "で"]
    assert written_words("[a](b) हिन्दी") == ["a", "b", "हिन्दी"]
    assert terms("Café C++ 東京で") == ["cafe", "c++", "東京", "京で", "で"]
