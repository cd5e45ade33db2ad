"""The passage of a hit to show, as plain text, and which of its words to mark."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from crystalline_web.engrams.fulltext import tokens
from crystalline_web.engrams.fulltext.query import Query
from crystalline_web.markup.words import is_paired

WIDTH = 200
_LEAD = 60
_PLACES_PER_TERM = 8
# How many words that begin like a term are looked at.
_TRIES = 200
_MARKUP = re.compile(r"<!--.*?-->|\]\([^\s()]*\)|[`*\[\]|]+|\n[ \t]*(?:#+ |> ?|- |[-:| ]{3,}(?=\n))")
_WORD = re.compile(r"[^\s!-/:-@\[-`{-~‘’“”]+(?:\+\+|#)?")


def snippet(markdown: str, query: Query) -> str:
    """About two lines around the place where most of the query's words stand together."""
    middle = _best_place(markdown, query.weighed_terms)
    start = max(0, middle - _LEAD)
    start = max(start, markdown.rfind("\n", start, middle) + 1)
    cut = start > 0 and markdown[start - 1] != "\n"
    if cut and (gap := markdown.find(" ", start, middle)) >= 0:
        start = gap
    end = start + 2 * WIDTH
    shown = _MARKUP.sub(
        lambda found: " " * (found[0][0] == "\n" or "|" in found[0]), "\n" + markdown[start:end]
    )
    text = " ".join(shown.split())
    if len(text) > WIDTH or markdown[end : end + 10].strip():
        text = text[: max(text.rfind(" ", WIDTH - 30, WIDTH), 0) or WIDTH] + "…"
    return "…" * cut + text


def marked(text: str, query: Query) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether it is a word of the query."""
    terms = set(query.terms)
    # A stem starts as its word does.
    initials = {term[0] for term in terms}
    likely = (one for one in _WORD.finditer(text) if one[0][0].lower() in initials or not one[0].isascii())
    spans = [word.span() for word in likely if _only_stem(word[0]) in terms]
    for term in filter(is_paired, terms):
        spans += [(found.start(), found.start() + len(term)) for found in re.finditer(f"(?={term})", text)]
    # Where each marked stretch starts and ends, in turn.
    edges: list[int] = []
    for start, end in sorted(spans):
        if edges and start <= edges[-1]:
            edges[-1] = max(end, edges[-1])
        else:
            edges += [start, end]
    pieces = enumerate(pairwise([0, *edges, len(text)]))
    return [(text[start:end], bool(number % 2)) for number, (start, end) in pieces if start < end]


@lru_cache(maxsize=20_000)
def _only_stem(word: str) -> str | None:
    stems = tokens.stems(word)
    return stems[0] if len(stems) == 1 else None


def _best_place(markdown: str, terms: list[str]) -> int:
    lowered = markdown.replace("İ", "i").lower()
    most = _PLACES_PER_TERM if len(terms) > 1 else 1
    places = sorted((at, term) for term in terms for at in _places(lowered, term, most))
    if not places:
        return _first_line_with(markdown, set(terms))
    reach = WIDTH - _LEAD
    return max(places, key=lambda first: len({term for at, term in places if 0 <= at - first[0] < reach}))[0]


def _places(lowered: str, term: str, most: int) -> Iterator[int]:
    """Where a word with this stem starts. The stemmer may have changed its last letter."""
    needle = term[:-1] if len(term) > 3 and term[-1] in "ie" else term
    anywhere = is_paired(term)
    at, tries = lowered.find(needle), _TRIES
    while at >= 0 and most and tries:
        if anywhere or not lowered[at - 1 : at].isalnum():
            word, tries = _WORD.match(lowered, at, at + WIDTH), tries - 1
            if anywhere or not word or _only_stem(word[0]) in (term, None):
                most -= 1
                yield at
        at = lowered.find(needle, at + 1)


def _first_line_with(markdown: str, terms: set[str]) -> int:
    """For a word that the text spells with accents or in another width."""
    if terms and not markdown.isascii():
        for line in re.finditer(r"[^\n]{1,120}\S{0,20}", markdown[:20_000]):
            if not line[0].isascii() and not terms.isdisjoint(tokens.stems(line[0])):
                return line.start()
    return 0
