"""Carrying a suggested change over to a text that has changed since. No Django."""

from bisect import bisect_left
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from crystalline_web.markup.html.diff import word_runs

# Changes with no more than a space or a sign between them would make one phrase that nobody wrote.
_APART = 2
_CONTEXT = 40


class _Change(NamedTuple):
    start: int
    end: int
    text: str


def _changes(old: str, new: str) -> list[_Change]:
    found, at = [], 0
    for gone, come in word_runs(old, new):
        if gone != come:
            found.append(_Change(at, at + len(gone), come))
        at += len(gone)
    return found


@lru_cache(maxsize=256)
def carried_over(was: str, becomes: str, now: str) -> str | None:
    """`now` with the changes from `was` to `becomes`. None if newer words stand at or next to one of them."""
    if now in (was, becomes):
        return becomes
    ours, theirs = _changes(was, becomes), _changes(was, now)
    if set(ours) <= set(theirs):
        return now
    ends = [change.end for change in theirs]
    for change in ours:
        nearest = bisect_left(ends, change.start - _APART)
        if nearest < len(theirs) and theirs[nearest].start <= change.end + _APART:
            return None
    pieces, at = [], 0
    for change in sorted([*ours, *theirs], key=lambda one: one[:2]):
        pieces += [was[at : change.start], change.text]
        at = change.end
    return "".join(pieces) + was[at:]


@lru_cache(maxsize=256)
def in_brief(old: str, new: str) -> tuple[tuple[str, str], ...]:
    """Every changed word, with only a little of the text around it. A pair is equal where nothing changed."""
    runs: list[tuple[str, str]] = []
    for _, alike in groupby(filter(any, word_runs(old, new)), lambda pair: pair[0] == pair[1]):
        gone, come = map("".join, zip(*alike, strict=True))
        runs.append((gone, come))
    for at, (gone, come) in enumerate(runs):
        if gone == come:
            runs[at] = (short := _shortened(gone, at > 0, at < len(runs) - 1), short)
    return tuple(runs)


def _shortened(text: str, keep_start: bool, keep_end: bool) -> str:
    if len(text) <= _CONTEXT * (keep_start + keep_end + 0.5):
        return text
    start = text[:_CONTEXT].rpartition(" ")[0] or text[:_CONTEXT]
    end = text[-_CONTEXT:].partition(" ")[2] or text[-_CONTEXT:]
    return f"{start} " * keep_start + "…" + f" {end}" * keep_end
