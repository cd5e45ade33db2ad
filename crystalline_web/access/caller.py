"""Who is asking. Every query and action takes a Caller, and gets its domains from it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import cast

from crystalline_web import files
from crystalline_web.access import epoch, rule
from crystalline_web.access import snapshot as snapshots
from crystalline_web.access.facts import (
    OPEN_TIER,
    VISITOR,
    DomainFacts,
    PageRight,
    Person,
    Right,
    Snapshot,
    Stamp,
)
from crystalline_web.errors import Forbidden, NotFound, OutsideRun, Unauthenticated

# The reader id of whoever runs commands on this machine. It is in no set of readers.
MACHINE_OWNER = 0


def no_such_domain(name: str) -> NotFound:
    return NotFound(f"there is no domain named {name!r}")


@dataclass(frozen=True)
class Session:
    """What an agent's connection says of itself. The limit that follows is `Caller.run_domains`."""

    # The client's name, as threads and history show it.
    agent: str = "agent"
    unattended: bool = False
    # From `--domain` or a run's credential.
    domain: str = ""
    # From the header, which counts only while the account holds that domain's lease.
    claimed_domain: str = ""
    # The hash of the run's credential, when that is what it signed in with.
    credential: str = ""
    # Relayed by a connected machine, so that nobody can be asked.
    forwarded: bool = False


@dataclass(frozen=True)
class Caller:
    snapshot: Snapshot
    reader: int
    # browser, admin, api, mcp, cli or job
    door: str
    # None for a person, in a browser or at the command line.
    session: Session | None = None
    # The admin who is looking through this account's eyes. Nothing can be changed.
    viewed_by: str = ""
    now: float = field(default_factory=time.time)

    @classmethod
    def owner(cls, door: str = "cli", session: Session | None = None) -> Caller:
        return cls(snapshots.current(), MACHINE_OWNER, door, session)

    @classmethod
    def of(cls, reader: int, door: str, session: Session | None = None) -> Caller:
        """An account by its id, `VISITOR` or `OPEN_TIER`."""
        return cls(snapshots.current(), reader, door, session)

    @classmethod
    def named(cls, name: str, door: str, session: Session | None = None) -> Caller:
        snapshot = snapshots.current()
        if (person := snapshot.account(name)) is None:
            raise NotFound(f"there is no account named {name!r}")
        return cls(snapshot, person.id, door, session)

    @classmethod
    def bearer(cls, token: str | None, door: str, session: Session) -> Caller:
        """The holder of an account's token or a run's credential; with neither, the open tier."""
        snapshot, digest = snapshots.current(), files.sha256((token or "").encode(errors="replace"))
        if token is None and snapshot.open_tier:
            return cls(snapshot, OPEN_TIER, door, session)
        reader = snapshot.tokens.get(digest)
        for lease in snapshot.leases:
            if lease.credential == digest and lease.expires_at > time.time():
                reader = lease.account or MACHINE_OWNER
                session = replace(session, unattended=True, domain=lease.domain, credential=digest)
        if reader is None or not (caller := cls(snapshot, reader, door, session)).identified:
            raise Unauthenticated("send a valid token as 'Authorization: Bearer cmt_…'")
        return caller

    def refreshed(self, stamp: Stamp | None = None) -> Caller:
        """The same caller, by the access of this moment."""
        return replace(self, snapshot=snapshots.current(stamp), now=time.time())

    # Who

    @cached_property
    def account(self) -> Person | None:
        return self.snapshot.accounts.get(self.reader)

    @property
    def identified(self) -> bool:
        """An enabled account, or the machine owner."""
        return self.reader == MACHINE_OWNER or (self.account is not None and self.account.active)

    @property
    def name(self) -> str:
        if self.account:
            return self.account.name
        return {MACHINE_OWNER: "owner", OPEN_TIER: "open tier"}.get(self.reader, "visitor")

    @cached_property
    def _reads_all(self) -> bool:
        return self.reader == MACHINE_OWNER or (self.account is not None and self.account.is_admin)

    @property
    def is_admin(self) -> bool:
        """An admin or the machine owner, with a person behind the session."""
        return self._reads_all and not self.unattended

    @property
    def can_be_asked(self) -> bool:
        forwarded = self.session is not None and self.session.forwarded
        return self.identified and not (self.unattended or forwarded or self.viewed_by)

    # The limit on agents that work alone

    @cached_property
    def _leased(self) -> tuple[str, ...]:
        live = (lease for lease in self.snapshot.leases if lease.expires_at > self.now)
        return tuple(sorted({one.domain for one in live if (one.account or MACHINE_OWNER) == self.reader}))

    @cached_property
    def run_domains(self) -> tuple[str, ...] | None:
        """The domains that an unattended session works on, perhaps none. None when it is attended."""
        if (session := self.session) is None:
            return None
        if session.domain:
            return (session.domain,)
        if session.claimed_domain in self._leased:
            return (session.claimed_domain,)
        return self._leased if self._leased or session.unattended or session.claimed_domain else None

    @property
    def unattended(self) -> bool:
        return self.run_domains is not None

    @property
    def run_notice(self) -> str:
        """The line for a local session that is limited only because a run without an account is going."""
        if self.reader != MACHINE_OWNER or not self.session or self.session.unattended or not self._leased:
            return ""
        names = ", ".join(self._leased)
        return f"A run is working on {names}; until it ends, this session reads and writes as the run does."

    @cached_property
    def audiences(self) -> list[DomainFacts]:
        """The domains whose readers an unattended session must not get ahead of."""
        names = self.run_domains or self.snapshot.domains
        return [self.snapshot.domains[name] for name in names if name in self.snapshot.domains]

    def _within_run(self, domain: DomainFacts) -> bool:
        if self.run_domains is None:
            return True
        if self.session and self.session.credential and not self._credential_lives():
            return False
        # A domain that the account cannot open must limit it just as one that does not exist.
        own = (
            [page for page in self.audiences if self._page_right(page)]
            if self.run_domains
            else self.audiences
        )
        return len(own) >= len(self.run_domains) and all(
            rule.may_draw(self.snapshot, page, domain, self.now) for page in own
        )

    def _credential_lives(self) -> bool:
        credential = self.session.credential if self.session else ""
        return any(one.credential == credential and one.expires_at > self.now for one in self.snapshot.leases)

    # Rights

    def _closed(self, domain: DomainFacts) -> bool:
        """Whether what this caller's right rests on has not been heard from GitHub for too long."""
        if self._reads_all or not (domain.private or self.reader in (VISITOR, OPEN_TIER)):
            return False
        return rule.is_outdated(self.snapshot, domain, self.now)

    def _page_right(self, domain: DomainFacts) -> PageRight:
        if self._reads_all:
            return PageRight.CURATE
        judge = rule.granted_right if self._closed(domain) else rule.page_right
        return judge(self.snapshot, self.reader, domain)

    def right(self, domain: DomainFacts) -> Right:
        if self._closed(domain) or not self._within_run(domain):
            return Right.NONE
        return Right.EDITOR if self._reads_all else rule.engram_right(self.snapshot, self.reader, domain)

    def page_right(self, domain: DomainFacts) -> PageRight:
        return self._page_right(domain) if self._within_run(domain) else PageRight.NONE

    def manages(self, domain: DomainFacts) -> bool:
        if self.unattended or self._closed(domain):
            return False
        return self._reads_all or rule.manages(self.snapshot, self.reader, domain)

    def may_open(self, name: str) -> bool:
        """Whether it reads that domain's engrams. What is left of a domain that is gone is for admins."""
        if name not in self._opens:
            domain = self.snapshot.domains.get(name)
            self._opens[name] = self.is_admin if domain is None else bool(self.right(domain))
        return self._opens[name]

    @cached_property
    def _opens(self) -> dict[str, bool]:
        return {}

    @cached_property
    def engram_domains(self) -> list[DomainFacts]:
        return list(self._rights(Caller.right))

    @cached_property
    def page_domains(self) -> list[DomainFacts]:
        return list(self._rights(Caller.page_right))

    @cached_property
    def curated_domains(self) -> list[DomainFacts]:
        return [one for one, right in self._rights(Caller.page_right).items() if right == PageRight.CURATE]

    @property
    def curates_any(self) -> bool:
        return bool(self.curated_domains)

    @cached_property
    def _own_memo(self) -> dict[object, object]:
        return {}

    def _rights(self, judge: Callable[[Caller, DomainFacts], int]) -> dict[DomainFacts, int]:
        """Every screen lists these. Outside a run they change only with the readers, or as a list ages."""
        domains = self.snapshot.domains.values()
        governed = (domain for domain in domains if domain.repo) if self.snapshot.has_app else ()
        key = (judge, self.reader, *filter(self._closed, governed))
        memo = self.snapshot.memo if self.run_domains is None else self._own_memo
        if key not in memo:
            memo[key] = {domain: right for domain in domains if (right := judge(self, domain))}
        return cast(dict[DomainFacts, int], memo[key])

    # Fetching is checking, and hidden is missing

    def domain(self, name: str) -> DomainFacts:
        """A domain whose engrams it reads."""
        domain = self.snapshot.domains.get(name)
        if domain is None or not self.right(domain):
            raise no_such_domain(name)
        return domain

    def page_domain(self, name: str) -> DomainFacts:
        """A domain whose pages it reads, if there are any."""
        domain = self.snapshot.domains.get(name)
        if domain is None or not self.page_right(domain):
            raise no_such_domain(name)
        return domain

    def writable_domain(self, name: str) -> DomainFacts:
        """A domain whose engrams it edits."""
        self._check_write(name)
        if self.right(domain := self.domain(name)) < Right.EDITOR:
            raise self._too_low(f"you may read {name} but not write to it; ask for the editor level")
        return domain

    def writable_page_domain(self, name: str, needed: PageRight) -> DomainFacts:
        self._check_write(name)
        if self.page_right(domain := self.page_domain(name)) < needed:
            verb = {PageRight.COMMENT: "comment on", PageRight.EDIT: "edit"}.get(needed, "curate")
            raise self._too_low(f"you may not {verb} the pages of {name}; ask one of its curators")
        return domain

    def managed_domain(self, name: str) -> DomainFacts:
        if not self.manages(domain := self.page_domain(name)):
            raise self._too_low(f"only an admin or a manager of {name} may do that")
        return domain

    def require_admin(self) -> None:
        if not self.is_admin:
            raise self._too_low("only an admin may do that")

    def _check_write(self, name: str) -> None:
        if self.run_domains is not None and name not in self.run_domains:
            works_on = ", ".join(self.run_domains) or "no domain"
            raise OutsideRun(f"this run works on {works_on} and cannot write to {name}")
        if self.snapshot.read_only:
            raise Forbidden("this server is read-only")

    def _too_low(self, message: str) -> Forbidden | Unauthenticated:
        return Unauthenticated("sign in first") if self.reader == VISITOR else Forbidden(message)


@contextmanager
def locked(caller: Caller) -> Iterator[Caller]:
    """The write lock. It gives the caller afresh, and no access changes until the block ends.

    Check inside it, keep it short, and call no other server under it.
    """
    if caller.viewed_by:
        raise Forbidden(f"you are viewing as {caller.name}, which changes nothing")
    with epoch.held() as stamp:
        yield caller.refreshed(stamp)
