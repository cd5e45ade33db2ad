"""Where texts are kept for matching."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from django.db import connection

from crystalline_web.engrams import sql
from crystalline_web.engrams.fulltext import fts5, postings
from crystalline_web.engrams.fulltext.selection import All, Selection
from crystalline_web.engrams.fulltext.texts import OPENING, Analysed, Text, tally


class Table(NamedTuple):
    """Changes are made in the caller's transaction, under the write lock."""

    name: str

    def create(self, *_migration_arguments: object) -> None:
        """For a migration: `RunPython(table.create, table.drop)`."""
        (postings.create if sql.is_postgres() else fts5.create)(self.name)

    def drop(self, *_migration_arguments: object) -> None:
        sql.rows(f"DROP TABLE {self.name}")
        for part in ("postings", "scopes"):
            sql.rows(f"DROP TABLE IF EXISTS {self.name}_{part}")

    def convert(self, *_migration_arguments: object) -> None:
        """For a migration, of a table in the first format."""
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT * FROM {self.name} LIMIT 0")
            if "tally" in [column[0] for column in cursor.description]:
                return
        (postings.convert if sql.is_postgres() else fts5.convert)(self.name)
        for (row,) in sql.rows(f"SELECT rowid FROM {self.name} WHERE length(body) > %s", OPENING):
            (body,) = sql.rows(f"SELECT body FROM {self.name} WHERE rowid = %s", row)[0]
            sql.rows(f"UPDATE {self.name} SET tally = %s WHERE rowid = %s", tally(body), row)

    def select(
        self, scopes: Collection[int], without: Collection[int] = (), last: int | None = None
    ) -> Selection:
        return (postings.Matching if sql.is_postgres() else fts5.Matching)(self.name, scopes, without, last)

    def put(self, texts: Iterable[Text | Analysed]) -> None:
        """Add or replace."""
        ready = [text.analysed() if isinstance(text, Text) else text for text in texts]
        self._exchange([(text.id, text.scope) for text in ready], ready)

    def remove(self, scope: int, ids: Iterable[int]) -> None:
        self._exchange([(one, scope) for one in ids], [])

    def clear(self, scope: int) -> None:
        self.remove(scope, self.select([scope]).ids(All()))

    def _exchange(self, old: list[tuple[int, int]], new: list[Analysed]) -> None:
        if old:
            (postings.replace if sql.is_postgres() else fts5.replace)(self.name, old, new)
