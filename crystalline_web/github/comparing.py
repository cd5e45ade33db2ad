"""Two versions of a file, line by line."""

import difflib

_KINDS = {"-": "removed", "+": "added", " ": "same", "@": "gap"}


def lines(old: str, new: str) -> list[tuple[str, str]]:
    """The lines that differ and their neighbours, each with its kind. A `gap` stands for lines left out."""
    diff = list(difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm=""))[3:]
    return [(_KINDS[line[0]], "" if line[0] == "@" else line[1:]) for line in diff]
