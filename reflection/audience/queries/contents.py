"""How much each domain holds and what of it is broken, for `status` and `domain add`."""

from django.db.models import Count

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.access.queries.status import Problem, Report
from crystalline_web.engrams.queries import listing
from reflection.models import Page


def report(caller: Caller, domains: list[DomainFacts]) -> Report:
    caller.require_admin()
    names = {domain.id: domain.name for domain in domains}
    rows = [row for row in listing.list_domains(caller)["domains"] if row["name"] in names.values()]
    pages = Page.objects.filter(domain__in=names, gone=False).values_list("domain").annotate(Count("id"))
    broken = listing.problems(caller, list(names.values())) if names else []
    return Report(
        {
            "engrams": {row["name"]: row["engrams"] for row in rows},
            "pages": {names[domain]: count for domain, count in pages},
        },
        [
            *(Problem(**problem) for problem in broken),
            *(Problem(row["name"], row["unavailable"]) for row in rows if "unavailable" in row),
        ],
    )
