"""Finishing a word that is still being typed, from the texts that the search may see and no others."""

import re
from collections import Counter
from collections.abc import Sequence

from crystalline_web.engrams import sql
from crystalline_web.engrams.fulltext.query import Query
from crystalline_web.engrams.fulltext.table import All, Selection
from crystalline_web.markup import words

# The index holds no beginnings of words, so they are looked for in the newest texts that have the rest.
_TEXTS = 2000
_SAMPLE = 10
_SHORTEST = 2


def is_whole(query: Query, selection: Selection) -> bool:
    """It finds something as it is, or does not end in a word that could be finished."""
    if not query.parts or query.parts[-1] != (query.stems[-1],) or not query.text[-1].isalnum():
        return True
    too_short = len(words.terms(query.text)[-1]) < _SHORTEST
    return too_short or bool(selection.scopes and selection.numbers(All(query.terms), 1))


def completed(query: Query, selections: Sequence[Selection]) -> Query:
    """The query itself if it is whole, else with the likeliest word in place of its last."""
    if any(is_whole(query, one) for one in selections):
        return query
    typed, selections = words.terms(query.text)[-1], [one for one in selections if one.scopes]
    rest = All(term for part in query.parts[:-1] for term in part)
    candidates = [(one.table.name, sql.listed(one.numbers(rest, _TEXTS))) for one in selections]
    # What was typed may already be longer than its word's stem, as "readi" is for "reading".
    needles = [f" {typed}", *(f" {typed[:-cut]} " for cut in (1, 2) if len(typed) - cut > 3)]
    for needle in needles:
        found: Counter[str] = Counter()
        for table, numbers in candidates:
            text = "title || keywords || body"
            where = f"{sql.among('rowid')} AND {sql.contains(text)} ORDER BY rowid DESC LIMIT {_SAMPLE}"
            for (sequence,) in sql.rows(f"SELECT {text} FROM {table} WHERE {where}", numbers, needle):
                found.update(re.findall(rf"(?={re.escape(needle)}) (\S+)", sequence))
        if found:
            stem = found.most_common(1)[0][0]
            return query._replace(stems=[*query.stems[:-1], stem], parts=[*query.parts[:-1], (stem,)])
    return query
