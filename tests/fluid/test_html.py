from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crystalline_web.errors import TooLarge
from crystalline_web.markup import nesting
from crystalline_web.markup.html import Place, render

PLACE = Place("club", "/d/club/reflection/books/dune.md")


def html(markdown):
    return render(markdown, PLACE).html


class Elements(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.found = []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, dict(attrs)))


def assert_inert(text):
    for tag, attributes in Elements(text).found:
        assert tag not in ("script", "style", "iframe", "svg", "form", "object", "meta", "link", "base")
        assert not [name for name in attributes if name.startswith(("on", "hx-", "data-", "style"))]
        assert not (attributes.get("href") or "").strip().lower().startswith(("javascript", "data"))
        assert attributes.get("id", "h-").startswith(("h-", "fn-"))
        if "src" in attributes:
            assert attributes["src"].startswith(("/", "#")) and attributes["src"][1:2] not in ("/", "\\")


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("[[Reading list]]", '<a href="/d/club/go?to=Reading%20list">Reading list</a>'),
        ("Wow![[sci-fi:Dune|*it*]]", 'Wow!<a href="/d/club/go?to=sci-fi%3ADune">*it*</a>'),
        ("`[[Reading list]]`", "<code>[[Reading list]]</code>"),
        ("See crystalline://club/rules.", '?to=crystalline%3A%2F%2Fclub%2Frules">'),
        ("[x](../PACT.md#Level%20of-detail)", 'href="/d/club/reflection/PACT.md#h-level-of-detail"'),
        ("![Cover](../assets/a.png)", 'src="/d/club/reflection/assets/a.png"'),
        ("(https://example.org/?a=1&b=2).", '">https://example.org/?a=1&amp;b=2</a>).'),
        ("![Cover](https://example.org/a.png)", '<a class="remote-image" href="https://example.org/a.png"'),
        ("| a |\n|--:|\n| 1 |", '<td align="right">1</td>'),
        ("- [x] read", "disabled checked>"),
        ("Defined elsewhere.[^a]", '<a href="#fn-a">a</a>'),
        ("Here.[^b]\n\n[^b]: Note", 'id="fn-b"><sup>b</sup>'),
        ("> [!WARNING]\n> Spoilers", '"notice warning"><p class="callout-title">Warning</p><p>Spoilers'),
        ("```python\nimport os\n```", '<span class="kn">import</span>'),
        ("```nonsense\n<b>\n```", "&lt;b&gt;"),
        ("```mermaid\ngraph LR; a-->b\n```", '<figure class="diagram">'),
        ("$x^2$", "<msup><mi>x</mi><mn>2</mn></msup>"),
        ("$x^$", "<code>x^</code>"),
        ("A List<T>, <script>x</script>", "A List&lt;T&gt;, &lt;script&gt;x&lt;/script&gt;"),
        ("From $5 to $10", "From $5 to $10"),
        ("<div>never closed", "<div>never closed</div>"),
    ],
)
def test_markdown_is_shown_as_readers_expect(markdown, expected):
    assert expected in html(markdown)


def test_a_bom_and_other_line_ends_change_nothing():
    clean = "# Dune\n\n> [!NOTE]\n> Spoilers\n\n```python\nx = 1\n```\n"
    assert html("\ufeff" + clean.replace("\n", "\r\n")) == html(clean.replace("\n", "\r")) == html(clean)


def test_headings_of_any_script_get_distinct_ids():
    headings = render("## 予算\n### A *b*\n### A b", PLACE).headings
    assert headings == ((2, "h-予算", "予算"), (3, "h-a-b", "A b"), (3, "h-a-b-1", "A b"))


PIECES = [
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    '<img src="//example.org/a.png">',
    '<img src="/\\example.org/a.png">',
    '<img src=" \thttp://example.org/a.png">',
    '<img src="/.//example.org/a.png">',
    '<img src="http://[">',
    "[a](javascript:alert(1))",
    '<a href="java\tscript:alert(1)" hx-post="/logout" data-dialog>',
    '<a title="><script>alert(1)</script>">',
    '<div id="main" class="notice" style="color:red">',
    "<svg><script>alert(1)</script></svg>",
    r"$\text{<script>alert(1)</script>}$",
    r"$\href{javascript:alert(1)}{x} \style{color:red}{y}$",
    '[^"onclick=alert(1)]',
    '[^"><img/src=x/onerror=alert(1)>]: x',
    '[[" onclick="alert(1)]]',
    'https://example.org/"onclick="alert(1)',
    '```"><script>\nx\n```',
    "> [!NOTE] <b>",
    "<form><input type=text name=x></form>",
    *["\n", "\n\n", " ", "# ", "[", "](x)", "`", "$", "<", '"', "<table>", "<!--", "\0"],
]


@pytest.mark.parametrize("piece", PIECES)
def test_markup_never_runs_or_loads_from_another_site(piece):
    assert_inert(html(piece))


@given(st.lists(st.sampled_from(PIECES), max_size=8))
def test_nor_does_any_mixture_of_it(pieces):
    assert_inert(html("".join(pieces)))


@pytest.mark.parametrize("markdown", [">" * 50_000, "- " * 50_000 + "a", "<div>" * 50_000], ids=len)
def test_deep_nesting_is_refused_and_shown_as_text(markdown):
    with pytest.raises(TooLarge):
        nesting.check(markdown)
    assert "Shown as plain text" in html(markdown)
