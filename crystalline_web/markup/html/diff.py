"""Two texts as one, with the words that went and came marked."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from html import escape

_WORDS = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|\s+|.", re.DOTALL)
_CONTEXT_LINES = 2
# Matching takes time by the product of the lengths; past this, one text simply replaces the other.
_MOST_PAIRS = 4_000_000


def word_diff(old: str, new: str) -> str:
    """Lines are matched first and words only within the changed ones. Long unchanged runs are left out."""
    parts = []
    for same, before, after in _runs(old.splitlines(keepends=True), new.splitlines(keepends=True)):
        parts.append(_unchanged(before) if same else _words("".join(before), "".join(after)))
    return "".join(parts).strip("\n")


def word_runs(old: str, new: str) -> Iterator[tuple[str, str]]:
    """The two texts in matching stretches. Those of a pair are equal where nothing changed."""
    for same, before, after in _runs(old.splitlines(keepends=True), new.splitlines(keepends=True)):
        runs = [(True, "".join(before), "")] if same else _phrases("".join(before), "".join(after))
        yield from ((gone, gone if kept else come) for kept, gone, come in runs)


def _runs(old: list[str], new: list[str]) -> Iterator[tuple[bool, Sequence[str], Sequence[str]]]:
    shorter = min(len(old), len(new))
    head = next((at for at in range(shorter) if old[at] != new[at]), shorter)
    tail = next((at for at in range(shorter - head) if old[~at] != new[~at]), shorter - head)
    before, after = old[head : len(old) - tail], new[head : len(new) - tail]
    yield True, old[:head], ()
    if len(before) * len(after) > _MOST_PAIRS:
        yield False, before, after
    else:
        for kind, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
            yield kind == "equal", before[start:end], after[new_start:new_end]
    yield True, old[len(old) - tail :], ()


def _unchanged(lines: Sequence[str]) -> str:
    if len(lines) <= 4 * _CONTEXT_LINES:
        return escape("".join(lines))
    first, last = "".join(lines[:_CONTEXT_LINES]), "".join(lines[-_CONTEXT_LINES:])
    return f'{escape(first)}<span class="gap">⋯</span>{escape(last)}'


def _phrases(old: str, new: str) -> list[tuple[bool, str, str]]:
    runs: list[tuple[bool, str, str]] = []
    for same, before, after in _runs(_WORDS.findall(old), _WORDS.findall(new)):
        gone, come = "".join(before), "".join(after)
        # A space between two changed words belongs to the change, which then reads as a phrase.
        if len(runs) > 1 and not same and runs[-1][1] == " " and runs[-1][0] and not runs[-2][0]:
            (_, earlier_gone, earlier_come), _ = runs.pop(-2), runs.pop()
            gone, come = f"{earlier_gone} {gone}", f"{earlier_come} {come}"
        runs.append((same, gone, come))
    return runs


def _words(old: str, new: str) -> str:
    runs = _phrases(old, new)
    return "".join(
        escape(gone) if same else _tag("del", gone) + _tag("ins", come) for same, gone, come in runs
    )


def _tag(name: str, text: str) -> str:
    return f"<{name}>{escape(text)}</{name}>" if text else ""
