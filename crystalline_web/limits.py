"""The stated limits. Past one, a request is refused with `too_large` and a file is reported."""

from crystalline_web.errors import TooLarge

KIB = 1024
MIB = 1024 * KIB

DOCUMENT_BYTES = 2 * MIB
ATTACHMENT_BYTES = 10 * MIB
COMMENT_BYTES = 64 * KIB
SECTIONS = 1000
SOURCES = 200
NESTING = 32
QUERY_CHARACTERS = 1000


def check(what: str, amount: int, limit: int, unit: str = "bytes") -> None:
    if amount > limit:
        raise TooLarge(f"{what} has {amount:,} {unit}, and the limit is {limit:,}; shorten or split it")
