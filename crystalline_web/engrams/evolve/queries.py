"""The evolve queue as the tool, the API and the Maintenance screen give it."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams.evolve.finders import Survey
from crystalline_web.engrams.evolve.rules import FAMILIES, RULES, Finding
from crystalline_web.engrams.queries import lookup, paging
from crystalline_web.engrams.queries.aside import set_aside
from crystalline_web.errors import Invalid


def findings(caller: Caller, domains: Sequence[DomainFacts], rules: Collection[str] = RULES) -> list[Finding]:
    """The most pressing first. The domains come from the caller."""
    surveys = (Survey(caller, domain) for domain in domains)
    found: list[Finding] = [one for survey in surveys for rule in rules for one in getattr(survey, rule)()]
    return sorted(found, key=lambda one: one.order)


def evolve(
    caller: Caller,
    domains: Sequence[str] = (),
    families: Sequence[str] = (),
    rules: Sequence[str] = (),
    min_priority: int = 0,
    page: int = 1,
    limit: int = 10,
) -> dict[str, Any]:
    start = paging.offset(page, limit)
    paging.check_range("min_priority", min_priority, 0, 100)
    for what, given, known in (("family", families, FAMILIES), ("rule", rules, tuple(RULES))):
        if unknown := [name for name in given if name not in known]:
            raise Invalid(f"there is no {what} {unknown[0]!r}; choose from {', '.join(known)}")
    wanted = [
        name
        for name, rule in RULES.items()
        if rule.priority >= min_priority
        and rule.family in (families or FAMILIES)
        and name in (rules or RULES)
    ]
    scope = lookup.searched(caller, domains or _own(caller))
    aside = set_aside(caller)
    found = [one for one in findings(caller, scope, wanted) if not aside or one.fingerprint not in aside]
    shown = found[start : start + limit]
    return paging.paged(len(found), page, limit, len(shown)) | {
        "scope": [domain.name for domain in scope],
        "rules": dict(Counter(one.rule for one in found)),
        "queue": [one.row(number) for number, one in enumerate(shown, start + 1)],
        "guidance": {one.rule: RULES[one.rule].guidance for one in shown},
    }


def _own(caller: Caller) -> list[str]:
    """A run can mend nothing elsewhere."""
    return [name for name in caller.run_domains or () if caller.may_open(name)]
