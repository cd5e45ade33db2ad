"""What the rule is asked about: plain values, with no Django and no I/O."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from crystalline_web.config import Origin

# Readers without an account. Accounts have ids above zero.
NEWCOMER = -1
VISITOR = -2
OPEN_TIER = -3

# Readers of a repository whom no collaborator list names. GitHub's ids are above zero.
ENTERPRISE = -1
EVERYONE = -2

FRESH_SECONDS = 300
USABLE_SECONDS = FRESH_SECONDS + 3600

Readers = frozenset[int]


class Right(IntEnum):
    """On a domain's engrams."""

    NONE = 0
    VIEWER = 1
    EDITOR = 2


class PageRight(IntEnum):
    NONE = 0
    READ = 1
    COMMENT = 2
    EDIT = 3
    CURATE = 4


@dataclass(frozen=True, slots=True)
class Person:
    id: int
    name: str
    role: str = "viewer"
    reflection: str = ""
    active: bool = True
    github_id: int | None = None
    display: str = ""

    @property
    def is_admin(self) -> bool:
        return self.active and self.role == "admin"

    @property
    def label(self) -> str:
        return self.display or self.name


@dataclass(frozen=True, slots=True)
class Grant:
    level: str = "none"
    reflection: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class Repo:
    """A repository by its last complete answer."""

    id: int
    name: str
    # Host and numeric id once known, so that it survives a rename and not the reuse of a name.
    identity: str
    visibility: str = ""
    collaborators: Mapping[int, str] = field(default_factory=dict)

    @property
    def public(self) -> bool:
        return self.visibility == "public"

    @property
    def readers(self) -> Readers:
        if self.public:
            return frozenset([EVERYONE])
        unnamed = [] if self.visibility == "private" else [ENTERPRISE]
        return frozenset([*self.collaborators, *unnamed])


@dataclass(frozen=True, slots=True)
class Heard:
    """When GitHub answered about a repository. A time of 0 means that it never has."""

    seen_at: float = 0
    listed_at: float = 0
    # When GitHub last announced a change. An earlier answer releases nothing new, however young it is.
    doubted_at: float = 0


@dataclass(frozen=True, slots=True, eq=False)
class DomainFacts:
    id: int
    name: str
    root: Path = Path()
    private: bool = False
    owner: int | None = None
    grants: Mapping[int, Grant] = field(default_factory=dict)
    repo: Repo | None = None
    origin: Origin | None = None
    virtual: bool = False


@dataclass(frozen=True, slots=True)
class LeaseFacts:
    domain: str
    loop: str
    # None is the machine owner.
    account: int | None
    expires_at: float
    credential: str = ""


@dataclass(frozen=True, slots=True)
class Audience:
    """Everyone whom a domain's pages reach at one moment, as a yes records them."""

    accounts: Readers
    repository: str = ""
    github: Readers = frozenset()

    @property
    def everyone(self) -> bool:
        return VISITOR in self.accounts or EVERYONE in self.github


class Stamp(NamedTuple):
    """An epoch. `clock` alone moves when only a lease has changed, or the age of an answer from GitHub."""

    readers: str = ""
    clock: str = ""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """All that decides access, as it stood at one epoch."""

    accounts: Mapping[int, Person]
    # The domains that this machine serves, by name, in the configuration's order.
    domains: Mapping[str, DomainFacts]
    anonymous: bool = False
    open_tier: bool = False
    has_app: bool = False
    agent_identity: Person | None = None
    read_only: bool = False
    leases: tuple[LeaseFacts, ...] = ()
    # By repository id.
    heard: Mapping[int, Heard] = field(default_factory=dict)
    # Account ids by the hash of a bearer token.
    tokens: Mapping[str, int] = field(default_factory=dict)
    # Why a configured domain is not served, by name.
    refused: Mapping[str, str] = field(default_factory=dict)
    epoch: Stamp = field(default_factory=Stamp)
    # It lasts for as long as `epoch.readers` does, so nothing in it may rest on `leases` or on an age.
    memo: dict[object, object] = field(default_factory=dict, repr=False)

    def account(self, name: str) -> Person | None:
        return self._by_name.get(name.strip().lower())

    def display_name(self, name: str) -> str:
        """An author who has no account, such as an agent, keeps the name."""
        return person.label if (person := self.account(name)) else name

    @cached_property
    def _by_name(self) -> dict[str, Person]:
        return {person.name: person for person in self.accounts.values()}

    @cached_property
    def domains_by_id(self) -> dict[int, DomainFacts]:
        return {domain.id: domain for domain in self.domains.values()}
