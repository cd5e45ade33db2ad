"""The index on PostgreSQL: for each token and block of ids, a row with a bit for each text that has it.

A GIN index would visit the row of every match, to count it or to order it. Nor can it find how a word begins.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, reduce
from itertools import islice

from crystalline_web.engrams import sql
from crystalline_web.engrams.fulltext import tokens
from crystalline_web.engrams.fulltext.selection import (
    All,
    Beginning,
    Condition,
    Either,
    Selection,
    holding,
    limited,
)
from crystalline_web.engrams.fulltext.texts import COLUMNS, Analysed

# Part of the stored format. A wider block wastes more on rare words, a narrower one means more rows.
_WIDTH = 4096
# Without the four that say its length.
_BYTES = "substr(bit_send({}), 5)"

# The subquery hides how many tokens there are. For hundreds, the planner would rather read the whole table.
_LISTED = "token = ANY((SELECT %s::text[])::text[])"

# A set of ids: for each block, an integer with their bits.
type _Bits = dict[int, int]


def create(table: str) -> None:
    sql.rows(
        f'CREATE TABLE {table} (rowid bigint PRIMARY KEY, boost float8, tokens text[] COLLATE "C", '
        "title text, keywords text, body text, tally text)"
    )
    _create_postings(table)


def _create_postings(table: str) -> None:
    sql.rows(
        f'CREATE TABLE {table}_postings (block integer, token text COLLATE "C", bits bit({_WIDTH}), '
        "PRIMARY KEY (token, block)) WITH (fillfactor = 90)"
    )


def convert(table: str) -> None:
    """The first format had a GIN index, and the scope in the low twenty bits of a row's number."""
    sql.rows(f"DROP INDEX {table}_tokens_idx")
    sql.rows(
        f"ALTER TABLE {table} RESET (toast_tuple_target), ALTER rowid TYPE bigint USING rowid >> 20, "
        "ADD tally text DEFAULT ''"
    )
    _create_postings(table)
    for (block,) in sql.rows(f"SELECT DISTINCT rowid / {_WIDTH} FROM {table} ORDER BY 1"):
        _flip(table, range(block * _WIDTH, (block + 1) * _WIDTH), [])
    sql.rows(f"ANALYZE {table}, {table}_postings")


def replace(table: str, old: Collection[tuple[int, int]], new: Sequence[Analysed]) -> None:
    ids = [text_id for text_id, _ in old]
    _flip(table, ids, new)
    sql.rows(f"DELETE FROM {table} WHERE {sql.among('rowid')}", sql.listed(ids))
    sql.insert(table, f"rowid, tokens, {COLUMNS}", [(text.id, text.all_tokens, *text[3:]) for text in new])


def _flip(table: str, stored: Collection[int], new: Sequence[Analysed]) -> None:
    """Turns over the bits of these texts' tokens. Those that an edit keeps cancel out, unwritten."""
    sql.rows(
        f"""
        WITH texts (id, tokens) AS (
            SELECT rowid, tokens FROM {table} WHERE {sql.among("rowid")} UNION ALL
            SELECT id, string_to_array(line, ' ') FROM unnest(%s::bigint[], %s::text[]) AS new (id, line)
        ), flips (token, block, bits) AS (
            SELECT token, id / {_WIDTH}, bit_xor(1::bit({_WIDTH}) << mod(id, {_WIDTH})::integer)
            FROM texts, LATERAL (SELECT DISTINCT unnest(tokens)) AS own (token) GROUP BY 1, 2
        )
        MERGE INTO {table}_postings p USING (SELECT * FROM flips WHERE bits != 0::bit({_WIDTH})) AS f
        ON p.token = f.token AND p.block = f.block
        WHEN MATCHED AND p.bits = f.bits THEN DELETE
        WHEN MATCHED THEN UPDATE SET bits = p.bits # f.bits
        WHEN NOT MATCHED THEN INSERT (token, block, bits) VALUES (f.token, f.block, f.bits)
        """,
        sql.listed(stored),
        [text.id for text in new],
        [" ".join(text.all_tokens) for text in new],
    )


class Matching(Selection):
    def ids(self, condition: Condition, limit: int | None = None, phrases: Collection[str] = ()) -> list[int]:
        found = list(islice(_newest_first(self._matches(condition)), None if phrases else limit))
        if not phrases or not found:
            return found
        holds, held = holding(phrases)
        statement = f"SELECT rowid FROM {self._with_ids()[1]}{holds} ORDER BY 1 DESC{limited(limit)}"
        return [row[0] for row in sql.rows(statement, sql.listed(found), *held)]

    def count(self, condition: Condition, at_most: int | None = None) -> int:
        found = sum(map(int.bit_count, self._matches(condition).values()))
        return min(found, at_most or found)

    def expect(self, condition: Condition) -> None:
        if unknown := set(_tokens_in(condition)) - self._known.keys():
            self._known |= {token: {} for token in unknown}
            statement = f"SELECT token, block, {_BYTES.format('bits')} FROM {self.table}_postings"
            for token, block, bits in sql.rows(f"{statement} WHERE {_LISTED}", list(unknown)):
                self._known[token][block] = int.from_bytes(bits)

    def _with_ids(self) -> tuple[str, str]:
        return "rowid", f"{self.table} WHERE {sql.among('rowid')}"

    def _matches(self, condition: Condition) -> _Bits:
        if not condition:
            return self._seen
        self.expect(condition)
        found = self._meeting(condition)
        return found and _both(found, self._seen)

    @cached_property
    def _known(self) -> dict[str, _Bits]:
        return {}

    @cached_property
    def _seen(self) -> _Bits:
        seen = self._any(_LISTED, list(map(tokens.scope, self.scopes)))
        for hidden in self.without:
            block, place = divmod(hidden, _WIDTH)
            seen[block] = seen.get(block, 0) & ~(1 << place)
        if self.last is None:
            return seen
        edge, place = divmod(self.last, _WIDTH)
        earlier = {block: bits for block, bits in seen.items() if block < edge}
        return earlier | {edge: seen.get(edge, 0) & ((2 << place) - 1)}

    def _meeting(self, condition: Condition) -> _Bits:
        if isinstance(condition, Beginning):
            return self._any("token >= %s AND token < %s", str(condition), f"{condition}\U0010ffff")
        if isinstance(condition, str):
            return self._known[condition]
        return reduce(_both if isinstance(condition, All) else _either, map(self._meeting, condition))

    def _any(self, where: str, *parameters: object) -> _Bits:
        statement = f"SELECT block, {_BYTES.format('bit_or(bits)')} FROM {self.table}_postings WHERE {where}"
        return {
            block: int.from_bytes(bits) for block, bits in sql.rows(f"{statement} GROUP BY 1", *parameters)
        }


def _tokens_in(condition: Condition) -> Iterator[str]:
    if isinstance(condition, All | Either):
        for part in condition:
            yield from _tokens_in(part)
    elif not isinstance(condition, Beginning):
        yield condition


def _both(one: _Bits, other: _Bits) -> _Bits:
    return {block: common for block, bits in one.items() if (common := bits & other.get(block, 0))}


def _either(one: _Bits, other: _Bits) -> _Bits:
    return one | {block: bits | one.get(block, 0) for block, bits in other.items()}


def _newest_first(found: _Bits) -> Iterator[int]:
    for block, bits in sorted(found.items(), reverse=True):
        while bits:
            place = bits.bit_length() - 1
            bits ^= 1 << place
            yield block * _WIDTH + place
