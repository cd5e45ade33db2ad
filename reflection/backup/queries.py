"""How the backup stands. Only those who get a page's item in the Review learn that it is held."""

from collections.abc import Iterable
from typing import Any

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts, PageRight
from crystalline_web.access.queries.status import Problem
from crystalline_web.errors import Forbidden, Invalid
from crystalline_web.github import credentials
from crystalline_web.github.queries import moment, origin_of
from reflection import folder
from reflection.backup import BRANCH
from reflection.backup.models import Backup
lazy from reflection import index
lazy from reflection.queries import review

_REASONS = {
    "source_too_wide": "it cites a domain that fewer people read",
    "page_unreadable": "it cannot be read",
}


def curated_team_domain(caller: Caller, name: str) -> DomainFacts:
    domain = caller.page_domain(name)
    if not caller.identified or caller.page_right(domain) < PageRight.CURATE:
        caller.writable_page_domain(name, PageRight.CURATE)
        raise Forbidden(f"the backup is for the curators of {name}")
    if not domain.origin:
        raise Invalid(f"{name} has no repository, so its pages have no backup branch; back its folder up")
    return domain


def backed_up(caller: Caller) -> list[DomainFacts]:
    """The team domains whose pages live here, of those that the caller curates."""
    curated = (domain for domain in caller.page_domains if caller.page_right(domain) == PageRight.CURATE)
    return [domain for domain in curated if domain.origin and folder.is_served(domain)]


def state_of(domain: DomainFacts) -> Backup:
    """Blank when the domain has moved to another repository or folder."""
    origin, repo = origin_of(domain)
    place = f"{repo.id}/{origin.path}"
    state = Backup.objects.filter(domain=domain.id).first() or Backup(domain_id=domain.id)
    if state.place and state.place != place:
        state = Backup(state.pk, domain_id=domain.id)
    state.place = place
    return state


def held(caller: Caller, domain: DomainFacts) -> list[dict[str, Any]]:
    """`on_branch` is true until the push that takes the page's copy away has gone through."""
    index.sync(domain)
    copies = state_of(domain).copies
    items = review.holding(caller, domain)
    return [
        {"path": path, "title": item["title"], "reason": _REASONS[item["what"]], "on_branch": path in copies}
        for path, item in sorted({item["path"]: item for item in items}.items())
    ]


def status(caller: Caller, name: str) -> dict[str, Any]:
    domain = folder.require_served(curated_team_domain(caller, name))
    state, (_, repo) = state_of(domain), origin_of(domain)
    return {
        "domain": name,
        "repo": repo.name,
        "branch": BRANCH,
        "url": f"{credentials.load().web_url}/{repo.name}/tree/{BRANCH}",
        "last_backup": moment(state.sent_at),
        "problem": state.problem or None,
        "held": held(caller, domain),
    }


def problems(caller: Caller, domains: Iterable[DomainFacts]) -> list[Problem]:
    curated = {
        one.id: one.name for one in domains if one.origin and caller.page_right(one) == PageRight.CURATE
    }
    failing = Backup.objects.filter(domain__in=curated).exclude(problem="").values_list("domain", "problem")
    return [Problem(curated[domain], f"the backup is behind: {problem}") for domain, problem in failing]
