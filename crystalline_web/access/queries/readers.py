"""Who reads a domain and why, and who is in the way of a source.

Curators learn verdicts, which a write would tell them too. Names are for those who manage every domain
that the answer speaks of.
"""

from typing import Any, NamedTuple

from crystalline_web.access import rule
from crystalline_web.access.actions.change import person
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import (
    ENTERPRISE,
    EVERYONE,
    NEWCOMER,
    OPEN_TIER,
    VISITOR,
    DomainFacts,
    PageRight,
    Person,
    Readers,
    Snapshot,
)
from crystalline_web.access.rule import Reason
from crystalline_web.domains.models import Collaborator
from crystalline_web.errors import Forbidden, Unauthenticated

_NAMES_SHOWN = 8
_UNNAMED = {
    NEWCOMER: ("the next viewer account", "every new account at viewer or above reads a shared domain"),
    VISITOR: ("visitors without an account", "anonymous reading is on"),
    OPEN_TIER: ("agents without a token", "auth.mcp is off"),
}
_UNLISTED = {ENTERPRISE: "everyone in the enterprise", EVERYONE: "everyone on the internet"}
_EXPLANATIONS = {
    Reason.OWN_DOMAIN: "a page may always draw on its own domain",
    Reason.ALL_MAY_READ: "everyone who reads the pages of {page} may read {source}",
    Reason.NOT_ON_GITHUB: "the pages of {page} are backed up to GitHub, and {source} is not on GitHub",
    Reason.ACCOUNTS: "some who read the pages of {page} may not read {source}",
    Reason.REPOSITORY: "some who read the repository of {page} may not read that of {source}",
    Reason.UNKNOWN: "GitHub has not said who reads one of the repositories",
}
_ON_PAGES = {
    PageRight.READ: "reads",
    PageRight.COMMENT: "comments",
    PageRight.EDIT: "edits",
    PageRight.CURATE: "curates",
}


class Reader(NamedTuple):
    name: str
    why: str
    pages: str
    engrams: bool
    is_account: bool


def asked_about(caller: Caller, name: str) -> DomainFacts:
    """A domain whose audience the caller may ask about."""
    domain = caller.page_domain(name)
    if caller.reader == VISITOR:
        raise Unauthenticated("sign in first")
    if not may_ask(caller, domain):
        raise Forbidden(f"only the curators and managers of {name} may ask who reads it")
    return domain


def may_ask(caller: Caller, domain: DomainFacts) -> bool:
    curates = caller.identified and not caller.unattended and caller.page_right(domain) == PageRight.CURATE
    return curates or caller.manages(domain)


def explain(caller: Caller, page_name: str, source_name: str) -> dict[str, Any]:
    page, source, snapshot = asked_about(caller, page_name), caller.domain(source_name), caller.snapshot
    verdict = rule.verdict(snapshot, page, source)
    stale = verdict.passes and not rule.may_draw(snapshot, page, source, caller.now)
    reason = Reason.UNKNOWN if stale else verdict.reason
    return {
        "page_domain": page.name,
        "source_domain": source.name,
        "allowed": verdict.passes and not stale,
        "reason": reason.value,
        "explanation": _EXPLANATIONS[reason].format(page=page.name, source=source.name),
    }


def overview(caller: Caller, name: str) -> dict[str, Any]:
    """How far a domain's pages reach, and the verdict on each domain that the caller can open."""
    page, snapshot = asked_about(caller, name), caller.snapshot
    reached = rule.page_readers(snapshot, page)
    others = [_UNNAMED[one][0] for one in (VISITOR, OPEN_TIER) if one in reached]
    sources = [
        explain(caller, name, source.name) | {"in_the_way": _first_in_the_way(caller, page, source)}
        for source in caller.engram_domains
        if source.id != page.id
    ]
    return {
        "accounts": len(reached - _UNNAMED.keys()),
        "others": others + ([f"the readers of {page.repo.name} on GitHub"] if page.repo else []),
        "may_name": caller.manages(page),
        "sources": sorted(sources, key=lambda one: not one["allowed"]),
        "run_reads": [name, *(one["source_domain"] for one in sources if one["allowed"])],
    }


def _first_in_the_way(caller: Caller, page: DomainFacts, source: DomainFacts) -> str:
    if not (caller.manages(page) and caller.manages(source)):
        return ""
    verdict = rule.verdict(caller.snapshot, page, source)
    on_github = [f"{len(verdict.github):,} on GitHub"] if verdict.github else []
    return ", ".join(filter(None, [some_names(caller.snapshot, verdict.accounts), *on_github]))


def in_the_way(caller: Caller, page_name: str, source_name: str) -> tuple[list[Reader], list[str]]:
    """The accounts, and the readers on GitHub, that keep the pages of one domain from the other."""
    page, source = caller.managed_domain(page_name), caller.managed_domain(source_name)
    verdict = rule.verdict(caller.snapshot, page, source)
    return _readers(caller.snapshot, page, verdict.accounts), github_names(page, verdict.github)


def readers(caller: Caller, name: str) -> tuple[list[Reader], list[str]]:
    """Everyone whom a domain's pages reach, here and on GitHub."""
    domain = caller.managed_domain(name)
    accounts = _readers(caller.snapshot, domain, rule.page_readers(caller.snapshot, domain))
    return accounts, github_names(domain, domain.repo.readers if domain.repo else frozenset())


def domains_of(caller: Caller, name: str) -> list[tuple[str, Reader]]:
    """Each domain that an account reads, and why."""
    caller.require_admin()
    snapshot, reader = caller.snapshot, person(caller, name).id
    return [
        (domain.name, _readers(snapshot, domain, frozenset([reader]))[0])
        for domain in snapshot.domains.values()
        if rule.page_right(snapshot, reader, domain)
    ]


def some_names(snapshot: Snapshot, who: Readers) -> str:
    """The newest accounts first, since they are the likeliest news."""
    names = sorted(reader_name(snapshot, reader) for reader in sorted(who, reverse=True)[:_NAMES_SHOWN])
    return ", ".join(names) + (f" and {len(who) - len(names):,} more" if len(who) > len(names) else "")


def reader_name(snapshot: Snapshot, reader: int) -> str:
    if reader in _UNNAMED:
        return _UNNAMED[reader][0]
    return snapshot.accounts[reader].name if reader in snapshot.accounts else "a removed account"


def github_names(domain: DomainFacts, ids: Readers) -> list[str]:
    if not ids or domain.repo is None:
        return []
    logins = dict(Collaborator.objects.filter(repository=domain.repo.id).values_list("github_id", "login"))
    return sorted((logins | _UNLISTED).get(one, f"GitHub user {one}") for one in ids)


def _readers(snapshot: Snapshot, domain: DomainFacts, ids: Readers) -> list[Reader]:
    found = [
        Reader(
            reader_name(snapshot, reader),
            _why(snapshot, domain, snapshot.accounts[reader]) if reader > 0 else _UNNAMED[reader][1],
            _ON_PAGES[rule.page_right(snapshot, reader, domain)],
            bool(rule.engram_right(snapshot, reader, domain)),
            reader > 0,
        )
        for reader in ids
    ]
    return sorted(found, key=lambda one: (not one.is_account, one.engrams, one.name))


def _why(snapshot: Snapshot, domain: DomainFacts, account: Person) -> str:
    """Words for what the rule has decided."""
    grant = domain.grants.get(account.id)
    if account.is_admin:
        return "an admin of this server"
    if not rule.engram_right(snapshot, account.id, domain):
        if grant and grant.reflection:
            return f"a Reflection grant as {grant.reflection}"
        return f"the account's Reflection level {account.reflection}"
    if not domain.private:
        return f"the role {account.role}, and the domain is shared"
    if domain.repo and rule.follows_github(snapshot, domain):
        return f"a collaborator of {domain.repo.name}"
    return f"a member as {grant.level}" if grant and domain.owner != account.id else "owns the domain"
