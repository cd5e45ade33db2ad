"""What a search can ask of an index."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Any

from crystalline_web.engrams import sql
from crystalline_web.engrams.fulltext.texts import OPENING, Stored


class All(tuple["Condition", ...]):
    """Every one of these matches."""


class Either(tuple["Condition", ...]):
    """At least one of these matches."""


class Beginning(str):
    """Any term that begins so."""


Condition = str | All | Either


class Selection(ABC):
    """The texts that one search may see: those of its scopes, but for the ids in `without` or above `last`.

    It may remember what it has read, so it serves one request.
    """

    def __init__(
        self, table: str, scopes: Collection[int], without: Collection[int], last: int | None
    ) -> None:
        self.table, self.scopes, self.without, self.last = table, scopes, without, last

    @abstractmethod
    def ids(self, condition: Condition, limit: int | None = None, phrases: Collection[str] = ()) -> list[int]:
        """The matches that also hold each phrase, newest first."""

    @abstractmethod
    def count(self, condition: Condition, at_most: int | None = None) -> int: ...

    def expect(self, condition: Condition) -> None:  # noqa: B027
        """Its parts will be asked for, so an index may fetch what they need in one go."""

    @abstractmethod
    def _with_ids(self) -> tuple[str, str]:
        """In SQL, a row's id, and the rows of the ids in one parameter, up to within a WHERE."""

    def fetch(self, ids: list[int]) -> list[Stored]:
        """The ids come from this selection."""
        key, source = self._with_ids()
        # A database counts characters so slowly that cutting pays only for a much longer text.
        size = "octet_length(body)" if sql.is_postgres() else "length(CAST(body AS blob))"
        opening = f"CASE WHEN {size} <= {4 * OPENING} THEN body ELSE substr(body, 1, {OPENING}) END"
        statement = f"SELECT {key}, title, keywords, {opening}, boost, tally FROM {source}"
        rows = sql.rows(statement, sql.listed(ids))
        return [
            Stored(pk, title, keywords, body[:OPENING], *rest) for pk, title, keywords, body, *rest in rows
        ]

    def sequences(self, ids: list[int], phrase: str, limit: int) -> list[str]:
        """The terms of the newest of these texts that hold the phrase."""
        (key, source), (holds, held) = self._with_ids(), holding([phrase])
        statement = (
            f"SELECT title || keywords || body FROM {source}{holds} ORDER BY {key} DESC{limited(limit)}"
        )
        return [row[0] for row in sql.rows(statement, sql.listed(ids), *held)] if ids else []

    def in_first_scopes(self, how_many: int) -> Selection:
        return type(self)(self.table, list(self.scopes)[:how_many], self.without, self.last)


def holding(phrases: Collection[str]) -> tuple[str, list[Any]]:
    """What to add to a WHERE, and its parameters."""
    anywhere = " OR ".join(map(sql.contains, ("title", "keywords", "body")))
    return f" AND ({anywhere})" * len(phrases), [phrase for phrase in phrases for _ in range(3)]


def limited(limit: int | None) -> str:
    return f" LIMIT {limit:d}" if limit else ""
