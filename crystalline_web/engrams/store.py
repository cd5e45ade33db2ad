"""Writing the index's rows. The caller holds the write lock."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from crystalline_web.engrams import entries, fingerprints, naming, signals, sql
from crystalline_web.engrams.entries import Broken, Entry, Outcome, Unchanged
from crystalline_web.engrams.fulltext import fragments
from crystalline_web.engrams.models import SEARCH, TITLES, Engram, Name, Problem
from crystalline_web.engrams.parse import default_permalink, normal

_COLUMNS = (
    "permalink, title, type, status, retired, checksum, stamp, "
    "recorded_on, changed_at, details, body_start, text"
)


class _Row(NamedTuple):
    id: int
    path: str
    title: str
    checksum: str
    permalink: str


def apply(domain_id: int, outcomes: Sequence[Outcome]) -> None:
    """Make the index say of these files what was just read."""
    for outcome in outcomes:
        if isinstance(outcome, Unchanged):
            statement = "UPDATE engrams_engram SET stamp = %s WHERE domain_id = %s AND path = %s"
            sql.rows(statement, outcome.stamp, domain_id, outcome.path)
    paths = [outcome.path for outcome in outcomes if not isinstance(outcome, Unchanged)]
    if not paths:
        return
    winners, contested = _settle(domain_id, [one for one in outcomes if isinstance(one, Entry)], paths)
    paths += [problem.path for problem in contested]
    where = f"WHERE domain_id = %s AND {sql.among('path')}"
    found = sql.rows(
        f"SELECT id, path, title, checksum, permalink FROM engrams_engram {where}",
        domain_id,
        sql.listed(paths),
    )
    rows = {row.path: row for row in map(_Row._make, found)}
    kept = {entry.path for entry in winners}
    _remove(domain_id, [row.id for row in rows.values() if row.path not in kept])
    _put(domain_id, winners, rows)
    permalinks = {row.permalink for row in rows.values()} | {entry.parsed.permalink for entry in winners}
    signals.index_changed.send(Engram, domain_id=domain_id, permalinks=permalinks)
    sql.rows(f"DELETE FROM engrams_problem {where}", domain_id, sql.listed(paths))
    problems = [(domain_id, Problem.Kind.CONTESTED.value, *problem) for problem in contested]
    problems += [(domain_id, Problem.Kind.BROKEN.value, *one) for one in outcomes if isinstance(one, Broken)]
    sql.insert("engrams_problem", "domain_id, kind, path, stamp, line, cause", problems)


def clear(domain_id: int) -> None:
    """Forget all that a domain's files said."""
    rows = "SELECT id FROM engrams_engram WHERE domain_id = %s"
    if sql.rows(f"{rows} LIMIT 1", domain_id):
        for table in ("name", "link", "term"):
            sql.rows(f"DELETE FROM engrams_{table} WHERE engram_id IN ({rows})", domain_id)
        sql.rows("DELETE FROM engrams_engram WHERE domain_id = %s", domain_id)
        SEARCH.clear(domain_id)
        TITLES.clear(domain_id)
        fingerprints.clear(domain_id)
        signals.index_changed.send(Engram, domain_id=domain_id, permalinks=None)
    Problem.objects.filter(domain=domain_id).delete()


def _settle(
    domain_id: int, arriving: list[Entry], changing: Collection[str]
) -> tuple[list[Entry], list[Broken]]:
    """One file per permalink: the one whose path gives it, else the shortest path, whichever came first."""
    claims: dict[str, list[tuple[str, str, int]]] = {}
    for entry in arriving:
        line = entry.parsed.document.line_of("permalink")
        claims.setdefault(normal(entry.parsed.permalink), []).append((entry.path, entry.stamp, line))
    holders = sql.rows(
        "SELECT n.key, e.path, e.stamp FROM engrams_name n JOIN engrams_engram e ON e.id = n.engram_id "
        f"WHERE {sql.among('n.key')} AND n.domain_id = %s AND n.rank = 0",
        sql.listed(claims),
        domain_id,
    )
    for key, path, stamp in holders:
        if path not in changing:
            claims[key].append((path, stamp, 1))
    losers = []
    for key, rivals in claims.items():
        rivals.sort(key=lambda rival: (normal(default_permalink(rival[0])) != key, len(rival[0]), rival[0]))
        cause = f"its permalink {key!r} belongs to {rivals[0][0]}; give this file a `permalink` of its own"
        losers += [Broken(*rival, cause) for rival in rivals[1:]]
    lost = {loser.path for loser in losers}
    return [entry for entry in arriving if entry.path not in lost], losers


def _remove(domain_id: int, ids: list[int]) -> None:
    if not ids:
        return
    for engram in ids:
        fingerprints.remove(domain_id, engram, _stored_fingerprints(engram))
    SEARCH.remove(domain_id, ids)
    TITLES.remove(domain_id, ids)
    for table in ("name", "link", "term"):
        sql.rows(f"DELETE FROM engrams_{table} WHERE {sql.among('engram_id')}", sql.listed(ids))
    sql.rows(f"DELETE FROM engrams_engram WHERE {sql.among('id')}", sql.listed(ids))


def _stored_fingerprints(engram: int) -> set[int]:
    return fingerprints.of_text(sql.rows("SELECT text FROM engrams_engram WHERE id = %s", engram)[0][0])


def _put(domain_id: int, arriving: list[Entry], rows: dict[str, _Row]) -> None:
    by_id, prints, titles = {}, {}, []
    for entry in arriving:
        if row := rows.get(entry.path):
            engram, before = row.id, _stored_fingerprints(row.id)
            fingerprints.remove(domain_id, engram, before - entry.fingerprints)
            _update(domain_id, row, entry)
        else:
            engram, before = _insert(domain_id, entry), set()
        by_id[engram], prints[engram] = entry, entry.fingerprints - before
        if not row or row.title != entry.parsed.title:
            titles.append((engram, domain_id, normal(entry.parsed.title)))
    fingerprints.add(domain_id, prints)
    SEARCH.put(entry.search._replace(id=engram) for engram, entry in by_id.items())
    fragments.put(TITLES, titles)
    names, links, terms = [], [], []
    for engram, entry in by_id.items():
        names += [(engram, domain_id, *name) for name in naming.names(entry.parsed)]
        terms += [(engram, domain_id, *term, uses) for term, uses in entry.terms.items()]
        for text, relation in {reference[:2] for reference in entry.parsed.references}:
            links += [(engram, domain_id, *key, text, relation) for key in naming.link_keys(text)]
    sql.insert("engrams_name", "engram_id, domain_id, key, rank", names)
    sql.insert("engrams_link", "engram_id, domain_id, target_domain, key, text, relation", links)
    sql.insert("engrams_term", "engram_id, domain_id, kind, name, uses", terms)


def _values(entry: Entry, *, is_new: bool) -> list[object]:
    parsed = entry.parsed
    facts = [parsed.permalink, parsed.title, parsed.type, parsed.status, parsed.retired]
    text = parsed.document.text
    times = entry.recorded.isoformat(), entries.changed_at(entry, is_new=is_new)
    return [
        *facts,
        entry.checksum,
        entry.stamp,
        *times,
        entry.details,
        len(text) - len(parsed.document.body),
        text,
    ]


def _insert(domain_id: int, entry: Entry) -> int:
    values = [domain_id, entry.path, *_values(entry, is_new=True)]
    marks = ", ".join(["%s"] * len(values))
    statement = f"INSERT INTO engrams_engram (domain_id, path, {_COLUMNS}) VALUES ({marks}) RETURNING id"
    return int(sql.rows(statement, *values)[0][0])


def _update(domain_id: int, row: _Row, entry: Entry) -> None:
    values = dict(zip(_COLUMNS.split(", "), _values(entry, is_new=False), strict=True))
    if row.checksum == entry.checksum:
        del values["changed_at"]
    assignments = ", ".join(f"{column} = %s" for column in values)
    sql.rows(f"UPDATE engrams_engram SET {assignments} WHERE id = %s", *values.values(), row.id)
    sql.rows("DELETE FROM engrams_name WHERE engram_id = %s AND rank < %s", row.id, naming.Rank.FORMER.value)
    for table in ("link", "term"):
        sql.rows(f"DELETE FROM engrams_{table} WHERE engram_id = %s", row.id)
    if normal(row.title) != normal(entry.parsed.title):
        remember_names(row.id, [(domain_id, normal(row.title))])


def remember_names(engram: int, names: Collection[tuple[int, str]]) -> None:
    """Let links by these former names, each a domain and a key, still reach the engram."""
    for domain_id, key in names:
        Name.objects.get_or_create(engram_id=engram, domain_id=domain_id, key=key, rank=naming.Rank.FORMER)


def all_names(engram: int) -> set[tuple[int, str]]:
    return set(sql.rows("SELECT domain_id, key FROM engrams_name WHERE engram_id = %s", engram))


def id_at(domain_id: int, path: str) -> int | None:
    return Engram.objects.filter(domain=domain_id, path=path).values_list("id", flat=True).first()
