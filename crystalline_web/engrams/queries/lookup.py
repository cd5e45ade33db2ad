"""From what someone calls an engram to the engram."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import batched
from typing import NamedTuple

from crystalline_web import files, limits
from crystalline_web.access.caller import Caller, no_such_domain
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import folders, index, layout, naming, sql
from crystalline_web.engrams.models import Problem
from crystalline_web.engrams.parse import default_permalink, normal
from crystalline_web.errors import Invalid, NotFound, Refusal, Unreadable
from crystalline_web.markup.links import address, parse_address, split_domain

COLUMNS = "e.id, e.domain_id, e.path, e.permalink, e.title, e.checksum"
_SHOWN = 10


class Located(NamedTuple):
    id: int
    domain: DomainFacts
    path: str
    permalink: str
    title: str
    checksum: str

    def brief(self) -> dict[str, str]:
        return {"domain": self.domain.name, "permalink": self.permalink, "title": self.title}


class Cited(NamedTuple):
    domain_name: str
    permalink: str
    title: str
    checksum: str


class State(NamedTuple):
    title: str
    checksum: str
    retired: bool
    # Its domain's folder cannot be read, and this is what was last indexed.
    unavailable: bool


def cite(caller: Caller, default_domain: str, identifier: str) -> Cited:
    """A page's source as it is on disk now, by permalink, title, `domain:target` or address."""
    found, _ = current(caller, identifier, default_domain)
    return Cited(found.domain.name, found.permalink, found.title, found.checksum)


def states(wanted: Iterable[tuple[int, str]]) -> dict[tuple[int, str], State]:
    """By domain id and permalink, for those that exist. It checks no access: the asker shows what it may."""
    rows = []
    for pairs in batched(dict.fromkeys(wanted), 200, strict=False):
        rows += sql.rows(
            "SELECT e.domain_id, e.permalink, e.title, e.checksum, e.retired, f.unavailable "
            f"FROM (VALUES {', '.join(['(%s, %s)'] * len(pairs))}) w CROSS JOIN engrams_engram e "
            "CROSS JOIN engrams_folder f "
            "WHERE e.domain_id = w.column1 AND e.permalink = w.column2 AND f.domain_id = e.domain_id",
            *(value for domain, permalink in pairs for value in (domain, sql.storable(permalink))),
        )
    return {row[:2]: State(row[2], row[3], bool(row[4]), bool(row[5])) for row in rows}


def searched(caller: Caller, names: Collection[str] | None) -> list[DomainFacts]:
    """The named domains, or all that the caller reads."""
    return [caller.domain(name) for name in dict.fromkeys(names)] if names else caller.engram_domains


def current(
    caller: Caller, identifier: str, domain: str | None = None, *, exact: bool = False
) -> tuple[Located, bytes]:
    """The engram with its file's bytes. A file that changed since it was indexed is indexed first."""
    for _ in range(3):
        found = locate(caller, identifier, domain, exact=exact)
        data = _bytes(found)
        if data is not None and files.sha256(data) == found.checksum:
            return found, data
        (result,) = index.sync([found.domain], paths={found.domain.id: [found.path]})
        if result.unavailable:
            raise folders.unavailable(found.domain, result.unavailable)
    raise folders.unavailable(found.domain, f"{found.path} keeps changing")


def _bytes(found: Located) -> bytes | None:
    try:
        return (
            files.read(found.domain.root / found.path)
            if layout.is_plain_file(found.domain.root, found.path)
            else None
        )
    except Refusal, OSError:
        return None


def locate(caller: Caller, identifier: str, domain: str | None = None, *, exact: bool = False) -> Located:
    """With no domain, in any that the caller reads. `exact` is for writers, who must not be guessed for."""
    limits.check("the identifier", len(identifier), 4 * limits.QUERY_CHARACTERS, "characters")
    identifier = sql.storable(identifier).strip()
    prefix = split_domain(identifier)[0]
    named = _readable(caller, prefix) if prefix else None
    if not named and (parse_address(identifier) or (prefix and domain and not caller.may_open(domain))):
        raise no_such_domain(prefix)
    homes = (
        []
        if named and domain and not caller.may_open(domain)
        else searched(caller, [domain] if domain else [])
    )
    loosest = naming.Rank.PATH if exact else naming.Rank.ASCII_SLUG
    for name, key in naming.link_keys(identifier):
        places = homes if not name else [named] if named else []
        if not (exact and "#" in identifier and "#" not in key) and (
            found := _best(caller, key, places, loosest)
        ):
            return found
    raise _missing(identifier, named or (homes[0] if domain and homes else None), prefix, bool(named))


def _readable(caller: Caller, name: str) -> DomainFacts | None:
    memo = caller.snapshot.memo
    if (known := memo.get("domains by key")) is None:
        known = memo["domains by key"] = {normal(one.name): one for one in caller.snapshot.domains.values()}
    domain = known.get(normal(name)) if isinstance(known, dict) else None
    return domain if domain and caller.right(domain) else None


def _best(caller: Caller, key: str, places: list[DomainFacts], loosest: int) -> Located | None:
    rows = sql.rows(
        f"SELECT n.rank, {COLUMNS} FROM engrams_name n JOIN engrams_engram e ON e.id = n.engram_id "
        f"WHERE n.key = %s AND {sql.among('n.domain_id')} AND n.rank <= %s",
        key,
        sql.listed(place.id for place in places),
        int(loosest),
    )
    best = min((row[0] for row in rows), default=None)
    found = [located(caller, row[1:]) for row in rows if row[0] == best]
    if len(found) > 1:
        choices = ", ".join(sorted(address(one.domain.name, one.permalink) for one in found)[:_SHOWN])
        raise Invalid(f"{len(found)} engrams are called {key!r}; name one by its address: {choices}")
    return found[0] if found else None


def located(caller: Caller, row: tuple[int, int, str, str, str, str]) -> Located:
    return Located(row[0], caller.snapshot.domains_by_id[row[1]], *row[2:])


def _missing(identifier: str, domain: DomainFacts | None, prefix: str, is_named: bool) -> Refusal:
    if prefix and not is_named and not identifier[len(prefix) + 1].isspace():
        return no_such_domain(prefix)
    target = split_domain(identifier)[1] if is_named else identifier
    if domain:
        for problem in Problem.objects.filter(domain=domain.id, kind=Problem.Kind.BROKEN):
            if normal(target) in (normal(problem.path), default_permalink(problem.path)):
                return Unreadable(problem.cause, problem.line, problem.path)
    where = f" in {domain.name}" if domain else ""
    return NotFound(f"there is no engram {target!r}{where}; search for it, or browse the domain")


def resolve(
    caller: Caller, links: Collection[tuple[DomainFacts, str]]
) -> dict[tuple[DomainFacts, str], Located]:
    """Where each link, given with the domain that it stands in, leads for this caller. One query."""
    wanted = {
        link: [
            (place.id, key)
            for name, key in naming.link_keys(sql.storable(link[1]))
            if (place := _readable(caller, name or link[0].name))
        ]
        for link in set(links)
    }
    if not (pairs := {pair for choices in wanted.values() for pair in choices}):
        return {}
    rows = sql.rows(
        f"SELECT n.domain_id, n.key, n.rank, {COLUMNS} FROM engrams_name n "
        f"CROSS JOIN engrams_engram e WHERE e.id = n.engram_id "
        f"AND {sql.among('n.key')} AND {sql.among('n.domain_id')}",
        sql.listed({key for _, key in pairs}),
        sql.listed({domain for domain, _ in pairs}),
    )
    named = defaultdict(list)
    for row in sorted(rows, key=lambda row: (row[2], row[6])):
        # A former name can lead into another domain.
        if row[0] == row[4] or ((now := caller.snapshot.domains_by_id.get(row[4])) and caller.right(now)):
            named[row[:2]].append(row[3:])
    found = {link: [named[pair][0] for pair in choices if named[pair]] for link, choices in wanted.items()}
    return {link: located(caller, choices[0]) for link, choices in found.items() if choices}
