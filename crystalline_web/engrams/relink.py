"""Rewriting the links of one text, and no other byte of it. No Django."""

import posixpath
import re
from collections.abc import Callable, Iterator
from urllib.parse import quote

from crystalline_web.markup import links, outline

# Each gives what to write in a link's place, or None to leave it.
Rewrite = Callable[[str], str | None]
_TITLE_ROOM = 500


def relinked(body: str, wikilink: Rewrite, address: Rewrite, destination: Rewrite) -> tuple[str, int]:
    """The new text, and how many links changed."""
    pieces, done, count = [], 0, 0
    for start, old, new in sorted(_changes(body, wikilink, address, destination), key=lambda one: one[0]):
        if new is not None and new != old and start >= done:
            pieces += [body[done:start], new]
            done, count = start + len(old), count + 1
    return "".join(pieces) + body[done:], count


def _changes(
    body: str, wikilink: Rewrite, address: Rewrite, destination: Rewrite
) -> Iterator[tuple[int, str, str | None]]:
    code = outline.Code(body)
    for wiki in links.wikilinks(body, code):
        yield body.index(wiki.text, wiki.start + 2), wiki.text, wikilink(wiki.text)
    for found in links.addresses(body, code):
        yield found.start, body[found.start : found.end], address(body[found.start : found.end])
    for link in links.links(body):
        if link.target and (new := destination(link.target)):
            written = re.compile(rf"""(?:\]\(|\]:|=)\s*["'<]?({re.escape(link.target)})(?![^\s)>"'])""")
            # A link's own destination stands at its end, after any images inside it.
            tail = link.start if body[link.start] == "<" else link.end - len(link.target) - _TITLE_ROOM
            for one in written.finditer(body, max(link.start, tail), link.end):
                yield one.start(1), link.target, new


def relative(source: str, path: str, old_target: str) -> str:
    """A destination that leads from the file `source` to `path`, with the old one's fragment."""
    way = posixpath.relpath("/" + path, "/" + posixpath.dirname(source))
    return re.sub(r"""[\s()<>%#?"']""", lambda found: quote(found[0], safe=""), way) + fragment(old_target)


def fragment(target: str) -> str:
    return "".join(target.partition("#")[1:])
