"""Where texts are kept for matching: FTS5 on SQLite, an array under a GIN index on PostgreSQL."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from crystalline_web.engrams import sql
from crystalline_web.engrams.fulltext import tokens

# A row's number is the text's id with its scope in the low bits, so FTS5 checks scopes without a join.
_SCOPE_BITS = 20
FEW_SCOPES = 8
_COLUMNS = "title, keywords, body, boost"


class Text(NamedTuple):
    """`scope` is a domain's id. `keywords` weigh more than the body. `labels` are for filters."""

    id: int
    scope: int
    title: str
    body: str
    keywords: str = ""
    labels: Collection[str] = ()
    boost: float = 1.0

    def analysed(self) -> Analysed:
        title, keywords, body = map(tokens.stems, (self.title, self.keywords, self.body))
        matched = [*tokens.of_text(title, keywords, body), *map(tokens.label, self.labels)]
        matched.append(tokens.scope(self.scope))
        sequences = tokens.sequence(title), tokens.sequence(keywords), tokens.sequence(body)
        return Analysed(self.id, self.scope, matched, *sequences, self.boost)


class Analysed(NamedTuple):
    """A text ready to store. Making it is the slow part, and needs no lock."""

    id: int
    scope: int
    tokens: list[str]
    title: str
    keywords: str
    body: str
    boost: float


class Stored(NamedTuple):
    number: int
    title: str
    keywords: str
    body: str
    boost: float


class All(tuple["Condition", ...]):
    """Every one of these matches."""


class Either(tuple["Condition", ...]):
    """At least one of these matches."""


class Beginning(str):
    """Any term that begins so. For SQLite alone."""


Condition = str | All | Either


class Table(NamedTuple):
    name: str

    def create(self, *_migration_arguments: object) -> None:
        """For a migration: `RunPython(table.create, table.drop)`."""
        if sql.is_postgres():
            sql.rows(
                f"CREATE TABLE {self.name} (rowid bigint PRIMARY KEY, boost float8, "
                'tokens text[] COLLATE "C", title text, keywords text, body text) '
                "WITH (toast_tuple_target = 128)"
            )
            sql.rows(f"CREATE INDEX ON {self.name} USING gin (tokens) WITH (gin_pending_list_limit = 256)")
        else:
            unindexed = ", ".join(f"{column} UNINDEXED" for column in _COLUMNS.split(", "))
            options = "tokenize = \"ascii tokenchars '_+#'\", detail = none, columnsize = 0"
            sql.rows(f"CREATE VIRTUAL TABLE {self.name} USING fts5({unindexed}, tokens, {options})")

    def drop(self, *_migration_arguments: object) -> None:
        sql.rows(f"DROP TABLE {self.name}")

    def put(self, texts: Iterable[Text | Analysed]) -> None:
        """Add or replace, in the caller's transaction."""
        ready = [text.analysed() if isinstance(text, Text) else text for text in texts]
        pack: Any = list if sql.is_postgres() else " ".join
        rows = [(_number(text.id, text.scope), pack(text.tokens), *text[3:]) for text in ready]
        self._delete([row[0] for row in rows])
        sql.insert(self.name, f"rowid, tokens, {_COLUMNS}", sorted(rows))

    def remove(self, scope: int, ids: Iterable[int]) -> None:
        self._delete([_number(one, scope) for one in ids])

    def clear(self, scope: int) -> None:
        self._delete(Selection(self, [scope]).numbers(All()))

    def _delete(self, numbers: list[int]) -> None:
        if numbers:
            sql.rows(f"DELETE FROM {self.name} WHERE {sql.among('rowid')}", sql.listed(numbers))

    def fetch(self, numbers: list[int]) -> list[Stored]:
        statement = f"SELECT rowid, {_COLUMNS} FROM {self.name} WHERE {sql.among('rowid')}"
        return list(map(Stored._make, sql.rows(statement, sql.listed(numbers))))


@dataclass(frozen=True)
class Selection:
    """The texts that one search may see."""

    table: Table
    scopes: Collection[int]
    without: Collection[int] = ()
    required: All = field(default_factory=All)
    phrases: Collection[str] = ()

    def numbers(self, condition: Condition, limit: int | None = None) -> list[int]:
        """The matches, newest first."""
        return [row[0] for row in self._newest("rowid", condition, limit)]

    def counted(self, condition: Condition, limit: int) -> tuple[int, list[int]]:
        """How many match, and the newest. PostgreSQL has to read them all for either."""
        if sql.is_postgres():
            rows = self._newest("rowid, count(*) OVER ()", condition, limit)
            return rows[0][1] if rows else 0, [row[0] for row in rows]
        numbers = self.numbers(condition, limit)
        return len(numbers) if len(numbers) < limit else self.count(condition), numbers

    def _newest(self, columns: str, condition: Condition, limit: int | None) -> list[Any]:
        source, parameters = self._source(condition)
        # `+ 0` keeps PostgreSQL from walking the primary key in the hope of an early match.
        key = "rowid + 0" if sql.is_postgres() and (condition or self.required) else "rowid"
        return sql.rows(
            f"SELECT {columns} {source} ORDER BY {key} DESC{f' LIMIT {limit:d}' if limit else ''}",
            *parameters,
        )

    def count(self, condition: Condition, at_most: int | None = None) -> int:
        source, parameters = self._source(condition)
        if not at_most:
            return int(sql.rows(f"SELECT count(*) {source}", *parameters)[0][0])
        # If PostgreSQL saw the limit, it would read the table in the same hope.
        matches = f"WITH matches AS {'MATERIALIZED' * sql.is_postgres()} (SELECT rowid {source})"
        few = f"SELECT count(*) FROM (SELECT 1 FROM matches LIMIT {at_most:d}) AS few"
        return int(sql.rows(f"{matches} {few}", *parameters)[0][0])

    def _source(self, condition: Condition) -> tuple[str, list[Any]]:
        whole = All([condition, *self.required] if condition else self.required)
        # FTS5 needs some token to match. Without another, PostgreSQL is quicker by the numbers.
        by_token = len(self.scopes) <= FEW_SCOPES if whole else not sql.is_postgres()
        if by_token:
            whole = All([*whole, Either(map(tokens.scope, self.scopes))])
        parameters: list[Any] = []
        if sql.is_postgres():
            clauses = [_array_match(whole, parameters)] if whole else []
        else:
            clauses, parameters = [f"{self.table.name} MATCH %s"], [_fts_match(whole)]
        if not by_token:
            clauses.append(sql.among(f"(rowid & {(1 << _SCOPE_BITS) - 1})"))
            parameters.append(sql.listed(self.scopes))
        if self.without:
            clauses.append("NOT " + sql.among(f"(rowid >> {_SCOPE_BITS})"))
            parameters.append(sql.listed(self.without))
        for phrase in self.phrases:
            clauses.append(f"({' OR '.join(map(sql.contains, ('title', 'keywords', 'body')))})")
            parameters += [phrase] * 3
        return f"FROM {self.table.name} WHERE {' AND '.join(clauses)}", parameters


def id_of(number: int) -> int:
    return number >> _SCOPE_BITS


def _number(text_id: int, scope: int) -> int:
    if scope >> _SCOPE_BITS:
        raise OverflowError(f"the search index has no room for scope {scope}")
    return text_id << _SCOPE_BITS | scope


def _fts_match(condition: Condition) -> str:
    if isinstance(condition, str):
        return f'"{condition}"' + "*" * isinstance(condition, Beginning)
    return "(" + (" AND " if isinstance(condition, All) else " OR ").join(map(_fts_match, condition)) + ")"


def _array_match(condition: Condition, parameters: list[Any]) -> str:
    condition = All([condition]) if isinstance(condition, str) else condition
    if all(isinstance(part, str) for part in condition):
        parameters.append(list(condition))
        # The subquery hides how common the words are. For a common one the planner would unpack every row.
        return f"tokens {'@>' if isinstance(condition, All) else '&&'} (SELECT %s::text[])"
    parts = [_array_match(part, parameters) for part in condition]
    return "(" + (" AND " if isinstance(condition, All) else " OR ").join(parts) + ")"
