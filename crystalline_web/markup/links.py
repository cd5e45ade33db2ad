"""What a markdown text points to, outside its code. Positions count characters."""

import re
from html.parser import HTMLParser
from typing import NamedTuple
from urllib.parse import unquote

import pyromark

from crystalline_web.markup import outline

SCHEME = "crystalline://"
_WIKILINK = re.compile(r"(?<!\\)\[\[([^\[\]\r\n|]{1,1000}?)(?:\\?\|([^\[\]\r\n]{0,1000}))?\]\]")
_ADDRESS = re.compile(
    r"crystalline://([^\s/<>()\[\]\"'`]+)/([^\s<>()\[\]\"'`#?|]*[^\s<>()\[\]\"'`#?|.,;:!*_])"
)
_RELATIVE_DESTINATION = re.compile(r"""(?:\]\(|\]:|src=|href=)\s*+["'<]?+(?!/|https?:)(?=([^\n]{0,1100}))""")
_LINK_ATTRIBUTES = frozenset(["src", "href", "poster", "data", "xlink:href"])


class WikiLink(NamedTuple):
    """`[[domain:target|label]]`. `text` is all that stands before the bar; `domain` may be empty."""

    text: str
    domain: str
    target: str
    label: str
    start: int
    end: int


class Address(NamedTuple):
    domain: str
    permalink: str
    start: int = 0
    end: int = 0


class Link(NamedTuple):
    """A destination, with the range of the whole link, image, definition or HTML that holds it."""

    target: str
    is_image: bool
    start: int
    end: int


def address(domain: str, permalink: str) -> str:
    return f"{SCHEME}{domain}/{permalink}"


def parse_address(text: str) -> Address | None:
    """The parts of `crystalline://domain/permalink`, without a `#fragment`; None for any other text."""
    if text[: len(SCHEME)].lower() != SCHEME:
        return None
    domain, _, rest = text[len(SCHEME) :].partition("#")[0].partition("/")
    return Address(unquote(domain), unquote(rest).strip("/"), 0, len(text))


def split_domain(text: str) -> tuple[str, str]:
    """`domain:target` or an address as its two parts; the domain is empty if the text names none."""
    if found := parse_address(text):
        return found.domain, found.permalink
    prefix, _, target = text.partition(":")
    return (prefix, target.strip()) if target.strip() and prefix.split() == [prefix] else ("", text)


def wikilinks(markdown: str, code: outline.Code | None = None) -> list[WikiLink]:
    found = [match for match in _WIKILINK.finditer(markdown) if match[1].strip()]
    if not found:
        return []
    code = code or outline.Code(markdown)
    return [
        WikiLink(match[1].strip(), *split_domain(match[1].strip()), (match[2] or "").strip(), *match.span())
        for match in found
        if match.start() not in code
    ]


def addresses(markdown: str, code: outline.Code | None = None) -> list[Address]:
    """Every address, bare or as a link's destination."""
    if SCHEME not in markdown:
        return []
    code = code or outline.Code(markdown)
    found = (match for match in _ADDRESS.finditer(markdown) if match.start() not in code)
    return [Address(unquote(match[1]), unquote(match[2]).strip("/"), *match.span()) for match in found]


def links(markdown: str) -> list[Link]:
    """Every link, image, reference definition and raw HTML `src` or `href`, in the order of the text."""
    at = outline.character_at(markdown)
    found = []
    for event, span in outline.events(markdown):
        if details := outline.opened(event, "Link") or outline.opened(event, "Image"):
            is_image = "Image" in event["Start"]
            found.append(Link(details["dest_url"], is_image, at(span["start"]), at(span["end"])))
        elif event == {"Start": "HtmlBlock"} or (isinstance(event, dict) and "InlineHtml" in event):
            start, end = at(span["start"]), at(span["end"])
            found += [Link(*target, start, end) for target in _HtmlTargets(markdown[start:end]).targets]
    if "]:" in markdown:
        for definition in pyromark.reference_definitions(markdown, options=outline.OPTIONS).values():
            where = definition["span"]
            found.append(Link(definition["dest"], False, at(where["start"]), at(where["end"])))
    return sorted(found, key=lambda link: link.start)


def may_link(markdown: str, piece: str) -> bool:
    """False when no relative destination can hold this piece, which spares parsing the text."""
    if piece not in (lowered := markdown.lower()):
        return False
    return any(piece in found[1] for found in _RELATIVE_DESTINATION.finditer(lowered))


def link_targets(markdown: str) -> list[str]:
    """Each destination once, as written: still percent-encoded, and with its `#fragment`."""
    return list(dict.fromkeys(link.target for link in links(markdown) if link.target))


class _HtmlTargets(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.targets: list[tuple[str, bool]] = []
        self.feed(html.replace("<![", "<! ["))  # The standard parser fails on unknown marked sections.

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if value and name in _LINK_ATTRIBUTES:
                self.targets.append((value.strip(), name != "href"))
            elif value and name == "srcset":
                self.targets += [(one, True) for one in re.findall(r"(?:^|,)\s*([^\s,]+)", value, re.ASCII)]
