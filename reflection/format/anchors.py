"""Keeping a thread on its very passage through edits, or detaching it. It never moves to a lookalike."""

import re
from functools import lru_cache

from crystalline_web.markup import links, outline
from reflection.format.content import Section

_CONTEXT = 80
# So many characters agree by chance.
_CHANCE = 2
_INLINE = {"Emphasis", "Strong", "Link", "Image", "Strikethrough"}


@lru_cache(maxsize=512)
def plain(markdown: str) -> str:
    """The text as a reader can select it, with single spaces."""
    parts, at = [], 0
    for link in links.wikilinks(markdown):
        parts += [markdown[at : link.start], link.label or link.text]
        at = link.end
    found = []
    for event, _ in outline.events("".join(parts) + markdown[at:]):
        kind, value = next(iter(event.items())) if isinstance(event, dict) else (event, "")
        if kind in ("Text", "Code"):
            found.append(value)
        elif (
            kind != "InlineHtml" and (next(iter(value)) if isinstance(value, dict) else value) not in _INLINE
        ):
            found.append(" ")
    return " ".join("".join(found).replace("~~", "").split())


def quotable(section: Section) -> str:
    """Occurrences are counted through the body, and the heading's come last."""
    return f"{plain(section.body)}\n{plain(section.heading)}"


def occurrences(text: str, quote: str) -> list[int]:
    return [match.start() for match in re.finditer(re.escape(" ".join(quote.split())), text)]


def _alike(one: str, other: str) -> int:
    """How many characters the two begin with alike."""
    differing = (at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(one), len(other)))


def follow(old: str, new: str, quote: str, occurrence: int) -> int:
    """Which occurrence in `new` is the given one of `old`; 0 if it is gone, or there is no telling."""
    before, after = occurrences(old, quote), occurrences(new, quote)
    if not after or not 0 < occurrence <= len(before):
        return 0

    def likeness(was: int, now: int) -> tuple[int, int]:
        """How far the text agrees to the left, and to the right."""
        left = [f"\0{text[max(0, at - _CONTEXT) : at]}"[::-1] for text, at in ((old, was), (new, now))]
        right = [text[at : at + len(quote) + _CONTEXT] for text, at in ((old, was), (new, now))]
        return _alike(*left), _alike(*right)

    ours = before[occurrence - 1]
    forward = [sum(likeness(ours, now)) for now in after]
    best = max(forward)
    in_place = len(before) == len(after) and forward[occurrence - 1] == best
    chosen = occurrence - 1 if in_place else forward.index(best)
    rivals = [likeness(was, after[chosen]) for was in before if was != ours]
    if in_place:
        return occurrence if all(sum(rival) <= best for rival in rivals) else 0
    # Occurrences came or went, so another that fits clearly better on either side is reason for doubt.
    left, right = likeness(ours, after[chosen])
    doubt = any(sum(one) >= best or one[0] > left + _CHANCE or one[1] > right + _CHANCE for one in rivals)
    return 0 if doubt or forward.count(best) > 1 else chosen + 1
