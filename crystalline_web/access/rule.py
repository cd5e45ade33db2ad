"""The access rule, as pure functions of one snapshot.

Everything here goes by the last complete collaborator list. `stale_repos` says which lists a verdict
rests on that are too old to release anything new.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache, wraps
from typing import cast

from crystalline_web.access.facts import (
    FRESH_SECONDS,
    NEWCOMER,
    OPEN_TIER,
    USABLE_SECONDS,
    VISITOR,
    Audience,
    DomainFacts,
    Grant,
    PageRight,
    Person,
    Readers,
    Repo,
    Right,
    Snapshot,
)

_RIGHTS = {"none": Right.NONE, "viewer": Right.VIEWER} | dict.fromkeys(
    ("editor", "manager", "admin"), Right.EDITOR
)
_LEVELS = {"": PageRight.NONE, "reader": PageRight.COMMENT, "contributor": PageRight.EDIT}
_FROM_ENGRAMS = {Right.NONE: PageRight.NONE, Right.VIEWER: PageRight.COMMENT, Right.EDITOR: PageRight.CURATE}
_NO_GRANT = Grant()
_NEWCOMER = Person(NEWCOMER, "the next viewer account")


def _remembered[*Arguments, Answer](
    function: Callable[[Snapshot, *Arguments], Answer],
) -> Callable[[Snapshot, *Arguments], Answer]:
    """Keep each answer until the readers change."""

    @wraps(function)
    def answer(snapshot: Snapshot, *arguments: *Arguments) -> Answer:
        key = (function, arguments)
        if key not in snapshot.memo:
            snapshot.memo[key] = function(snapshot, *arguments)
        return cast(Answer, snapshot.memo[key])

    return answer


def follows_github(snapshot: Snapshot, domain: DomainFacts) -> bool:
    return snapshot.has_app and domain.repo is not None


def _person(snapshot: Snapshot, reader: int) -> Person | None:
    person = _NEWCOMER if reader == NEWCOMER else snapshot.accounts.get(reader)
    return person if person and person.active else None


def _membership(snapshot: Snapshot, person: Person, domain: DomainFacts) -> str:
    """The level at which an account belongs to a private domain."""
    if domain.repo and snapshot.has_app:
        listed = domain.repo.collaborators.get(person.github_id or 0, "none")
        return "none" if person.role == "none" else listed
    return "manager" if domain.owner == person.id else domain.grants.get(person.id, _NO_GRANT).level


def engram_right(snapshot: Snapshot, reader: int, domain: DomainFacts) -> Right:
    if reader in (VISITOR, OPEN_TIER):
        return _right_without_account(snapshot, reader, domain)
    if (person := _person(snapshot, reader)) is None:
        return Right.NONE
    if person.is_admin or not domain.private:
        return _RIGHTS[person.role]
    right = _RIGHTS[_membership(snapshot, person, domain)]
    capped = person.role != "editor" and not follows_github(snapshot, domain)
    return min(right, Right.VIEWER) if capped else right


def _right_without_account(snapshot: Snapshot, reader: int, domain: DomainFacts) -> Right:
    if domain.private or (reader == OPEN_TIER and not snapshot.open_tier):
        return Right.NONE
    governed = follows_github(snapshot, domain)
    if reader == OPEN_TIER and not governed:
        return Right.EDITOR
    if reader == OPEN_TIER and snapshot.agent_identity:
        return engram_right(snapshot, snapshot.agent_identity.id, domain)
    open_to_all = snapshot.anonymous and (not governed or (domain.repo is not None and domain.repo.public))
    return Right.VIEWER if open_to_all else Right.NONE


def granted_right(snapshot: Snapshot, reader: int, domain: DomainFacts) -> PageRight:
    """What Reflection levels alone give. They open pages and never engrams."""
    if (person := _person(snapshot, reader)) is None:
        return PageRight.NONE
    right = _LEVELS[domain.grants.get(reader, _NO_GRANT).reflection]
    if domain.private or (person.role == "none" and follows_github(snapshot, domain)):
        return right
    return max(right, _LEVELS[person.reflection])


def page_right(snapshot: Snapshot, reader: int, domain: DomainFacts) -> PageRight:
    right = _FROM_ENGRAMS[engram_right(snapshot, reader, domain)]
    if reader == VISITOR or (reader == OPEN_TIER and right < PageRight.CURATE):
        return min(right, PageRight.READ)
    return max(right, granted_right(snapshot, reader, domain))


def manages(snapshot: Snapshot, reader: int, domain: DomainFacts) -> bool:
    if (person := _person(snapshot, reader)) is None:
        return False
    return person.is_admin or (domain.private and _membership(snapshot, person, domain) == "manager")


@_remembered
def admins(snapshot: Snapshot) -> Readers:
    return frozenset(person.id for person in snapshot.accounts.values() if person.is_admin)


@_remembered
def _by_role(snapshot: Snapshot) -> tuple[Readers, Readers, dict[int, int]]:
    """Accounts at viewer or above, accounts with a Reflection level, and account ids by GitHub id."""
    active = [person for person in snapshot.accounts.values() if person.active]
    return (
        frozenset([NEWCOMER, *(person.id for person in active if person.role != "none")]),
        frozenset(person.id for person in active if person.reflection),
        {person.github_id: person.id for person in active if person.github_id},
    )


def _with(readers: Readers, more: set[int]) -> Readers:
    """Shared domains share one large set for as long as nobody is added to it."""
    return readers if more <= readers else _joined(readers, frozenset(more))


@lru_cache(maxsize=64)
def _joined(readers: Readers, more: Readers) -> Readers:
    return readers | more


@lru_cache(maxsize=64)
def _beyond(reached: Readers, allowed: Readers) -> Readers:
    return reached - allowed


@_remembered
def engram_readers(snapshot: Snapshot, domain: DomainFacts) -> Readers:
    viewers, _, linked = _by_role(snapshot)
    candidates = {VISITOR, OPEN_TIER}
    if domain.private:
        listed = domain.repo.collaborators if domain.repo else ()
        candidates = {*domain.grants, domain.owner or 0, *(linked.get(one, 0) for one in listed)}
    found = {reader for reader in candidates if engram_right(snapshot, reader, domain)}
    return _with(admins(snapshot) if domain.private else viewers, found)


@_remembered
def page_readers(snapshot: Snapshot, domain: DomainFacts) -> Readers:
    readers = engram_readers(snapshot, domain)
    candidates = {*domain.grants, *(() if domain.private else _by_role(snapshot)[1])} - readers
    return _with(readers, {reader for reader in candidates if granted_right(snapshot, reader, domain)})


class Reason(StrEnum):
    OWN_DOMAIN = "own_domain"
    ALL_MAY_READ = "all_may_read"
    NOT_ON_GITHUB = "not_on_github"
    ACCOUNTS = "accounts"
    REPOSITORY = "repository"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Verdict:
    """Whether a page may draw on a domain, and who is in the way. Refusals never show the readers."""

    reason: Reason
    reached: Readers = frozenset()
    allowed: Readers = frozenset()
    github: Readers = frozenset()

    @property
    def accounts(self) -> Readers:
        """Worked out when asked for: kept with every pair's verdict, it would fill the memory."""
        return frozenset() if self.reached is self.allowed else _beyond(self.reached, self.allowed)

    @property
    def passes(self) -> bool:
        return self.reason in (Reason.OWN_DOMAIN, Reason.ALL_MAY_READ)


def _github_in_the_way(page: DomainFacts, source: DomainFacts) -> Readers:
    if page.repo is None:
        return frozenset()
    if source.repo is None:
        return page.repo.readers
    if source.repo.identity == page.repo.identity or source.repo.public:
        return frozenset()
    return page.repo.readers.difference(source.repo.collaborators)


@_remembered
def verdict(snapshot: Snapshot, page: DomainFacts, source: DomainFacts) -> Verdict:
    """May a page of `page` draw on `source`?"""
    if page.id == source.id:
        return Verdict(Reason.OWN_DOMAIN)
    reached, allowed = page_readers(snapshot, page), engram_readers(snapshot, source)
    accounts = reached is not allowed and not reached <= allowed
    github = _github_in_the_way(page, source)
    if page.repo and not source.repo:
        reason = Reason.NOT_ON_GITHUB
    elif not all(at for _, at in _rests_on(snapshot, page, source)):
        reason = Reason.UNKNOWN
    elif accounts or github:
        reason = Reason.ACCOUNTS if accounts else Reason.REPOSITORY
    else:
        reason = Reason.ALL_MAY_READ
    return Verdict(reason, reached, allowed, github)


def rights_rest_on(snapshot: Snapshot, domain: DomainFacts) -> Iterator[tuple[Repo, float]]:
    """The answer from GitHub that decides who reads a domain here, with its time."""
    if domain.repo and snapshot.has_app:
        if domain.private:
            yield domain.repo, snapshot.heard[domain.repo.id].listed_at
        elif snapshot.anonymous:
            yield domain.repo, snapshot.heard[domain.repo.id].seen_at


def is_outdated(snapshot: Snapshot, domain: DomainFacts, now: float) -> bool:
    """GitHub has not said for too long who reads it."""
    return any(now - at > USABLE_SECONDS for _, at in rights_rest_on(snapshot, domain))


def _rests_on(snapshot: Snapshot, page: DomainFacts, source: DomainFacts) -> Iterator[tuple[Repo, float]]:
    if page.id == source.id:
        return
    yield from rights_rest_on(snapshot, page)
    yield from rights_rest_on(snapshot, source)
    if page.repo and source.repo and page.repo.identity != source.repo.identity:
        if source.repo.public:
            yield source.repo, snapshot.heard[source.repo.id].seen_at
        else:
            yield source.repo, snapshot.heard[source.repo.id].listed_at
            yield page.repo, snapshot.heard[page.repo.id].listed_at


def stale_repos(
    snapshot: Snapshot, page: DomainFacts, source: DomainFacts, now: float, *, asking: bool = False
) -> set[Repo]:
    """What must be fetched before anything new is released. A question also names the page's repository."""
    needed = list(_rests_on(snapshot, page, source))
    if asking and page.repo:
        heard = snapshot.heard[page.repo.id]
        needed.append((page.repo, heard.seen_at if page.repo.public else heard.listed_at))
    return {
        repo for repo, at in needed if now - at > FRESH_SECONDS or at < snapshot.heard[repo.id].doubted_at
    }


def may_draw(snapshot: Snapshot, page: DomainFacts, source: DomainFacts, now: float) -> bool:
    """The verdict for something new: it passes, and on lists that are fresh."""
    return verdict(snapshot, page, source).passes and not stale_repos(snapshot, page, source, now)


@_remembered
def audience(snapshot: Snapshot, domain: DomainFacts) -> Audience:
    accounts = _beyond(page_readers(snapshot, domain), frozenset([NEWCOMER]))
    if domain.repo is None:
        return Audience(accounts)
    return Audience(accounts, domain.repo.identity, domain.repo.readers)


def yes_holds(snapshot: Snapshot, page: DomainFacts, source: DomainFacts, recorded: Audience) -> bool:
    """Is every reader of today either recorded on the yes, or one who may read the source?"""
    if recorded.repository != audience(snapshot, page).repository:
        return False
    if recorded.everyone:
        return True
    found = verdict(snapshot, page, source)
    return found.accounts - recorded.accounts <= {NEWCOMER} and found.github <= recorded.github
