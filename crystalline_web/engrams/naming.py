"""What an engram can be called, and what a link can mean. No Django."""

import posixpath
from enum import IntEnum

from crystalline_web.engrams.parse import Parsed, normal
from crystalline_web.markup.links import parse_address, split_domain
from crystalline_web.markup.slugs import ascii_slug


class Rank(IntEnum):
    """When a name fits several engrams, the lowest wins."""

    PERMALINK = 0
    TITLE = 1
    PATH = 2
    ASCII_SLUG = 3
    # What it was called before a move or a new title, for links that were not rewritten.
    FORMER = 4


def names(parsed: Parsed) -> set[tuple[str, int]]:
    found = {
        (normal(parsed.permalink), Rank.PERMALINK.value),
        (normal(parsed.title), Rank.TITLE.value),
        (normal(parsed.path), Rank.PATH.value),
    }
    folder, name = posixpath.split(parsed.path)
    for stem in [name] if parsed.title.isascii() else [name, parsed.title]:
        if ascii_slug(stem) and (alias := ascii_slug(f"{folder}/{stem}")) != parsed.permalink:
            found.add((normal(alias), Rank.ASCII_SLUG.value))
    return found


def link_keys(text: str) -> list[tuple[str, str]]:
    """The domain (empty for its own) and key of all that a link or identifier could mean, the best first.

    A title may hold a colon or a `#`, so the whole text comes before its parts.
    """
    domain, target = split_domain(text)
    readings = [] if parse_address(text) else [("", text)]
    readings += [(normal(domain), target)] if domain else []
    readings += [(name, whole.partition("#")[0]) for name, whole in readings if "#" in whole[1:-1]]
    keys = ((name, normal(whole)) for name, whole in readings)
    return list(dict.fromkeys(keys))
