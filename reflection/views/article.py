"""A page's HTML. Each piece is cached by what the projection gave, so a cache cannot show anyone more."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from crystalline_web import files
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import PageRight
from crystalline_web.engrams.views.reading import folders_above
from crystalline_web.fluid import addresses
from crystalline_web.markup import html
from crystalline_web.markup.sections import TOP
from reflection.actions.desk import right_for
from reflection.format import paths, threadfile
from reflection.format.content import Thread
from reflection.projection import PageView, SectionView
from reflection.suggestions.queries import Proposal, proposal

_MARGIN = "<!--margin-->"
# A longer section's HTML is kept by the renderer alone, which holds few of them.
_CACHED_CHARACTERS = 16_000


class Frame(NamedTuple):
    """All beside its own content that a piece depends on."""

    domain: str
    path: str
    may_comment: bool
    may_edit: bool
    curates: bool

    @classmethod
    def of(cls, caller: Caller, page: PageView) -> Frame:
        """What to offer. The actions decide."""
        right = PageRight.READ if caller.snapshot.read_only else page.right
        to_edit = right_for(page.path, PageRight.EDIT)
        return cls(
            page.domain, page.path, right >= PageRight.COMMENT, right >= to_edit, right == PageRight.CURATE
        )


def key_of(text: str) -> str:
    """Says which text a ticked task was in."""
    return files.sha256(text.encode())[:12]


def article(caller: Caller, page: PageView, frame: Frame) -> tuple[SafeString, SafeString]:
    """The sections with their threads, and the outline."""
    cards = defaultdict(list)
    for thread in sorted(page.threads, key=lambda thread: thread.status != "open"):
        beside = "" if thread.anchor == "section_gone" else thread.section
        cards[beside].append(card(caller, page, frame, thread))
    pieces: list[str] = []
    outline: list[html.Heading] = []
    for section in page.sections:
        make = _part if len(section.text) < _CACHED_CHARACTERS else _part.__wrapped__
        text, headings = make(frame, section, caller.snapshot.display_name(section.author))
        if not pieces and not any(heading.level == 1 for heading in headings[:1]):
            pieces.append(format_html('<h1 class="page-title">{}</h1>', page.title))
        pieces.append(text.replace(_MARGIN, "".join(cards.pop(section.id, ()) if section.id else ())))
        outline += [heading for heading in headings if heading.level in (2, 3)]
    if left := [one for listed in cards.values() for one in listed]:
        pieces.append(render_to_string("reflection/removed_part.html", {"cards": left}))
    return mark_safe("".join(pieces)), _outline(tuple(outline))


@lru_cache(maxsize=8192)
def _part(frame: Frame, section: SectionView, author: str) -> tuple[str, tuple[html.Heading, ...]]:
    rendered = html.render(section.text, addresses.page_place(frame.domain, frame.path))
    stale = [source.state for source in section.sources if source.state != "current"]
    context = {"frame": frame, "section": section, "author": author, "html": rendered.html, "stale": stale}
    context["key"] = key_of(section.text)
    headings = rendered.headings
    if headings and section.id != TOP:
        headings = (headings[0]._replace(id=f"s-{section.id}"), *headings[1:])
    return render_to_string("reflection/part.html", context), headings


@lru_cache(maxsize=1024)
def _outline(headings: tuple[html.Heading, ...]) -> SafeString:
    return render_to_string("fluid/outline.html", {"outline": headings})


def card(caller: Caller, page: PageView, frame: Frame, thread: Thread) -> SafeString:
    names = tuple(caller.snapshot.display_name(entry.author) for entry in thread.entries)
    return _card(frame, thread, names, proposal(caller, page, thread))


@lru_cache(maxsize=8192)
def _card(frame: Frame, thread: Thread, names: tuple[str, ...], proposed: Proposal | None) -> SafeString:
    place = addresses.page_place(frame.domain, frame.path)
    labels = [threadfile.label_of(entry.text) for entry in thread.entries]
    entries = [
        (entry, name, label, html.render(label.subject, place).html)
        for entry, name, label in zip(thread.entries, names, labels, strict=True)
    ]
    context = {
        "frame": frame,
        "thread": thread,
        "entries": entries,
        "gist": thread.quote or labels[0].subject or labels[0].name,
        "proposal": proposed,
    }
    return render_to_string("reflection/thread_card.html", context)


@lru_cache(maxsize=2048)
def bar(frame: Frame, outline: SafeString) -> SafeString:
    """The breadcrumbs and buttons above a page."""
    context = {"frame": frame, "outline": outline, "is_pact": paths.is_pact(frame.path)}
    return render_to_string(
        "reflection/bar.html", context | {"domain": frame.domain, "above": folders_above(frame.path)}
    )
