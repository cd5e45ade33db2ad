"""Fingerprints of a text, such that any two texts with twelve words in a row in common share one.

This is winnowing: among every few neighbouring places, the one whose word hashes lowest is chosen, and
the words from there on make the fingerprint. Both texts choose the same place inside a shared run.
"""

from collections.abc import Collection, Iterable
from zlib import adler32, crc32

from crystalline_web.engrams import sql
from crystalline_web.markup import words

RUN = 12
GRAM = 8
WINDOW = RUN - GRAM + 1
TABLE = "engrams_fingerprint"
# Markup can hide words, and stripping it can join them, so a text is compared in both readings.
READINGS = (words.words, words.written_words)


def places(text_words: list[str]) -> set[int]:
    hashes = list(map(crc32, map(str.encode, text_words[: max(0, len(text_words) - GRAM + 1)])))
    chosen, lowest = set(), -1
    for start in range(len(hashes) - WINDOW + 1):
        if lowest < start:
            window = hashes[start : start + WINDOW]
            lowest = start + window.index(min(window))
            chosen.add(lowest)
        elif hashes[start + WINDOW - 1] < hashes[lowest]:
            lowest = start + WINDOW - 1
            chosen.add(lowest)
    return chosen


def gram(text_words: list[str], place: int) -> str:
    return " ".join(text_words[place : place + GRAM])


def digest(words_in_a_row: str) -> int:
    """48 bits. A collision costs only a look at the words."""
    data = words_in_a_row.encode()
    return crc32(data) << 16 | adler32(data) >> 16


def of_text(text: str) -> set[int]:
    readings = [read(text) for read in READINGS]
    return set(map(digest, {gram(reading, place) for reading in readings for place in places(reading)}))


def create_table(*_migration_arguments: object) -> None:
    """No model describes it: the key is the whole row, and SQLite then needs no second copy of it."""
    columns = "hash bigint, domain integer, engram bigint, PRIMARY KEY (hash, domain, engram)"
    sql.rows(f"CREATE TABLE {TABLE} ({columns}){'' if sql.is_postgres() else ' WITHOUT ROWID'}")


def drop_table(*_migration_arguments: object) -> None:
    sql.rows(f"DROP TABLE {TABLE}")


def add(domain: int, by_engram: dict[int, set[int]]) -> None:
    rows = [(value, domain, engram) for engram, values in by_engram.items() for value in values]
    sql.insert(TABLE, "hash, domain, engram", sorted(rows))


def remove(domain: int, engram: int, values: Iterable[int]) -> None:
    condition = f"{sql.among('hash')} AND domain = %s AND engram = %s"
    sql.rows(f"DELETE FROM {TABLE} WHERE {condition}", sql.listed(values), domain, engram)


def clear(domain: int) -> None:
    sql.rows(f"DELETE FROM {TABLE} WHERE domain = %s", domain)


def holders(values: Iterable[int], domains: Collection[int]) -> list[tuple[int, int, int]]:
    """Fingerprint, domain and engram, for each of these fingerprints that stands in one of the domains."""
    condition = f"{sql.among('hash')} AND {sql.among('domain + 0')}"
    statement = f"SELECT hash, domain, engram FROM {TABLE} WHERE {condition}"
    return sql.rows(statement, sql.listed(values), sql.listed(domains))
