"""Which older sections a text took sentences from, so that text keeps its sources wherever it goes."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from crystalline_web.markup.words import words
from reflection.format.content import Section

_SENTENCE_END = re.compile(r"(?<=[.!?])\s|[。！？|]|\n\s*\n|\n(?=\s*(?:[-*+>#]|\d+[.)]))")
# A long sentence is known by any run of this many words, so that it is still known after a small edit.
_RUN = 7
# A shorter one than this counts only where it stands alone, and has left its old section.
_SHORT = 3
# The copy check lets pass what the page already has, so a run as long as its own counts across sentences.
_PASSAGE = 12

Mark = tuple[str, ...]


def _sentences(section: Section) -> list[Mark]:
    pieces = [section.front, section.heading, *_SENTENCE_END.split(section.body)]
    return [sentence for piece in pieces if (sentence := tuple(words(piece)))]


def runs(text: str, length: int) -> set[Mark]:
    found = words(text)
    return set(zip(*(found[start:] for start in range(length)), strict=False))


class Lineage:
    def __init__(self, elders: Sequence[Section], now: Mapping[str, Section]) -> None:
        """`elders` start with the present texts. `now` is the page's sections after the change, by id."""
        present = {elder.id: elder for elder in reversed(elders)}
        self._elders = [elder for elder in elders if elder.trace.draws_on]
        self._marks: dict[Mark, set[int]] = defaultdict(set)
        self._lengths: dict[Mark, set[int]] = defaultdict(set)
        for index, elder in enumerate(self._elders):
            stayed = set(_sentences(now[elder.id])) if elder.id in now else set()
            if present[elder.id] is not elder:
                stayed &= set(_sentences(present[elder.id]))
            marks = runs(elder.all_text, _PASSAGE)
            for sentence in _sentences(elder):
                if len(sentence) >= _SHORT or sentence not in stayed:
                    marks.update(sentence[at : at + _RUN] for at in range(max(1, len(sentence) - _RUN + 1)))
            for mark in marks:
                self._marks[mark].add(index)
                self._lengths[mark[:_SHORT]].add(len(mark))

    def parents(self, section: Section, before: Section | None = None) -> list[Section]:
        """The elders that gave `section` a sentence which it did not have `before`."""
        if not self._elders:
            return []
        gained = self._found(section) - (self._found(before) if before else set())
        return [self._elders[index] for index in sorted({i for mark in gained for i in self._marks[mark]})]

    def _found(self, section: Section) -> set[Mark]:
        text = tuple(words(section.all_text))
        found = set(_sentences(section))
        for start in range(len(text)):
            found.update(text[start : start + n] for n in self._lengths.get(text[start : start + _SHORT], ()))
        return found & self._marks.keys()
