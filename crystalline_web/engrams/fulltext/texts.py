"""A text on its way into the index, and out of it."""

from collections.abc import Collection
from typing import NamedTuple

from crystalline_web.engrams.fulltext import tokens


class Text(NamedTuple):
    """`scope` is a domain's id, and an `id` never gets another.

    `keywords` weigh more than the body. `labels` are for filters.
    """

    id: int
    scope: int
    title: str
    body: str
    keywords: str = ""
    labels: Collection[str] = ()
    boost: float = 1.0

    def analysed(self) -> Analysed:
        title, keywords, body = map(tokens.stems, (self.title, self.keywords, self.body))
        matched = [*tokens.of_text(title, keywords, body), *map(tokens.label, self.labels)]
        sequences = tokens.sequence(title), tokens.sequence(keywords), tokens.sequence(body)
        return Analysed(self.id, self.scope, matched, *sequences, self.boost)


class Analysed(NamedTuple):
    """A text ready to store. Making it is the slow part, and needs no lock."""

    id: int
    scope: int
    tokens: list[str]
    title: str = ""
    keywords: str = ""
    body: str = ""
    boost: float = 1.0

    @property
    def all_tokens(self) -> list[str]:
        return [*self.tokens, tokens.scope(self.scope)]


# The columns that an `Analysed` and a `Stored` end in.
COLUMNS = "title, keywords, body, boost"


class Stored(NamedTuple):
    id: int
    title: str
    keywords: str
    body: str
    boost: float
