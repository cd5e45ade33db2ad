"""Keeping what a look through a whole domain found, for as long as no engram or page of it changes.

What is kept says where to look, and the projection still decides.
"""

import secrets
from collections.abc import Callable, Collection, Mapping
from typing import Generic, TypeVar

from crystalline_web.engrams import sql
from reflection.queue.models import Revision

Found = TypeVar("Found")
Tokens = Mapping[int, object]
Look = Callable[[Collection[int]], Mapping[int, list[Found]]]

_TABLE = Revision._meta.db_table


def advance(domain_id: int) -> None:
    sql.rows(
        f"INSERT INTO {_TABLE} (domain_id, token) VALUES (%s, %s) "
        "ON CONFLICT (domain_id) DO UPDATE SET token = excluded.token",
        *(domain_id, secrets.token_hex(8)),
    )


def current() -> dict[int, str]:
    return dict(sql.rows(f"SELECT domain_id, token FROM {_TABLE}"))


class Kept(Generic[Found]):
    """`look` takes the ids of the domains whose tokens have changed, and gives what it finds by id."""

    def __init__(self) -> None:
        self._kept: dict[int, tuple[object, list[Found]]] = {}

    def by_domain(self, ids: Collection[int], tokens: Tokens, look: Look[Found]) -> dict[int, list[Found]]:
        """`tokens` were read before this, so a change in between makes the next call look again."""
        known = {pk: kept[1] for pk in ids if (kept := self._kept.get(pk)) and kept[0] == tokens.get(pk)}
        if unknown := [pk for pk in ids if pk not in known]:
            found = look(unknown)
            for pk in unknown:
                known[pk] = found.get(pk, [])
                self._kept[pk] = (tokens.get(pk, ""), known[pk])
        return known

    def of(self, ids: Collection[int], tokens: Tokens, look: Look[Found]) -> list[Found]:
        known = self.by_domain(ids, tokens, look)
        return [one for pk in ids for one in known[pk]]
