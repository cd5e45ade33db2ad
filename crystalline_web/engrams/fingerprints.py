"""Fingerprints of a text, such that any two texts with twelve words in a row in common share one.

This is winnowing: among every few neighbouring places, the one whose word hashes lowest is chosen, and
the words from there on make the fingerprint. Both texts choose the same place inside a shared run.
"""

import random
from collections.abc import Collection
from itertools import count
from typing import Any
from zlib import adler32, crc32

from crystalline_web.engrams import sql
from crystalline_web.markup import words

RUN = 12
GRAM = 8
WINDOW = RUN - GRAM + 1
TABLE = "engrams_fingerprint"
# Markup can hide words, and stripping it can join them, so a text is compared in both readings.
READINGS = (words.words, words.written_words)

# SQLite writes each page that a transaction touched, and in a large table nearly every hash has a page of
# its own. So a batch first waits at the table's end, with this bit set, and each batch files one slice of
# what waits. A hash is looked for in both places.
_WAITING = 1 << 48
_SLICES = 32
_LARGE_FROM_ID, _BATCH_FROM_ROWS = 5000, 2000
_turns = count(random.randrange(_SLICES))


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
    large = sum(map(len, by_engram.values())) >= _BATCH_FROM_ROWS and max(by_engram) >= _LARGE_FROM_ID
    bit = _WAITING if large and not sql.is_postgres() else 0
    rows = [(value | bit, domain, engram) for engram, values in by_engram.items() for value in values]
    sql.insert(TABLE, "hash, domain, engram", sorted(rows))
    if bit:
        first = bit + (width := bit // _SLICES) * (next(_turns) % _SLICES)
        sql.rows(
            f"UPDATE {TABLE} SET hash = hash - %s WHERE hash >= %s AND hash < %s", bit, first, first + width
        )


def _in_both_places(values: Collection[int]) -> Any:
    if (sql.rows(f"SELECT max(hash) FROM {TABLE}")[0][0] or 0) < _WAITING:
        return sql.listed(values)
    return sql.listed([*values, *(value | _WAITING for value in values)])


def remove(domain: int, engram: int, values: Collection[int]) -> None:
    condition = f"{sql.among('hash')} AND domain = %s AND engram = %s"
    sql.rows(f"DELETE FROM {TABLE} WHERE {condition}", _in_both_places(values), domain, engram)


def clear(domain: int) -> None:
    sql.rows(f"DELETE FROM {TABLE} WHERE domain = %s", domain)


def holders(values: Collection[int], domains: Collection[int]) -> list[tuple[int, int, int]]:
    """Fingerprint, domain and engram, for each of these fingerprints that stands in one of the domains."""
    condition = f"{sql.among('hash')} AND {sql.among('domain + 0')}"
    statement = f"SELECT hash & {_WAITING - 1}, domain, engram FROM {TABLE} WHERE {condition}"
    return sql.rows(statement, _in_both_places(values), sql.listed(domains))
