"""Matching and ranking.

Scoring every match of a common word would take too long. So matches are drawn in tiers, from those with
the words in their title down to those that merely mention them, and are scored a block at a time.
"""

import math
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from itertools import combinations
from typing import NamedTuple

from crystalline_web.engrams.fulltext import tokens
from crystalline_web.engrams.fulltext.query import Query
from crystalline_web.engrams.fulltext.selection import All, Either, Selection
from crystalline_web.engrams.fulltext.texts import Stored
from crystalline_web.markup.words import is_paired

BLOCK = 100
_COMMON = 1000
_USUAL_CHARACTERS = 1500
_LOOSE_PARTS = 6
_FEW_TERMS = 2

Keep = Callable[[list[int]], Collection[int]]


class Found(NamedTuple):
    total: int
    # Ids with their scores, best first.
    hits: list[tuple[int, float]]
    # No text held every word, and these hold at least half of them.
    partial: bool = False


def search(
    readable: Selection,
    query: Query,
    *,
    offset: int = 0,
    limit: int = 10,
    labels: Iterable[Collection[str]] = (),
    keep: Keep | None = None,
    loosen: bool = True,
    count_to: int | None = None,
) -> Found:
    """One page of hits. A blank query matches all, newest first.

    Nothing outside `readable` has any effect. A hit has one label out of each group in `labels`. `keep`
    picks from matching ids by any other filter. A total of `count_to` or more may fall short of the truth.
    """
    if not readable.scopes or (query.text.strip() and not query.parts):
        return Found(0, [])
    required = [Either(map(tokens.label, group)) for group in labels]
    wanted = -(-(offset + limit) // BLOCK) * BLOCK

    def gather(tiers: list[All]) -> tuple[int, list[int]]:
        tiers = [All([*tier, *required]) for tier in tiers]
        return _gather(readable, tiers, wanted, query.phrases, keep, count_to and max(count_to, wanted + 1))

    expect(readable, query)
    total, ids = gather(_tiers(query))
    partial = not total and loosen and len(query.loose_parts) > 2
    if partial and (tiers := _loose_tiers(readable, query)):
        total, ids = gather(tiers)
    if not query.parts or offset >= total:
        return Found(total, [(one, 0.0) for one in ids[offset : offset + limit]])
    score = _scorer(readable, query, partial)
    hits: list[tuple[int, float]] = []
    for start in range(offset // BLOCK * BLOCK, len(ids), BLOCK):
        scored = [(-score(text), text.title, text.id) for text in readable.fetch(ids[start : start + BLOCK])]
        hits += [(one, round(-points / (1 + start), 4)) for points, _, one in sorted(scored)]
    return Found(total, hits[offset % BLOCK :][:limit], partial)


def expect(readable: Selection, query: Query) -> None:
    """A few words are likely to match so much that the tiers are needed, and one query can fetch them all."""
    if len(query.terms) <= _FEW_TERMS:
        readable.expect(Either(_tiers(query)))


def _tiers(query: Query) -> list[All]:
    """Conditions from the most telling to the one that every hit meets."""
    terms = query.terms
    if not terms:
        return [All()]
    titled, strong, repeated = (
        [mark + term for term in terms] for mark in (tokens.TITLE, tokens.STRONG, tokens.REPEATED)
    )
    tiers = [All([tokens.whole_title(query.stems), *terms]), All(titled), All(strong)]
    if len(terms) > 1:
        tiers.append(All([*terms, Either(titled)]))
    return [*tiers, All(repeated), All(terms)]


def _loose_tiers(readable: Selection, query: Query) -> list[All]:
    """Texts with as many of the rarest parts as can be had, down to half."""
    parts = query.loose_parts[: 4 * _LOOSE_PARTS]
    counted = sorted((readable.count(All(part), _COMMON), part) for part in parts)
    known = [All(part) for count, part in counted if count][:_LOOSE_PARTS]
    least = min(math.ceil(len(parts) / 2), _LOOSE_PARTS // 2)
    return [All([Either(map(All, combinations(known, size)))]) for size in range(len(known), least - 1, -1)]


def _gather(
    selection: Selection,
    tiers: list[All],
    wanted: int,
    phrases: Collection[str],
    keep: Keep | None,
    count_to: int | None,
) -> tuple[int, list[int]]:
    """How many match, and the first `wanted` of them by tier."""
    # What the index cannot decide is decided once, for all matches, and not again for each tier.
    if sifted := bool(keep or phrases):
        matches = selection.ids(tiers[-1], phrases=phrases)
        if keep:
            kept = set(keep(matches))
            matches = [one for one in matches if one in kept]
        total = len(matches)
    else:
        matches = selection.ids(tiers[-1], wanted + 1)
        total = len(matches) if len(matches) <= wanted else selection.count(tiers[-1], count_to)
    if total <= BLOCK:
        return total, matches

    def by_tier() -> Iterator[Iterable[int]]:
        passed = set(matches)
        selection.expect(Either(tiers[:-1]))
        for tier in tiers[:-1]:
            ids = selection.ids(tier, None if sifted else wanted)
            yield filter(passed.__contains__, ids) if sifted else ids
        yield matches

    ordered: dict[int, None] = {}
    for ids in by_tier():
        ordered.update(dict.fromkeys(ids))
        if len(ordered) >= wanted:
            break
    return total, list(ordered)[:wanted]


def _scorer(readable: Selection, query: Query, partial: bool) -> Callable[[Stored], float]:
    """BM25 for the body, with a fixed usual length, plus the title, the keywords and the words in a row."""
    terms = query.weighed_terms
    rarity = (
        [math.log(2 + _COMMON / (1 + readable.count(term, _COMMON))) for term in terms]
        if terms[1:]
        else [1.0]
    )
    needles = [f" {term}" if len(term) == 1 and is_paired(term) else f" {term} " for term in terms]
    weights = list(zip(terms, needles, (weight / sum(rarity) for weight in rarity), strict=True))
    whole, phrase = tokens.sequence(query.stems), query.phrase if len(query.stems) > 1 else None

    holders = cache(lambda term: set(readable.ids(term)))

    def score(text: Stored) -> float:
        _, title, keywords, opening, boost, tally = text
        damping = 0.6 + 0.6 * text.length / _USUAL_CHARACTERS
        points = 3.0 * (title == whole)
        for term, needle, weight in weights:
            count = opening.count(needle)
            if tally and not (count := max(count, text.tallied(term))):
                count = needle not in title + keywords and (not partial or text.id in holders(term))
            points += weight * (2.2 * count / (count + damping) + 0.8 * (needle in keywords))
            if needle in title:
                points += weight * (1.5 + 2 / title.count(" "))
        if phrase:
            points += (phrase in title) + 0.5 * (phrase in keywords) + (phrase in opening)
        return points * boost

    return score
