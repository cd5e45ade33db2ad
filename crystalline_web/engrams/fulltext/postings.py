"""The index on PostgreSQL: for each token and block of ids, a row with a bit for each text that has it.

A GIN index would visit the row of every match, to count it or to order it. Nor can it find how a word begins.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, reduce
from itertools import islice

from crystalline_web.engrams import sql
from crystalline_web.engrams.fulltext import bitmaps, scopes
from crystalline_web.engrams.fulltext.bitmaps import BYTES, LISTED, WIDTH, Bits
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


def create(table: str) -> None:
    sql.rows(
        f'CREATE TABLE {table} (rowid bigint PRIMARY KEY, boost float8, tokens text[] COLLATE "C", '
        "title text, keywords text, body text, tally text)"
    )
    _create_postings(table)
    scopes.create(table)


def _create_postings(table: str) -> None:
    sql.rows(
        f'CREATE TABLE {table}_postings (block integer, token text COLLATE "C", bits bit({WIDTH}), '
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
    for (block,) in sql.rows(f"SELECT DISTINCT rowid / {WIDTH} FROM {table} ORDER BY 1"):
        _flip(table, range(block * WIDTH, (block + 1) * WIDTH), [])
    scopes.create(table)
    sql.rows(f"ANALYZE {table}, {table}_postings")


def replace(table: str, old: Collection[tuple[int, int]], new: Sequence[Analysed]) -> None:
    ids = [text_id for text_id, _ in old]
    _flip(table, ids, new)
    removed = sql.rows(f"DELETE FROM {table} WHERE {sql.among('rowid')} RETURNING rowid", sql.listed(ids))
    came_or_went = {row[0] for row in removed} ^ {text.id for text in new}
    scopes.changed(table, {scope for text_id, scope in old if text_id in came_or_went})
    sql.insert(table, f"rowid, tokens, {COLUMNS}", [(text.id, text.all_tokens, *text[3:]) for text in new])


def _flip(table: str, stored: Collection[int], new: Sequence[Analysed]) -> None:
    """Turns over the bits of these texts' tokens. Those that an edit keeps cancel out, unwritten."""
    sql.rows(
        f"""
        WITH texts (id, tokens) AS (
            SELECT rowid, tokens FROM {table} WHERE {sql.among("rowid")} UNION ALL
            SELECT id, string_to_array(line, ' ') FROM unnest(%s::bigint[], %s::text[]) AS new (id, line)
        ), flips (token, block, bits) AS (
            SELECT token, id / {WIDTH}, bit_xor(1::bit({WIDTH}) << mod(id, {WIDTH})::integer)
            FROM texts, LATERAL (SELECT DISTINCT unnest(tokens)) AS own (token) GROUP BY 1, 2
        )
        MERGE INTO {table}_postings p USING (SELECT * FROM flips WHERE bits != 0::bit({WIDTH})) AS f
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
        found = list(islice(bitmaps.newest_first(self._matches(condition)), None if phrases else limit))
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
            statement = f"SELECT token, block, {BYTES.format('bits')} FROM {self.table}_postings"
            for token, block, bits in sql.rows(f"{statement} WHERE {LISTED}", list(unknown)):
                self._known[token][block] = int.from_bytes(bits)

    def _with_ids(self) -> tuple[str, str]:
        return "rowid", f"{self.table} WHERE {sql.among('rowid')}"

    def _matches(self, condition: Condition) -> Bits:
        if not condition:
            return self._seen
        self.expect(condition)
        found = self._meeting(condition)
        return found and bitmaps.both(found, self._seen)

    @cached_property
    def _known(self) -> dict[str, Bits]:
        return {}

    @cached_property
    def _seen(self) -> Bits:
        seen = scopes.ids(self.table, self.scopes)
        for hidden in self.without:
            block, place = divmod(hidden, WIDTH)
            seen[block] = seen.get(block, 0) & ~(1 << place)
        if self.last is None:
            return seen
        edge, place = divmod(self.last, WIDTH)
        earlier = {block: bits for block, bits in seen.items() if block < edge}
        return earlier | {edge: seen.get(edge, 0) & ((2 << place) - 1)}

    def _meeting(self, condition: Condition) -> Bits:
        if isinstance(condition, Beginning):
            return self._beginning(condition)
        if isinstance(condition, str):
            return self._known[condition]
        parts = map(self._meeting, condition)
        return reduce(bitmaps.both, parts) if isinstance(condition, All) else bitmaps.union(parts)

    def _beginning(self, start: str) -> Bits:
        rows = sql.rows(
            f"SELECT block, {BYTES.format('bit_or(bits)')} FROM {self.table}_postings "
            "WHERE token >= %s AND token < %s GROUP BY 1",
            *(str(start), f"{start}\U0010ffff"),
        )
        return {block: int.from_bytes(bits) for block, bits in rows}


def _tokens_in(condition: Condition) -> Iterator[str]:
    if isinstance(condition, All | Either):
        for part in condition:
            yield from _tokens_in(part)
    elif not isinstance(condition, Beginning):
        yield condition
