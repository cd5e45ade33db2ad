"""Pages that lie outside the patterns in the pact's Structure."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from crystalline_web.markup.outline import Code
from crystalline_web.markup.sections import TOP
from reflection.format import paths
from reflection.projection import Seen
from reflection.queue.items import Item, Scope, last_change, on_page

_HINT = "Move the page to a path that fits, or have a curator add a pattern under Structure in PACT.md."
_BULLET = re.compile(r"^[-*+][^\S\n]+(?:[^`\n]*`([^`\n]+)`|(.+?)(?=:\s|\s[-–—(]|\s*$))", re.MULTILINE)


def patterns(pact: Seen) -> list[str]:
    """Of each top-level bullet, its first code span, or else its words up to a remark."""
    parts = (one for one in pact.sections.values() if one.id != TOP and one.heading.lower() == "structure")
    body = next((one.body for one in parts), "")
    code, found = Code(body), _BULLET.finditer(body)
    return [(one[1] or one[2]).strip().replace("\\*", "*") for one in found if one.start() not in code]


def _segments(pattern: str) -> list[str]:
    pattern = pattern.casefold().removeprefix("./").lstrip("/").removeprefix(f"{paths.FOLDER}/")
    found = []
    for segment in (pattern + "**" * pattern.endswith("/")).replace("[", "[[]").split("/"):
        found += ["**", segment] if "**" in segment and segment != "**" else [segment]
    return found


def fits(path: str, pattern: str) -> bool:
    """`*` stays within a folder and `**` crosses any number. The `.md` may be left out."""
    names, reached = path.casefold().split("/"), {0}
    for segment in _segments(pattern):
        if segment == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            ahead = (at for at in reached if at < len(names))
            reached = {at + 1 for at in ahead if _is_called(names[at], segment)}
        if not reached:
            return False
    return len(names) in reached


def _is_called(name: str, segment: str) -> bool:
    return fnmatchcase(name, segment) or fnmatchcase(name, f"{segment}.md")


def off_structure(scope: Scope) -> Iterator[Item]:
    pacts = scope.projected([page.id for page in scope.stored.values() if paths.is_pact(page.path)])
    wanted = {pact.domain.id: (pact, found) for pact in pacts if (found := patterns(pact))}
    strays = [
        page.id
        for page in scope.stored.values()
        if page.domain_id in wanted and scope.covers(page.id) and not paths.is_pact(page.path)
        if not any(fits(page.path, pattern) for pattern in wanted[page.domain_id][1])
    ]
    for seen in scope.pages(strays):
        pact, globs = wanted[seen.domain.id]
        since, details = max(last_change(seen), last_change(pact)), {"structure": globs, "hint": _HINT}
        yield on_page(seen, "off_structure", None, since, repr(globs), details.copy)
