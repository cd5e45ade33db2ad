"""Keeping what a look through a whole domain found, for as long as no engram or page of it changes.

What is kept is the same for every reader. It says where to look, and the projection still decides.
"""

import secrets
from collections.abc import Callable, Collection, Mapping
from typing import Generic, TypeVar

from crystalline_web.engrams import sql
from reflection.queue.models import Revision

Found = TypeVar("Found")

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
    """`look` takes domain ids, and gives what it finds by domain id."""

    def __init__(self, look: Callable[[Collection[int]], Mapping[int, list[Found]]]) -> None:
        self._look = look
        self._kept: dict[int, tuple[str, list[Found]]] = {}

    def of(self, ids: Collection[int], tokens: Mapping[int, str]) -> list[Found]:
        """`tokens` were read before this, so a change in between makes the next call look again."""
        known = {pk: kept[1] for pk in ids if (kept := self._kept.get(pk)) and kept[0] == tokens.get(pk)}
        if unknown := [pk for pk in ids if pk not in known]:
            found = self._look(unknown)
            for pk in unknown:
                known[pk] = found.get(pk, [])
                self._kept[pk] = (tokens.get(pk, ""), known[pk])
        return [one for pk in ids for one in known[pk]]
