"""A query as people type it. Quotes ask for a phrase, and nothing else is syntax."""

import re
from typing import NamedTuple

from crystalline_web import limits
from crystalline_web.engrams.fulltext import tokens
from crystalline_web.markup.words import is_paired

_PART = re.compile(r'["“„]([^"“”„]+)["”“]|\S+')
_FILLERS = frozenset(
    tokens.stems(
        "a about an and are as at be by can did do does for from how i in is it my of on or our should "
        "that the this to was we what when where which who why with you"
    )
)
_MOST_TERMS = 32


class Query(NamedTuple):
    text: str
    # Every stem, in order.
    stems: list[str]
    # What a hit must hold: for each word or phrase as typed, its stems.
    parts: list[tuple[str, ...]]
    phrases: list[str]

    @classmethod
    def parse(cls, text: str) -> Query:
        limits.check("the query", len(text), limits.QUERY_CHARACTERS, "characters")
        parts, phrases = [], []
        for match in _PART.finditer(text):
            stems = tokens.stems(match[1] or match[0])
            if match[1] and len(stems) > 1:
                phrases.append(_phrase(stems))
            if stems:
                parts.append(tuple(_without_run_ends(stems)))
        telling = [part for part in parts if len(part) > 1 or part[0] not in _FILLERS]
        return cls(text, tokens.stems(text), list(dict.fromkeys(telling or parts)), phrases)

    @property
    def terms(self) -> list[str]:
        return list(dict.fromkeys(term for part in self.parts for term in part))

    @property
    def weighed_terms(self) -> list[str]:
        return self.terms[:_MOST_TERMS]

    @property
    def loose_parts(self) -> list[tuple[str, ...]]:
        """The parts, with a sentence in a script without spaces taken apart into its pairs."""
        split = (
            [(t,) for t in part] if len(part) > 4 and is_paired(part[0]) else [part] for part in self.parts
        )
        return list(dict.fromkeys(part for parts in split for part in parts))

    @property
    def phrase(self) -> str:
        """The whole query, as it would stand in a text's sequence."""
        return _phrase(self.stems)


def _phrase(stems: list[str]) -> str:
    # The last character of an unspaced run may be the first of a pair in the text.
    text = tokens.sequence(stems)
    return text[:-1] if stems and is_paired(stems[-1]) else text


def _without_run_ends(stems: list[str]) -> list[str]:
    pairs = zip(["", *stems], stems, strict=False)
    return [
        stem for before, stem in pairs if not (len(before) == 2 and before[1] == stem and is_paired(stem))
    ]
