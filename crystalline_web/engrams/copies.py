"""Finding text that repeats an engram. Fingerprints name the candidates, and their words decide."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from crystalline_web.engrams import fingerprints, sql
from crystalline_web.engrams.fingerprints import READINGS, RUN, WINDOW

Run = tuple[str, ...]
_PIECE = re.compile(r"[^\n]{1,300}\S{0,300}\n*|\n+")


class Copy(NamedTuple):
    domain_id: int
    permalink: str
    title: str
    checksum: str
    passage: str


def find(text: str, suspects: Collection[int], innocents: Collection[int], known: str = "") -> list[Copy]:
    """Each run of twelve or more words of `text` that stands in an engram of a suspect domain, and neither
    in `known` nor in an engram of an innocent one. For each domain it names one engram that has the run.
    """
    if not suspects:
        return []
    readings = [_Reading(text, read) for read in READINGS]
    grams: dict[str, list[tuple[_Reading, int]]] = defaultdict(list)
    for reading in readings:
        for place in fingerprints.places(reading.words):
            grams[fingerprints.gram(reading.words, place)].append((reading, place))
    places = dict(zip(map(fingerprints.digest, grams), grams.values(), strict=True))
    held = fingerprints.holders(places, suspects)
    if not held:
        return []
    around = {
        value: {run for reading, place in places[value] for run in reading.runs_around(place)}
        for value in {row[0] for row in held}
    }
    unexplained = set().union(*around.values())
    unexplained -= _shared(known, unexplained)
    doubtful = [value for value, runs in around.items() if not unexplained.isdisjoint(runs)]
    for _, runs in _cover(unexplained, fingerprints.holders(doubtful, innocents), around):
        unexplained -= runs
    copies = []
    for domain in sorted({row[1] for row in held}):
        for source, runs in _cover(unexplained, [row for row in held if row[1] == domain], around):
            passages = next(filter(None, (reading.passages(runs) for reading in readings)))
            copies += [Copy(domain, *source, passage) for passage in passages]
    return copies


def _cover(
    runs: set[Run], held: list[tuple[int, int, int]], around: dict[int, set[Run]]
) -> Iterator[tuple[tuple[str, str, str], set[Run]]]:
    """Engrams with the runs that they hold, the likeliest first. None is read that could add nothing."""
    left = set(runs)
    values: dict[int, list[int]] = defaultdict(list)
    for value, _, engram in held:
        values[engram].append(value)
    for engram in sorted(values, key=lambda engram: (-len(values[engram]), engram)):
        if all(left.isdisjoint(around[value]) for value in values[engram]):
            continue
        statement = "SELECT permalink, title, checksum, text FROM engrams_engram WHERE id = %s"
        for permalink, title, checksum, text in sql.rows(statement, engram):
            if shared := _shared(text, left):
                left -= shared
                yield (permalink, title, checksum), shared


def _runs(words: list[str]) -> Iterator[Run]:
    return zip(*(words[shift:] for shift in range(RUN)), strict=False)


def _shared(text: str, runs: set[Run]) -> set[Run]:
    return set().union(*(runs.intersection(_runs(read(text))) for read in READINGS))


class _Reading:
    def __init__(self, text: str, read: Callable[[str], list[str]]) -> None:
        self.text = text
        self.read = read
        self.words = read(text)

    def runs_around(self, place: int) -> Iterator[Run]:
        """The runs that hold the fingerprint taken at this place."""
        return _runs(self.words[max(0, place - WINDOW + 1) : place + RUN])

    def passages(self, runs: set[Run]) -> list[str]:
        spans: list[list[int]] = []
        for place in (place for place, run in enumerate(_runs(self.words)) if run in runs):
            if spans and place < spans[-1][1]:
                spans[-1][1] = place + RUN
            else:
                spans.append([place, place + RUN])
        return list(dict.fromkeys(self._as_written(*span) for span in spans))

    def _as_written(self, first: int, end: int) -> str:
        """These words in the writer's own spelling; bare, where markup makes their place uncertain."""
        (start, _), (_, stop) = self._span(first), self._span(end - 1)
        wanted = self.words[first:end]
        excerpt = self.text[start:stop]
        return " ".join(excerpt.split() if self.read(excerpt) == wanted else wanted)

    @cached_property
    def _pieces(self) -> tuple[list[re.Match[str]], list[int]]:
        pieces = list(_PIECE.finditer(self.text))
        return pieces, [0, *accumulate(len(self.read(piece[0])) for piece in pieces)]

    def _span(self, place: int) -> tuple[int, int]:
        """Where the word at this place stands in the text, with the punctuation that clings to it."""
        pieces, before = self._pieces
        number = min(bisect_right(before, place), len(pieces)) - 1
        piece = pieces[number]
        chunks = list(re.finditer(r"[\u0e00-\u109f\u2e80-\ua4cf]|[^\s\u0e00-\u109f\u2e80-\ua4cf]+", piece[0]))
        wanted = place - before[number] + 1
        at = bisect_left(chunks, wanted, key=lambda chunk: len(self.read(piece[0][: chunk.end()])))
        start, end = chunks[at].span() if at < len(chunks) else (0, 0)
        return piece.start() + start, piece.start() + end
