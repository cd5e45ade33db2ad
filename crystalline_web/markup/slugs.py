"""Slugs: the form that titles and paths take in permalinks and file names."""

import re
import unicodedata

_OUTSIDE_ASCII = re.compile(r"[^a-z0-9/-]+")
_SYMBOLS_KEPT = 12


def ascii_slug(text: str) -> str:
    """Only `a-z`, digits, `-` and `/`. Links written in this form resolve too."""
    segments = _OUTSIDE_ASCII.sub("-", text.lower().removesuffix(".md")).split("/")
    return "/".join(filter(None, (segment.strip("-") for segment in segments)))


def slug(text: str) -> str:
    """As `ascii_slug`, with the letters and digits of every script. Symbols alone give their code points."""
    if text.isascii():
        return ascii_slug(text)
    segments = unicodedata.normalize("NFC", text.lower()).removesuffix(".md").split("/")
    return "/".join(filter(None, map(_segment, segments)))


def _segment(text: str) -> str:
    kept = "".join(character if _is_kept(character) else " " for character in text)
    if any(character.isalnum() for character in kept):
        return re.sub(" +", "-", kept).strip("-")
    symbols = [c for c in text if not c.isascii() and unicodedata.category(c)[0] == "S"]
    return "-".join(f"u{ord(symbol):x}" for symbol in symbols[:_SYMBOLS_KEPT])


def _is_kept(character: str) -> bool:
    is_selector = "\ufe00" <= character <= "\ufe0f"
    return character == "-" or (unicodedata.category(character)[0] in "LMN" and not is_selector)
