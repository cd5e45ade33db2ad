"""Turns sanitised HTML into what the reader shows: links, images, code, math, callouts and footnotes.

The sanitiser writes each tag in one form, so patterns match it exactly. All that is added here is escaped.
"""

import re
from collections import Counter
from html import escape, unescape
from typing import NamedTuple

from crystalline_web.markup.html import notation
from crystalline_web.markup.html.addresses import Place, heading_id, local

_CALLOUTS = {
    "success": ("tip", "hint", "success", "done"),
    "warning": ("warning", "attention", "important"),
    "error": ("caution", "danger", "error", "bug"),
}
# The converter is slow, so any further formulas of one text stay as they were written.
_FORMULAS = 2000
_TAG = re.compile(r"<[^>]*>")
_ATTRIBUTE = re.compile(r' ([a-z]+)="([^"]*)"')
_CODE = re.compile(r'<pre><code class="language-([^"]*)">([^<]*)</code></pre>')
_MATH = re.compile(r'<span class="math math-(inline|display)">([^<]*)</span>')
_CALLOUT = re.compile(r"<blockquote>\n<p>\[!(\w{1,20})\][+-]? *([^<\n]*)\n?(</p>)?")
_HEADING = re.compile(r"<h([1-6])>((?:[^<]|<(?!/?h[1-6]>))*+)</h\1>")
_REFERENCE = re.compile(r'<sup class="footnote-reference"><a href="#([^"]*)">\d+</a></sup>')
_DEFINITION = re.compile(r'(<div class="footnote-definition" id="fn-([^"]*)"><sup>)\d+')
_IN_TEXT = re.compile(r"\[\^([^\s\[\]]{1,60})\]|\b((?:https?|crystalline)://(?:(?!&[lg]t;|&nbsp;)[^\s\"])+)")


class Heading(NamedTuple):
    level: int
    id: str
    text: str


def enrich(html: str, place: Place) -> tuple[str, tuple[Heading, ...]]:
    html = _DEFINITION.sub(r"\1\2", _REFERENCE.sub(r"[^\1]", html))
    html = _CALLOUT.sub(_callout, html)
    html, headings = _with_heading_ids(_walk(html, place))
    html = _CODE.sub(lambda found: notation.code(found[1], unescape(found[2])), html)
    html = _MATH.sub(lambda found: notation.math(unescape(found[2]), found[1] == "display"), html, _FORMULAS)
    html = html.replace("<pre>", '<pre tabindex="0">')
    html = html.replace("<table>", '<div class="scroll" tabindex="0"><table>')
    return html.replace("</table>", "</table></div>"), headings


def _walk(html: str, place: Place) -> str:
    parts: list[str] = []
    end = 0
    inside: Counter[str] = Counter()
    for found in _TAG.finditer(html + "<>"):
        text, tag, end = html[end : found.start()], found[0], found.end()
        parts.append(text if inside.total() else _IN_TEXT.sub(lambda one: _in_text(one, place), text))
        name = tag[1:-1].partition(" ")[0]
        if name == "a":
            tag = _link(_attributes(tag), place)
        elif name == "img":
            tag = _image(_attributes(tag), place, linked=inside["a"] > 0)
        elif name == "input":
            tag = _task(_attributes(tag))
        if name.lstrip("/") in ("a", "code", "span"):
            inside[name.lstrip("/")] += -1 if name[0] == "/" else 1
        parts.append(tag if name else "")
    return "".join(parts)


def _attributes(tag: str) -> dict[str, str]:
    return {name: unescape(value) for name, value in _ATTRIBUTE.findall(tag)}


def _open(name: str, attributes: dict[str, str]) -> str:
    return f"<{name}" + "".join(f' {key}="{escape(value)}"' for key, value in attributes.items()) + ">"


def _link(attributes: dict[str, str], place: Place) -> str:
    if "href" not in attributes:
        return "<a>"
    if (url := local(attributes["href"], place)) is None:
        return _open("a", attributes | {"rel": "noopener noreferrer nofollow"})
    return _open("a", attributes | {"href": url})


def _image(attributes: dict[str, str], place: Place, linked: bool) -> str:
    source = attributes.get("src", "")
    if source and (url := local(source, place)):
        return _open("img", {"alt": ""} | attributes | {"src": url, "loading": "lazy"})
    # Loading it would tell another site who reads this, and its address could carry text there.
    label = escape(attributes.get("alt") or "Image")
    if linked or not source:
        return f'<span class="remote-image">{label}</span>'
    link = {
        "class": "remote-image",
        "href": source,
        "title": f"Not loaded, since it is on another site: {source}",
    }
    return f"{_link(link, place)}{label}</a>"


def _task(attributes: dict[str, str]) -> str:
    """Only the boxes of a task list, which the parser writes in this form, are kept."""
    if list(attributes.items())[:2] != [("disabled", ""), ("type", "checkbox")]:
        return ""
    checked = " checked" if "checked" in attributes else ""
    return f'<input class="task" type="checkbox" aria-label="Done" disabled{checked}>'


def _in_text(found: re.Match[str], place: Place) -> str:
    """A footnote's mark, whose text may stand in another section, or a bare address."""
    if found[1]:
        label = escape(unescape(found[1]))
        return f'<sup class="footnote-reference"><a href="#fn-{label}">{label}</a></sup>'
    written = unescape(found[2])
    url = written.rstrip(".,;:!?'*_" + ("" if "(" in written else ")"))
    return f"{_link({'href': url}, place)}{escape(url)}</a>{escape(written[len(url) :])}"


def _callout(found: re.Match[str]) -> str:
    kind = found[1].lower()
    tone = next((tone for tone, kinds in _CALLOUTS.items() if kind in kinds), "info")
    title = f'<p class="callout-title">{found[2] or kind.capitalize()}</p>'
    return f'<blockquote class="notice {tone}">{title}{"" if found[3] else "<p>"}'


def _with_heading_ids(html: str) -> tuple[str, tuple[Heading, ...]]:
    headings: list[Heading] = []
    seen: Counter[str] = Counter()

    def mark(found: re.Match[str]) -> str:
        text = unescape(_TAG.sub("", found[2])).strip()
        first = heading_id(text)
        headings.append(Heading(int(found[1]), f"{first}-{seen[first]}" if seen[first] else first, text))
        seen[first] += 1
        return f'<h{found[1]} id="{escape(headings[-1].id)}">{found[2]}</h{found[1]}>'

    return _HEADING.sub(mark, html), tuple(headings)
