"""Narrowing the search for a part of a name, by its runs of three characters."""

from collections.abc import Collection, Iterable

from crystalline_web.engrams.fulltext.selection import All
from crystalline_web.engrams.fulltext.table import Table
from crystalline_web.engrams.fulltext.texts import Analysed

# Past this it is quicker to read all names in a row than these one by one.
_MANY = 2000


def _runs(words: Iterable[str]) -> list[str]:
    runs = {word[at : at + 3] for word in words for at in range(len(word) - 2)}
    return [run.encode(errors="replace").hex() for run in runs]


def put(table: Table, names: Iterable[tuple[int, int, str]]) -> None:
    """Each is an id, its scope and its name."""
    table.put(Analysed(one, scope, _runs(name.split())) for one, scope, name in names)


def candidates(table: Table, scopes: Collection[int], pieces: Iterable[str]) -> list[int] | None:
    """The few ids whose names may hold all these pieces, which have no spaces. None if any might."""
    if not scopes or not (runs := _runs(pieces)):
        return None
    found = table.select(scopes).ids(All(runs), _MANY)
    return found if len(found) < _MANY else None
