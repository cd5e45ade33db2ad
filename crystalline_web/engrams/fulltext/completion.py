"""Finishing a word that is still being typed, from the texts that the search may see and no others."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice

from crystalline_web.engrams.fulltext.query import Query
from crystalline_web.engrams.fulltext.selection import All, Beginning, Selection
from crystalline_web.markup import words

_SCOPES, _NEWEST = 8, 100
_SAMPLE = 10
_SHORTEST = 2


def is_whole(query: Query, selection: Selection) -> bool:
    """It finds something as it is, or does not end in a word that could be finished."""
    if not query.parts or query.parts[-1] != (query.stems[-1],) or not query.text[-1].isalnum():
        return True
    too_short = len(words.terms(query.text)[-1]) < _SHORTEST
    return too_short or bool(selection.scopes and selection.count(All(query.terms), 1))


def completed(query: Query, selections: Sequence[Selection]) -> Query:
    """The query itself if it is whole, else with the likeliest word in place of its last."""
    if any(is_whole(query, one) for one in selections):
        return query
    typed, selections = words.terms(query.text)[-1], [one for one in selections if one.scopes]
    rest = All(term for part in query.parts[:-1] for term in part)
    # What was typed may already be longer than its word's stem, as "readi" is for "reading".
    shorter = (typed[:-cut] for cut in (1, 2) if len(typed) - cut > 3)
    used = (stem for stem in shorter if any(one.count(All([*rest, stem]), 1) for one in selections))
    if stem := _likeliest(typed, rest, selections) or next(used, None):
        return query._replace(stems=[*query.stems[:-1], stem], parts=[*query.parts[:-1], (stem,)])
    return query


def _likeliest(typed: str, rest: All, selections: Sequence[Selection]) -> str | None:
    """A common beginning stands in any few texts. A rare one is cheap to look up."""
    few = [one.in_first_scopes(_SCOPES) for one in selections]
    begun = All([*rest, Beginning(typed)])
    for places, condition, limit in ((few, rest, _NEWEST), (selections, begun, _SAMPLE)):
        samples = (one.sequences(one.ids(condition, limit), f" {typed}", _SAMPLE) for one in places)
        sample = "".join(islice(chain.from_iterable(samples), _SAMPLE))
        if found := Counter(re.findall(rf" (?={re.escape(typed)})(\S+)", sample)):
            return str(found.most_common(1)[0][0])
    return None
