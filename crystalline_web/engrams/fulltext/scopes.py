"""Which ids each scope has, on PostgreSQL.

Every search needs this for all of its scopes, and domains that grow in turn have ids in every block. So a
process keeps the bits, and a row says for each scope whether they still hold.
"""

import secrets
from collections.abc import Collection

from crystalline_web.engrams import sql
from crystalline_web.engrams.fulltext import bitmaps, tokens
from crystalline_web.engrams.fulltext.bitmaps import BYTES, LISTED, Bits

# By table and scope, with their version. It is random, so no restored database repeats it for other ids.
_kept: dict[tuple[str, str], tuple[str, Bits]] = {}


def create(table: str, *_migration_arguments: object) -> None:
    """Also for a migration, of an index that may not have this yet."""
    if not sql.is_postgres():
        return
    sql.rows(f'CREATE TABLE IF NOT EXISTS {table}_scopes (token text COLLATE "C" PRIMARY KEY, version text)')
    sql.rows(
        f"INSERT INTO {table}_scopes SELECT DISTINCT token, %s FROM {table}_postings WHERE token ^@ %s "
        "ON CONFLICT DO NOTHING",
        *(secrets.token_hex(8), tokens.SCOPE),
    )


def changed(table: str, scopes: Collection[int]) -> None:
    """A text has come to these scopes, or has left them."""
    if scopes:
        sql.rows(
            f"INSERT INTO {table}_scopes SELECT unnest(%s::text[]), %s "
            "ON CONFLICT (token) DO UPDATE SET version = excluded.version",
            *(list(map(tokens.scope, scopes)), secrets.token_hex(8)),
        )


def ids(table: str, scopes: Collection[int]) -> Bits:
    versions = dict(sql.rows(f"SELECT token, version FROM {table}_scopes"))
    known = {
        token: _kept.get((table, token), ("", {})) for token in map(tokens.scope, scopes) if token in versions
    }
    if outdated := [token for token, (version, _) in known.items() if version != versions[token]]:
        fresh: dict[str, tuple[str, Bits]] = {}
        for token, version, block, bits in sql.rows(
            f"SELECT token, version, block, {BYTES.format('bits')} FROM {table}_scopes "
            f"LEFT JOIN {table}_postings USING (token) WHERE {LISTED}",
            outdated,
        ):
            fresh.setdefault(token, (version, {}))[1][block or 0] = int.from_bytes(bits or b"")
        _kept.update({(table, token): found for token, found in fresh.items()})
        known = {token: one for token, one in known.items() if one[0] == versions[token]} | fresh
    return bitmaps.union(bits for _, bits in known.values())
