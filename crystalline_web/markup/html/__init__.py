"""Markdown as HTML that is safe to show. It depends on the text and its place alone, never on the reader.

The parser is the one that finds sections and links, so what is shown is what was checked.
"""

from collections.abc import Callable
from functools import lru_cache
from html import escape
from typing import NamedTuple

import pyromark

from crystalline_web.errors import TooLarge
from crystalline_web.markup import nesting, outline
from crystalline_web.markup.html import enrich, sanitize
from crystalline_web.markup.html.addresses import Place, with_wikilinks_as_links
from crystalline_web.markup.html.enrich import Heading
from crystalline_web.markup.sections import with_lf

__all__ = ["Heading", "Place", "Rendered", "render"]

_OPTIONS = (
    outline.OPTIONS
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_MATH
)
_SHORT = 16_000


class Rendered(NamedTuple):
    html: str
    headings: tuple[Heading, ...] = ()


def render(markdown: str, place: Place) -> Rendered:
    return (_many if len(markdown) < _SHORT else _few)(markdown, place)


def _render(markdown: str, place: Place) -> Rendered:
    try:
        nesting.check(markdown)
    except TooLarge as refusal:
        notice = f'<p class="notice warning">Shown as plain text: {escape(refusal.message)}.</p>'
        return Rendered(f'{notice}<pre tabindex="0">{escape(markdown)}</pre>')
    text = with_lf(markdown).removeprefix("\ufeff").replace("\0", "\ufffd")
    raw = pyromark.html(with_wikilinks_as_links(text), options=_OPTIONS)
    return Rendered(*enrich.enrich(sanitize.clean(raw), place))


# Two caches, so that memory stays bounded whatever the size of the texts.
_many: Callable[[str, Place], Rendered] = lru_cache(maxsize=8192)(_render)
_few: Callable[[str, Place], Rendered] = lru_cache(maxsize=32)(_render)
