"""Keeping a page's relative links right when the page, or a file that it links, moves."""

import posixpath
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import quote

from crystalline_web.markup import links
from reflection.format import paths
from reflection.format.content import Section


def relinked(section: Section, page: str, moves: Mapping[str, str]) -> Section:
    """`moves` maps old paths to new ones, and may have the page's own."""
    text, spans = section.text, set()
    folder = posixpath.dirname(f"/pages/{moves.get(page, page)}")
    for link in links.links(text):
        leads_to = paths.resolve(page, link.target)
        affected = leads_to in moves or (page in moves and "/reflection/" not in link.target)
        if leads_to and affected and (at := text.rfind(link.target, link.start, link.end)) >= 0:
            written = link.target.partition("#")[0].partition("?")[0]
            target = posixpath.relpath(f"/pages/{moves.get(leads_to, leads_to)}", folder)
            spans.add((at, at + len(written), quote(target) if "%" in written or " " in target else target))
    pieces, done = [], 0
    for start, end, target in sorted(spans):
        pieces += [text[done:start], target]
        done = end
    return replace(section, text="".join(pieces) + text[done:])
