"""Lists: domains, folders, what changed, the words in use, and the files that are not served."""

from collections import Counter
from collections.abc import Collection
from fnmatch import fnmatchcase
from itertools import islice
from typing import Any

from crystalline_web import limits, manifest
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts, Right
from crystalline_web.engrams import dates, layout, sql
from crystalline_web.engrams.folders import stored
from crystalline_web.engrams.models import Folder, Problem
from crystalline_web.engrams.parse import normal
from crystalline_web.engrams.queries import lookup, paging
from crystalline_web.engrams.queries.graph import moment
from crystalline_web.errors import NotFound

LONG_PAGE = 1000
VOCABULARY = ("tags", "categories", "relation_types", "types")


def list_domains(
    caller: Caller, *, include_routing: bool = False, limit: int | None = None
) -> dict[str, Any]:
    """Of a domain whose pages alone the caller reads, it learns no more than the name."""
    known = (one for one in caller.page_domains if caller.right(one) or manifest.load(one.root).reflection)
    domains = list(islice(known, limit))
    ids = sql.listed(domain.id for domain in domains)
    statement = f"SELECT domain_id, count(*) FROM engrams_engram WHERE {sql.among('domain_id')} GROUP BY 1"
    counts = dict(sql.rows(statement, ids))
    unavailable = dict(Folder.objects.exclude(unavailable="").values_list("domain", "unavailable"))
    listed = []
    for domain in domains:
        found, right = manifest.load(domain.root), caller.right(domain)
        entry: dict[str, Any] = {"name": domain.name, "kind": "virtual" if domain.virtual else "file"}
        entry |= {"right": right.name.lower() if right else "pages", "reflection": found.reflection}
        if right:
            entry["path"] = str(domain.root) if caller.is_admin and not domain.virtual else None
            entry |= {
                "engrams": counts.get(domain.id, 0),
                "private": domain.private,
                "read_only": found.read_only,
            }
            entry |= {"unavailable": unavailable[domain.id]} if domain.id in unavailable else {}
            entry |= {"when_to_use": list(found.routing)} if include_routing else {}
        listed.append(entry)
    return {"domains": listed}


def browse(
    caller: Caller,
    domain: str,
    path: str = "",
    *,
    depth: int = 1,
    glob: str = "",
    limit: int = 200,
    page: int = 1,
) -> dict[str, Any]:
    """The folders and engrams down to `depth` below a folder. A glob looks at every depth."""
    offset = paging.offset(page, limit, LONG_PAGE)
    paging.check_range("depth", depth, 1, 100)
    limits.check("the glob", len(glob), limits.QUERY_CHARACTERS, "characters")
    parts = [layout.folded(part) for part in path.split("/") if part not in ("", ".")]
    columns = ("path", "permalink", "title", "type", "status")
    rows = sql.rows(
        f"SELECT {', '.join(columns)} FROM engrams_engram WHERE domain_id = %s", caller.domain(domain).id
    )
    below = [row for row in rows if not parts or layout.folded(row[0]).startswith("/".join(parts) + "/")]
    if parts and not below:
        raise NotFound(f"there is no folder {path!r} with engrams in {domain}")
    deepest = len(parts) + depth
    folders: Counter[str] = Counter()
    for row in below:
        names = row[0].split("/")[:-1]
        folders.update("/".join(names[:end]) for end in range(len(parts) + 1, min(len(names), deepest) + 1))
    engrams = [
        row for row in below if (_fits(row[0], len(parts), glob) if glob else row[0].count("/") < deepest)
    ]
    shown = sorted(engrams, key=lambda row: (row[0].casefold(), row[0]))[offset : offset + limit]
    return {
        "domain": domain,
        "path": path.strip("/"),
        "folders": sorted(folders, key=lambda name: (name.casefold(), name)),
        "folder_counts": dict(sorted(folders.items())),
        "engrams": [dict(zip(columns, row, strict=True)) for row in shown],
        **paging.paged(len(engrams), page, limit, len(shown)),
    }


def _fits(path: str, skipped: int, glob: str) -> bool:
    """By its name, its path below the browsed folder, or its whole path."""
    parts = layout.folded(path).split("/")
    pattern = layout.folded(glob).replace("**/", "*")
    return any(fnmatchcase("/".join(parts[start:]), pattern) for start in (-1, skipped, 0))


def recent(
    caller: Caller,
    domains: Collection[str] | None = None,
    timeframe: str = "7d",
    types: Collection[str] = (),
    *,
    limit: int = 50,
    page: int = 1,
    counted: bool = True,
) -> dict[str, Any]:
    """Unless they are `counted`, the answer has the engrams alone."""
    offset = paging.offset(page, limit, LONG_PAGE)
    source = f"FROM engrams_engram WHERE {sql.among('domain_id')} AND changed_at >= %s"
    parameters = [
        sql.listed(domain.id for domain in lookup.searched(caller, domains)),
        dates.since(timeframe),
    ]
    if types:
        source += f" AND {sql.among('type')}"
        parameters.append(sql.listed(normal(sql.storable(kind)) for kind in types))
    order = "ORDER BY changed_at DESC, id DESC"
    rows = sql.rows(
        "SELECT domain_id, changed_at, permalink, title, path, type, status, recorded_on FROM engrams_engram "
        f"WHERE id IN (SELECT id {source} {order} LIMIT %s OFFSET %s) {order}",
        *parameters,
        limit,
        offset,
    )
    engrams = [
        {"domain": caller.snapshot.domains_by_id[domain_id].name, "changed_at": moment(changed_at)}
        | dict(zip(("permalink", "title", "path", "type", "status", "recorded_at"), rest, strict=True))
        for domain_id, changed_at, *rest in rows
    ]
    if not counted:
        return {"engrams": engrams}
    total = sql.rows(f"SELECT count(*) {source}", *parameters)[0][0]
    return {"timeframe": timeframe, **paging.paged(total, page, limit, len(engrams)), "engrams": engrams}


def vocabulary(caller: Caller, domain: str | None = None) -> dict[str, Any]:
    """What is in use, the most used first. An alias counts as the tag that it stands for."""
    ids = sql.listed(one.id for one in lookup.searched(caller, [domain] if domain else None))
    statement = f"SELECT kind, name, sum(uses) FROM engrams_term WHERE {sql.among('domain_id')}"
    used: dict[str, Counter[str]] = {kind: Counter() for kind in VOCABULARY}
    for kind, name, count in sql.rows(f"{statement} GROUP BY domain_id, kind, name", ids):
        used[kind][name] += count
    ranked = {
        kind: sorted(counts.items(), key=lambda one: (-one[1], one[0])) for kind, counts in used.items()
    }
    return {"domain": domain} | {
        kind: [{"name": name, "count": count} for name, count in names[:LONG_PAGE]]
        for kind, names in ranked.items()
    }


def problems(caller: Caller, domains: Collection[str] | None = None) -> list[dict[str, Any]]:
    """Each file that is not served as it stands, with line and cause. Broken pages are for curators."""
    searched = lookup.searched(caller, domains)
    found = {(one.id, *problem) for one in searched for problem in _manifest_problems(one)}
    curated = {
        one.id for one in searched if caller.right(one) >= Right.EDITOR and manifest.load(one.root).reflection
    }
    for row in Problem.objects.filter(domain__in=[one.id for one in searched]):
        if row.kind == Problem.Kind.UNSEEN and not caller.is_admin:
            continue
        if row.kind != Problem.Kind.PAGE or row.domain_id in curated:
            found.add((row.domain_id, row.path, row.line, row.cause))
    named = sorted((caller.snapshot.domains_by_id[domain_id].name, *rest) for domain_id, *rest in found)
    return [dict(zip(("domain", "path", "line", "cause"), one, strict=True)) for one in named]


def why_unavailable(caller: Caller, domain: str) -> str:
    """As the last sync found it; empty while the folder is there."""
    return stored(caller.domain(domain).id).unavailable


def _manifest_problems(domain: DomainFacts) -> list[tuple[str, int, str]]:
    found = manifest.load(domain.root)
    return [(found.file_name, *problem) for problem in found.problems]
