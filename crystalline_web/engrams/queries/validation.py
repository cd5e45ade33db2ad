"""Holding a domain's engrams against the rules and its schemas."""

import json
from typing import Any

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import schemas, sql
from crystalline_web.engrams.checks import Checker, Issue
from crystalline_web.engrams.models import Engram
from crystalline_web.engrams.parse import Observation, Parsed, Reference, normal
from crystalline_web.engrams.queries import listing, lookup
from crystalline_web.errors import Invalid
from crystalline_web.markup.frontmatter import Document

SHOWN = 200


def validate(
    caller: Caller,
    domain: str,
    identifier: str | None = None,
    type: str | None = None,
    *,
    drift: bool = False,
) -> dict[str, Any]:
    """Errors come first, and `issue_count` counts those past the first `SHOWN` too."""
    facts = caller.domain(domain)
    only: dict[str, Any] = {"type": normal(sql.storable(type))} if type else {}
    if identifier:
        only["id"] = lookup.current(caller, identifier, domain)[0].id
    engrams = indexed(facts, **only)
    resolved = lookup.resolve(caller, [(facts, link.target) for one in engrams for link in one.references])
    checker = Checker(facts.root, indexed(facts, type="schema"), lambda text: (facts, text) in resolved)
    found = [issue for engram in engrams for issue in checker.issues(engram)]
    permalinks = {engram.path: engram.permalink for engram in engrams}
    for problem in [] if only else listing.problems(caller, [domain]):
        if problem["path"] not in permalinks:
            found.append(Issue(problem["path"], problem["line"], "unreadable", problem["cause"]))
    issues = sorted(checker.graded(found), key=lambda issue: (issue.severity, issue.rule != "unreadable"))
    answer = {"domain": domain, "checked": len(engrams), "issue_count": len(issues)}
    answer["issues"] = [{"permalink": permalinks.get(one.path)} | one._asdict() for one in issues[:SHOWN]]
    if drift:
        governed = {kind: [one for one in engrams if one.type == kind] for kind in sorted(checker.schemas)}
        answer["drift"] = [checker.schemas[kind].drift(some) for kind, some in governed.items() if some]
    return answer


def infer_schema(caller: Caller, domain: str, type: str, threshold: float = 0.25) -> dict[str, Any]:
    if not 0 <= threshold <= 1:
        raise Invalid(f"threshold is a share of the engrams, from 0 to 1, not {threshold}")
    engrams = indexed(caller.domain(domain), type=normal(sql.storable(type)))
    return {"domain": domain, "type": type, **schemas.infer(engrams, threshold)}


def indexed(domain: DomainFacts, **only: Any) -> list[Parsed]:
    """A domain's engrams as they were parsed for the index. The domain comes from a Caller."""
    columns = ("path", "text", "details", "permalink", "title", "type", "status")
    found = []
    for path, text, details, *facts in Engram.objects.filter(domain=domain.id, **only).values_list(*columns):
        meta, tags, observations, references = json.loads(details)
        statements = list(map(Observation._make, observations)), list(map(Reference._make, references))
        found.append(Parsed._make([path, Document.parse(text), meta, *facts, tags, *statements]))
    return sorted(found, key=lambda engram: engram.path)
