"""Every link that a reader is offered leads somewhere, however oddly things are named."""

import html
import re

import pytest

from crystalline_web.engrams import index
from reflection.actions import threads
from tests.reflection.pages import write

NAMES = ["a b?c#d%20e", 'Бюджет/予算 "x" <i>', "it's & co+"]
MARKUP = "<script>x</script>"


def crawl(client):
    """Each screen of `club` that can be reached from the home page, with its answer."""
    waiting, seen = ["/"], set()
    while waiting:
        if (url := waiting.pop()) in seen or re.search("export|sci-fi|committee", url):
            continue
        seen.add(url)
        yield url, (response := client.get(url, follow=True))
        here = (response.redirect_chain[-1][0] if response.redirect_chain else url).partition("?")[0]
        for written in re.findall(r'<a [^>]*href="([/?][^"#]*)', response.getvalue().decode()):
            waiting.append(here * written.startswith("?") + html.unescape(written))


@pytest.mark.parametrize("reader", ["chair", "guest"])
def test_no_link_is_dead_and_no_name_runs(club, reader):
    club.put("club", "own.md", "---\npermalink: 'Odd Name?x/y'\n---\n# Own\n")
    for name in NAMES:
        club.put("club", f"{name}.md", f"---\ntitle: {MARKUP}\ntags: ['a&b', 'c#']\n---\n[[Own]]")
    index.sync()
    for path in (f"{name}.md" for name in NAMES):
        text = f"# {MARKUP}\n\n## {MARKUP}\n\nWords.\n"
        write(club.agent("chair"), path=path, markdown=text, sources={"_top": ["Own"]})
        threads.open_thread(club.person("member"), "club", path, f"{MARKUP} @chair", section="_top")
    answers = dict(crawl(club.client(reader)))
    assert len(answers) > 40
    assert [url for url, one in answers.items() if one.status_code >= 400] == []
    assert [url for url, one in answers.items() if MARKUP.encode() in one.getvalue()] == []
