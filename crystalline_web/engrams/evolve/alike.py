"""Finding names that are nearly the same, in time that grows with their number and not with its square."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from crystalline_web import files
from crystalline_web.markup.words import words
from crystalline_web.recent import Recent

_FILLERS = frozenset(["a", "an", "the"])
# A slip of one letter is looked for only in words this long: "Plan A" is not "Plan B".
_LONG = range(7, 25)
_MOST_WORDS = 12

_kept = Recent[list[list[int]]](512)


def _singular(word: str) -> str:
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith("ss") else word


def _keys(name: str) -> Iterator[str]:
    """Names share a key if they differ in case, spacing, articles, plurals, word order or one letter."""
    found = [_singular(word) for word in words(name.replace("+", " plus ").replace("#", " sharp "))]
    found = [word for word in found[:-1] if word not in _FILLERS] + found[-1:]
    if not found:
        return
    if sum(not word.isalpha() for word in found) > 1:
        # Dates and versions: the order and the breaks are the meaning.
        yield " ".join(found)
        return
    yield "".join(found)
    yield " ".join(sorted(found))
    for place, word in enumerate(found if len(found) <= _MOST_WORDS else ()):
        if len(word) in _LONG and word.isalpha():
            before, after = "".join(found[:place]), "".join(found[place + 1 :])
            yield from (before + word[:at] + word[at + 1 :] + after for at in range(1, len(word)))


def groups(names: Sequence[str]) -> list[list[int]]:
    """The places of names that are alike, each group in order."""
    return _kept.get(files.sha256(repr(names).encode()), lambda: _groups(names))


def _groups(names: Sequence[str]) -> list[list[int]]:
    first: dict[str, int] = {}
    found: dict[int, list[int]] = defaultdict(list)
    for place, name in enumerate(names):
        keys = list(_keys(name))
        leader = min((first[key] for key in keys if key in first), default=place)
        found[leader].append(place)
        for key in keys:
            first.setdefault(key, leader)
    return [group for group in found.values() if len(group) > 1]
