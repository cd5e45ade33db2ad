"""Domains as their readers see them listed, and their members as their managers do."""

from typing import Any

from crystalline_web import manifest
from crystalline_web.access import rule
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts

Row = dict[str, Any]


def listed(caller: Caller) -> list[Row]:
    return [described(caller, domain) for domain in caller.engram_domains]


def described(caller: Caller, domain: DomainFacts) -> Row:
    """The server's folders are for admins, and the owner's name for managers."""
    owner = caller.snapshot.accounts.get(domain.owner or 0) if caller.manages(domain) else None
    return {
        "name": domain.name,
        "kind": "virtual" if domain.virtual else "team" if domain.origin else "file",
        "visibility": "private" if domain.private else "shared",
        "owner": owner.name if owner else None,
        "path": str(domain.root) if caller.is_admin and not domain.virtual else None,
        "origin": domain.origin._asdict() if domain.origin else None,
        "reflection": manifest.load(domain.root).reflection and not domain.virtual,
    }


def members(caller: Caller, name: str) -> Row:
    """Memberships that count today, and Reflection grants. One account can have both."""
    domain, people = caller.managed_domain(name), caller.snapshot.accounts
    follows = rule.follows_github(caller.snapshot, domain)
    grants = sorted((people[account].name, grant) for account, grant in domain.grants.items())
    has_members = domain.private and not follows
    return described(caller, domain) | {
        "follows_github": follows,
        "has_members": has_members,
        "may_transfer": caller.is_admin or domain.owner == caller.reader,
        "members": [
            {"name": account, "level": grant.level, "reflection": grant.reflection or "default"}
            for account, grant in grants
            if has_members and grant.level != "none"
        ],
        "reflection_collaborators": [
            {"name": account, "level": grant.reflection} for account, grant in grants if grant.reflection
        ],
    }
