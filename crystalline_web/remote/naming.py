"""Changing the names of domains in arguments and answers, where the two sides call one differently."""

from collections.abc import Mapping
from typing import Any

from crystalline_web.markup import links

_NAMES = ("domain", "domains", "scope", "destination_domain", "source_domain")
_REFERENCES = ("identifier", "anchor", "sources", "url", "uri", "address", "id", "from", "to")
# Users' own keys and values.
_UNTOUCHED = ("frontmatter", "metadata", "metadata_filters")


def renamed(value: Any, names: Mapping[str, str], key: str = "") -> Any:
    """Text is never changed, so an engram reads the same from either side."""
    if not names or key in _UNTOUCHED:
        return value
    if isinstance(value, list):
        return [renamed(one, names, key) for one in value]
    if isinstance(value, dict):
        return {inner: renamed(one, names, _meaning(key, inner, one)) for inner, one in value.items()}
    if isinstance(value, str) and key in _NAMES:
        return names.get(value, value)
    if isinstance(value, str) and key in _REFERENCES:
        domain, rest = links.split_domain(value)
        return links.address(names[domain], rest) if domain in names else value
    return value


def _meaning(outer: str, key: str, value: Any) -> str:
    # `sources` maps a section to its references, and a row of `domains` has a name.
    if outer == "sources" and isinstance(value, list):
        return outer
    return "domain" if (outer, key) == ("domains", "name") else key


def referred_to(value: Any) -> set[str]:
    """The domains that an identifier, or a mapping of sections to identifiers, names."""
    if isinstance(value, str):
        return {links.split_domain(value)[0]} - {""}
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return set().union(*map(referred_to, parts))
