"""A text on its way into the index, and out of it."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from crystalline_web.engrams.fulltext import tokens

# Scoring reads this many characters of a body. For a longer one, a tally of its commonest terms helps out.
OPENING = 6000
_TALLIED = 300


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
        return Analysed(self.id, self.scope, matched, *sequences, self.boost, tally(sequences[2]))


class Analysed(NamedTuple):
    """A text ready to store. Making it is the slow part, and needs no lock."""

    id: int
    scope: int
    tokens: list[str]
    title: str = ""
    keywords: str = ""
    body: str = ""
    boost: float = 1.0
    tally: str = ""

    @property
    def all_tokens(self) -> list[str]:
        return [*self.tokens, tokens.scope(self.scope)]


# The columns that an `Analysed` ends in.
COLUMNS = "title, keywords, body, boost, tally"


def tally(body: str) -> str:
    """As ` 7123 rye=12 oat=3 `, starting with the length. A short body has none."""
    if len(body) <= OPENING:
        return ""
    commonest = Counter(body.split()).most_common(_TALLIED)
    return tokens.sequence([str(len(body)), *(f"{term}={count}" for term, count in commonest if count > 1)])


class Stored(NamedTuple):
    id: int
    title: str
    keywords: str
    opening: str
    boost: float
    tally: str

    @property
    def length(self) -> int:
        return int(self.tally.split(maxsplit=1)[0]) if self.tally else len(self.opening)

    def tallied(self, term: str) -> int:
        return int(self.tally.partition(f" {term}=")[2].partition(" ")[0] or 0)
