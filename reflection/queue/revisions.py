"""Keeping what a look through a whole domain found, for as long as no engram or page of it changes.

What is kept says where to look, and the projection still decides.
"""

import secrets
from collections.abc import Callable, Collection, Mapping

from crystalline_web.engrams import sql
from reflection.queue.models import Revision

Tokens = Mapping[int, object]
type Look[Key, Found] = Callable[[Collection[Key]], Mapping[Key, list[Found]]]

_TABLE = Revision._meta.db_table


def advance(domain_id: int, *, engrams: bool = False) -> None:
    column = "engrams" if engrams else "token"
    sql.rows(
        f"INSERT INTO {_TABLE} (domain_id, token, engrams) VALUES (%s, %s, %s) "
        f"ON CONFLICT (domain_id) DO UPDATE SET {column} = excluded.{column}",
        *(domain_id, secrets.token_hex(8), secrets.token_hex(8)),
    )


def current() -> dict[int, tuple[str, str]]:
    """Each domain's token for its pages, and the one for its engrams."""
    return {row[0]: row[1:] for row in sql.rows(f"SELECT domain_id, token, engrams FROM {_TABLE}")}


def steadily[Found, Answer](look: Callable[[], Found], use: Callable[[Found], Answer]) -> Answer:
    """`use(look())`, done again when a write in the meantime has changed what `look` finds.

    Readers hold no lock, so each of their queries may meet another state.
    """
    tokens, found = current(), look()
    while True:
        answer, before = use(found), tokens
        if (tokens := current()) == before or (again := look()) == found:
            return answer
        found = again


class Kept[Key, Found]:
    """A key is a domain's id, mostly. `look` takes the keys whose tokens have changed."""

    def __init__(self) -> None:
        self._kept: dict[Key, tuple[object, list[Found]]] = {}

    def by_key(
        self, keys: Collection[Key], tokens: Mapping[Key, object], look: Look[Key, Found]
    ) -> dict[Key, list[Found]]:
        """`tokens` were read before this, so a change in between makes the next call look again."""
        known = {key: kept[1] for key in keys if (kept := self._kept.get(key)) and kept[0] == tokens.get(key)}
        if unknown := [key for key in keys if key not in known]:
            found = look(unknown)
            for key in unknown:
                known[key] = found.get(key, [])
                self._kept[key] = (tokens.get(key, ""), known[key])
        return known

    def of(self, keys: Collection[Key], tokens: Mapping[Key, object], look: Look[Key, Found]) -> list[Found]:
        known = self.by_key(keys, tokens, look)
        return [one for key in keys for one in known[key]]
