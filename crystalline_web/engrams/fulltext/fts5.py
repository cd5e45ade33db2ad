"""The index on SQLite."""

from collections.abc import Collection, Sequence
from typing import Any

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

# A row's number is the text's id with its scope in the low bits, so FTS5 checks scopes without a join.
_BITS = 20
_LOW = (1 << _BITS) - 1
_FEW_SCOPES = 8


def create(table: str) -> None:
    unindexed = ", ".join(f"{column} UNINDEXED" for column in COLUMNS.split(", "))
    options = "tokenize = \"ascii tokenchars '_+#'\", detail = none, columnsize = 0"
    sql.rows(f"CREATE VIRTUAL TABLE {table} USING fts5({unindexed}, tokens, {options})")


def convert(table: str) -> None:
    """The first format had no tally, and FTS5 cannot add a column."""
    columns = "rowid, tokens, title, keywords, body, boost"
    sql.rows(f"ALTER TABLE {table} RENAME TO {table}_before")
    create(table)
    sql.rows(f"INSERT INTO {table} ({columns}, tally) SELECT {columns}, '' FROM {table}_before ORDER BY 1")
    sql.rows(f"DROP TABLE {table}_before")


def replace(table: str, old: Collection[tuple[int, int]], new: Sequence[Analysed]) -> None:
    numbers = sql.listed(_number(*one) for one in old)
    sql.rows(f"DELETE FROM {table} WHERE {sql.among('rowid')}", numbers)
    rows = [(_number(text.id, text.scope), " ".join(text.all_tokens), *text[3:]) for text in new]
    sql.insert(table, f"rowid, tokens, {COLUMNS}", sorted(rows))


def _number(text_id: int, scope: int) -> int:
    if scope >> _BITS:
        raise OverflowError(f"the search index has no room for scope {scope}")
    return text_id << _BITS | scope


class Matching(Selection):
    def ids(self, condition: Condition, limit: int | None = None, phrases: Collection[str] = ()) -> list[int]:
        (source, parameters), (holds, held) = self._source(condition), holding(phrases)
        statement = f"SELECT rowid >> {_BITS} {source}{holds} ORDER BY rowid DESC{limited(limit)}"
        return [row[0] for row in sql.rows(statement, *parameters, *held)]

    def count(self, condition: Condition, at_most: int | None = None) -> int:
        source, parameters = self._source(condition)
        return int(sql.rows(f"SELECT count(*) FROM (SELECT 1 {source}{limited(at_most)})", *parameters)[0][0])

    def _with_ids(self) -> tuple[str, str]:
        numbered = f"t.rowid BETWEEN value << {_BITS} AND (value << {_BITS}) + {_LOW}"
        return "value", f"json_each(%s) CROSS JOIN {self.table} t WHERE {numbered}"

    def _source(self, condition: Condition) -> tuple[str, list[Any]]:
        # FTS5 needs some token to match.
        if by_token := len(self.scopes) <= _FEW_SCOPES or not condition:
            scoped = Either(map(tokens.scope, self.scopes))
            condition = All([condition, scoped]) if condition else scoped
        clauses = [f"{self.table} MATCH %s"]
        parameters: list[Any] = [_spelled(condition)]
        if not by_token:
            clauses.append(sql.among(f"(rowid & {_LOW})"))
            parameters.append(sql.listed(self.scopes))
        if self.without:
            clauses.append("NOT " + sql.among(f"(rowid >> {_BITS})"))
            parameters.append(sql.listed(self.without))
        if self.last is not None:
            clauses.append("rowid <= %s")
            parameters.append(self.last << _BITS | _LOW)
        return f"FROM {self.table} WHERE {' AND '.join(clauses)}", parameters


def _spelled(condition: Condition) -> str:
    if isinstance(condition, str):
        return f'"{condition}"' + "*" * isinstance(condition, Beginning)
    return "(" + (" AND " if isinstance(condition, All) else " OR ").join(map(_spelled, condition)) + ")"
