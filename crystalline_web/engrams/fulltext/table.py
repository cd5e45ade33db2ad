"""Where texts are kept for matching."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from crystalline_web.engrams import sql
from crystalline_web.engrams.fulltext import fts5, postings
from crystalline_web.engrams.fulltext.selection import All, Selection
from crystalline_web.engrams.fulltext.texts import Analysed, Text


class Table(NamedTuple):
    """Changes are made in the caller's transaction, under the write lock."""

    name: str

    def create(self, *_migration_arguments: object) -> None:
        """For a migration: `RunPython(table.create, table.drop)`."""
        (postings.create if sql.is_postgres() else fts5.create)(self.name)

    def drop(self, *_migration_arguments: object) -> None:
        sql.rows(f"DROP TABLE {self.name}")
        sql.rows(f"DROP TABLE IF EXISTS {self.name}_postings")

    def convert(self, *_migration_arguments: object) -> None:
        """For a migration, of a table that was made with a GIN index."""
        if sql.is_postgres():
            postings.convert(self.name)

    def select(self, scopes: Collection[int], without: Collection[int] = ()) -> Selection:
        return (postings.Matching if sql.is_postgres() else fts5.Matching)(self.name, scopes, without)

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
