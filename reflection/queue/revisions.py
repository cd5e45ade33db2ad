"""Keeping what a look through a whole domain found, for as long as no engram or page of it changes.

What is kept says where to look, and the projection still decides.
"""

import secrets
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from crystalline_web.engrams import sql
from reflection.queue.models import Revision

Tokens = Mapping[int, object]
type Look[Found] = Callable[[Collection[int]], Mapping[int, list[Found]]]

_TABLE = Revision._meta.db_table


def advance(domain_id: int, *, engrams: bool = False) -> None:
    column = "engrams" if engrams else "token"
    sql.rows(
        f"INSERT INTO {_TABLE} (domain_id, token, engrams) VALUES (%s, %s, %s) "
        f"ON CONFLICT (domain_id) DO UPDATE SET {column} = excluded.{column}",
        *(domain_id, secrets.token_hex(8), secrets.token_hex(8)),
    )


def advance_citing(domain_id: int, permalinks: Collection[str] | None) -> None:
    """For the domains whose pages cite these engrams of this domain, or any of them."""
    which = "" if permalinks is None else f" AND {sql.among('engram')}"
    sql.rows(
        f"UPDATE {_TABLE} SET cited = %s WHERE domain_id IN (SELECT domain_id FROM reflection_citation "
        f"WHERE source = (SELECT name FROM domains_domain WHERE id = %s){which})",
        *(secrets.token_hex(8), domain_id, *([] if permalinks is None else [sql.listed(permalinks)])),
    )


class Revisions(NamedTuple):
    """Tokens by domain id."""

    # They change with a page, a yes or a file.
    pages: Tokens
    # Also with an engram.
    own: Tokens
    # Also with an engram of another domain that a page cites, and as that domain's folder goes or comes back.
    all: Tokens
    # One for all domains. A scan widens clearances, and moves neither the epoch nor any other token.
    scan: str
    # The highest id of a section's row. What is found by these tokens says nothing of a later one.
    last_section: int
    # The pages that are for admins alone.
    untrusted: list[int]


def current() -> Revisions:
    """Most requests ask, some several times, so it is fetched as one text."""
    joined = "string_agg" if sql.is_postgres() else "group_concat"
    line = "domain_id || ':' || token || ':' || engrams || ':' || cited"
    scan = "(SELECT max(epoch) FROM reflection_scanned)"
    last = "(SELECT max(id) FROM reflection_sectionrow)"
    # SQLite uses a partial index only for a condition that is spelled as the index's is.
    untrusted = f"(SELECT {joined}(id || '', ' ') FROM reflection_page WHERE trusted = %s AND gone = %s)"
    statement = f"SELECT {joined}({line}, ' '), {scan}, {last}, {untrusted} FROM {_TABLE}"
    return _parsed(*sql.rows(statement, False, False)[0])


@lru_cache(maxsize=2)
def _parsed(text: str | None, scan: str | None, last: int | None, untrusted: str | None) -> Revisions:
    rows = {int(pk): tokens for pk, *tokens in (line.split(":") for line in (text or "").split())}

    def of(*columns: int) -> Tokens:
        return dict(zip(rows, map(itemgetter(*columns), rows.values()), strict=True))

    return Revisions(
        of(0), of(0, 1), of(0, 1, 2), scan or "", last or 0, [*map(int, (untrusted or "").split())]
    )


def steadily[Found, Answer](look: Callable[[Revisions], Found], use: Callable[[Found], Answer]) -> Answer:
    """`use(look(current()))`, done again when a page write in the meantime has changed what `look` finds.

    Readers hold no lock, so each of their queries may meet another state.
    """
    found = look(now := current())
    while True:
        answer, before = use(found), now
        if (now := current()).pages == before.pages or (again := look(now)) == found:
            return answer
        found = again


class Kept[Found]:
    """A key is a domain's id. `look` takes the keys whose tokens have changed."""

    def __init__(self) -> None:
        self._kept: dict[int, tuple[object, list[Found]]] = {}

    def by_key(self, keys: Collection[int], tokens: Tokens, look: Look[Found]) -> dict[int, list[Found]]:
        """`tokens` were read before this, so a change in between makes the next call look again."""
        known = {key: kept[1] for key in keys if (kept := self._kept.get(key)) and kept[0] == tokens.get(key)}
        if unknown := [key for key in keys if key not in known]:
            found = look(unknown)
            for key in unknown:
                known[key] = found.get(key, [])
                self._kept[key] = (tokens.get(key, ""), known[key])
        return known

    def of(self, keys: Collection[int], tokens: Tokens, look: Look[Found]) -> list[Found]:
        known = self.by_key(keys, tokens, look)
        return [one for key in keys for one in known[key]]
