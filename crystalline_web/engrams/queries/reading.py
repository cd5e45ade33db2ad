"""One engram, whole."""

import json
from typing import Any

from crystalline_web import manifest
from crystalline_web.access.caller import Caller
from crystalline_web.engrams import attachment_rules, sql
from crystalline_web.engrams.parse import Observation, Reference
from crystalline_web.engrams.queries import graph, lookup
from crystalline_web.markup.frontmatter import BOM
from crystalline_web.markup.links import address

BACKLINKS = 100


def read(caller: Caller, identifier: str, domain: str | None = None) -> dict[str, Any]:
    """`content` is the whole file and `body` the part below the frontmatter. Links resolve per caller."""
    rows: list[Any] = []
    while not rows:  # Only a writer that gets in between makes a second round.
        found, data = lookup.current(caller, identifier, domain)
        columns = "type, status, retired, changed_at, details, body_start"
        statement = f"SELECT {columns} FROM engrams_engram WHERE id = %s AND checksum = %s"
        rows = sql.rows(statement, found.id, found.checksum)
    kind, status, retired, changed_at, details, body_start = rows[0]
    meta, tags, observations, references = json.loads(details)
    text = data.decode()
    outgoing = _outgoing(caller, found, list(map(Reference._make, references)))
    backlinks = graph.backlinks(caller, [found])
    return found.brief() | {
        "path": found.path,
        "url": address(found.domain.name, found.permalink),
        "type": kind,
        "status": status,
        "retired": bool(retired),
        "tags": tags,
        "changed_at": graph.moment(changed_at),
        "checksum": found.checksum,
        "content": text.removeprefix(BOM),
        "body": text[body_start:],
        "frontmatter": meta,
        "observations": [Observation(*observation)._asdict() for observation in observations],
        "relations": [link for link in outgoing if "type" in link],
        "links": [link for link in outgoing if "type" not in link],
        "backlinks": [edge.source.brief() | {"type": edge.type} for edge in backlinks[:BACKLINKS]],
        "backlink_count": len(backlinks),
        "attachments": [
            address(found.domain.name, path)
            for path in attachment_rules.linked(found.path, text[body_start:])
        ],
    }


def read_manifest(caller: Caller, domain: str) -> dict[str, Any]:
    found = manifest.load(caller.domain(domain).root)
    return {
        "domain": domain,
        "title": found.title,
        "scope": list(found.scope),
        "when_to_use": list(found.when_to_use),
        "tag_aliases": dict(found.tag_aliases),
        "provisioning": dict(found.provisioning),
        "policies": found.policies,
        "problems": [problem._asdict() for problem in found.problems],
    }


def _outgoing(caller: Caller, found: lookup.Located, references: list[Reference]) -> list[dict[str, Any]]:
    resolved = lookup.resolve(caller, [(found.domain, reference.target) for reference in references])
    described = []
    for text, relation, line in references:
        target = resolved.get((found.domain, text))
        link = {"target": text, "line": line, "resolved": target is not None}
        described.append(({"type": relation} if relation else {}) | link | (target.brief() if target else {}))
    return described
