"""Where a link in a text leads. Nothing is looked up: a wikilink is resolved when it is followed."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote, urljoin, urlsplit

from crystalline_web.markup import links, slugs

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_IGNORED_BY_BROWSERS = re.compile(r"^[\x00-\x20]+|[\t\r\n]")
_FROM_ROOT = re.compile(r"/(?!d/)(assets/.*|.*\.md)")
_WIKI = "crystalline:wiki/"


class Place(NamedTuple):
    domain: str
    # The URL that relative links start from, and the one that `/a.md` or `/assets/a.png` starts from.
    base: str
    root: str = ""


def heading_id(text: str) -> str:
    """Prefixed, so that no heading takes the id of something on the screen around it."""
    return "h-" + slugs.slug(text.replace("/", " ").replace(".", ""))


def with_wikilinks_as_links(markdown: str) -> str:
    parts, end = [], 0
    for link in links.wikilinks(markdown):
        label = _PUNCTUATION.sub(r"\\\g<0>", link.label or link.text)
        mark = "\\" if markdown[link.start - 1 : link.start] == "!" else ""
        before = markdown[end : link.start - len(mark)] + (mark and "\\!")
        parts += [before, f"[{label}]({_WIKI}{quote(link.text, safe='')})"]
        end = link.end
    return "".join(parts) + markdown[end:]


def local(target: str, place: Place) -> str | None:
    """The URL on this server that a destination means, or None if it is on another site."""
    target = _IGNORED_BY_BROWSERS.sub("", target).replace("\\", "/")
    if target.startswith(_WIKI):
        return _resolver(place.domain, unquote(target.removeprefix(_WIKI)))
    if links.parse_address(target):
        return _resolver(place.domain, target)
    try:
        if target.startswith("//") or urlsplit(target).scheme:
            return None
        path, _, fragment = target.partition("#")
        from_root = _FROM_ROOT.fullmatch(path) is not None
        url = "/" + urljoin(place.base, place.root * from_root + path).lstrip("/") if path else ""
    except ValueError:
        return None
    if fragment and (from_root or not path.startswith("/")):
        fragment = heading_id(unquote(fragment))
    return f"{url}#{fragment}" if fragment else url


def _resolver(domain: str, text: str) -> str:
    return f"/d/{quote(domain, safe='')}/go?to={quote(text, safe='')}"
