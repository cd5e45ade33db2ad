"""The share question: what a person is shown, and what makes their answer a yes."""

import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.core import signing
from django.utils.crypto import salted_hmac

from crystalline_web.access import rule
from crystalline_web.access.actions.change import audit
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import OPEN_TIER, VISITOR, DomainFacts
from crystalline_web.errors import ReadersChanged, Refusal, SourceTooWide
from reflection import readers
from reflection.format.content import Section
from reflection.models import Answered, Yes

SECONDS = 600
BOX = "Yes, share it with these readers"
_SALT = "share question"

# The sections that a yes would release, by the name of the domain that they draw on.
Wanted = Mapping[str, Sequence[Section]]


class Shown(NamedTuple):
    text: str
    # Words of it that repeat an engram, each with that engram's address.
    copied: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Question:
    title: str
    # Who reads the page, in plain words.
    readers: str
    sections: tuple[Shown, ...]
    warning: str
    # Sent back with a yes. It binds the yes to this person, text and set of readers, for ten minutes.
    basis: str
    box: str = BOX

    @property
    def text(self) -> str:
        """All of it, for a client that shows one message."""
        copied = [
            f'It repeats {address}: "{words}"' for one in self.sections for address, words in one.copied
        ]
        texts = [one.text for one in self.sections]
        return "\n\n".join([self.readers, "The text to share:", *texts, *copied, self.warning])


class NeedsYes(Refusal):
    """A refusal that this caller's yes would lift: ask, then call again with `question.basis`."""

    def __init__(self, refusal: Refusal, question: Question) -> None:
        super().__init__(refusal.message, **refusal.details)
        self.code, self.question = refusal.code, question


def ask(caller: Caller, domain: DomainFacts, path: str, wanted: Wanted) -> Question:
    names = " and ".join(wanted)
    shown = {one.id: one for sections in wanted.values() for one in sections}
    claim = [*_bound_to(caller, domain, path, wanted), _readers_mark(caller, domain), secrets.token_hex(16)]
    return Question(
        f"Share text from {names} on a page more people may read?",
        _who_reads(caller, domain, path, wanted),
        tuple(_shown(one, wanted) for one in shown.values()),
        "If you agree, all of those readers can read this text. Whoever may not read "
        f"{names} is not told the names of its sources. Agree only if you mean to share it.",
        signing.dumps(claim, salt=_SALT),
    )


def _shown(section: Section, wanted: Wanted) -> Shown:
    copied = (one for one in section.sources if one.passage and one.domain in wanted)
    return Shown(
        section.all_text.strip("\n"), tuple((f"{one.domain}:{one.engram}", one.passage) for one in copied)
    )


def _who_reads(caller: Caller, domain: DomainFacts, path: str, wanted: Wanted) -> str:
    reached = rule.audience(caller.snapshot, domain).accounts
    count = len(reached) - len(reached & {VISITOR, OPEN_TIER})
    groups = [f"the {count} account{'s' * (count != 1)} that may read {domain.name}"]
    groups += ["every visitor, without signing in"] * (VISITOR in reached)
    groups += ["any agent that reaches this server"] * (OPEN_TIER in reached)
    if repo := domain.repo:
        who = {"public": "anyone at all, since all can read", "private": "the people who can read"}
        reach = who.get(repo.visibility, "everyone in the enterprise who can read")
        groups.append(f"{reach} the GitHub repository {repo.name}, where this page is backed up")
    sentences = [f"The page {path} in {domain.name} is read by {', and by '.join(groups)}."]
    for name in wanted:
        verdict = rule.verdict(caller.snapshot, domain, caller.snapshot.domains[name])
        sentences += [f"Fewer people may read {name}."] * bool(verdict.accounts)
        if verdict.reason == rule.Reason.NOT_ON_GITHUB:
            sentences.append(f"{name} is not on GitHub.")
        elif verdict.github and repo:
            sentences.append(f"Some who can read {repo.name} cannot read the repository of {name}.")
    return " ".join(sentences)


def _mark(*parts: object) -> str:
    return salted_hmac(_SALT, repr(parts), algorithm="sha256").hexdigest()[:32]


def _bound_to(caller: Caller, domain: DomainFacts, path: str, wanted: Wanted) -> tuple[str, str]:
    texts = sorted(
        (name, dict(one.trace.draws_on)[name]) for name, sections in wanted.items() for one in sections
    )
    return _mark(caller.reader, domain.name, path), _mark(texts)


def _readers_mark(caller: Caller, domain: DomainFacts) -> str:
    today = rule.audience(caller.snapshot, domain)
    return _mark(readers.spell(today.accounts), today.repository, readers.spell(today.github))


def accept(caller: Caller, domain: DomainFacts, path: str, wanted: Wanted, basis: str) -> None:
    """Take one answer as a yes, or refuse it. The caller holds the write lock."""
    try:
        person, text, asked_readers, question = signing.loads(basis, salt=_SALT, max_age=SECONDS)
    except signing.SignatureExpired:
        raise SourceTooWide(
            "the question is more than ten minutes old, so nothing was shared; ask again"
        ) from None
    except signing.BadSignature:
        person = None
    now = _bound_to(caller, domain, path, wanted)
    if person != now[0] or not caller.can_be_asked or Answered.objects.filter(question=question).exists():
        raise SourceTooWide("that answers no open question of yours about this page, so nothing was shared")
    if asked_readers != _readers_mark(caller, domain):
        raise ReadersChanged(
            "who may read this page, or where it is backed up, changed since the person was asked; "
            "ask them again"
        )
    if wanted and text != now[1]:
        raise SourceTooWide(
            "the text is not the one that the person was shown, so nothing was shared; ask again"
        )
    Answered.objects.filter(at__lt=time.time() - 2 * SECONDS).delete()
    Answered.objects.create(question=question, at=time.time())


def record(caller: Caller, domain: DomainFacts, page: int, path: str, wanted: Wanted) -> list[Yes]:
    """Store the yes that `accept` took, once for each source domain."""
    today = rule.audience(caller.snapshot, domain)
    given = []
    for name, sections in wanted.items():
        yes = Yes.objects.create(
            page_id=page,
            source_id=caller.snapshot.domains[name].id,
            giver=caller.reader,
            giver_name=caller.name,
            repository=today.repository,
            accounts=readers.spell(today.accounts),
            github=readers.spell(today.github),
            releases=sorted({dict(one.trace.draws_on)[name] for one in sections}),
        )
        ids = [one.id for one in sections]
        audit(
            caller,
            "yes.give",
            domain.name,
            path,
            source=name,
            sections=ids,
            accounts=yes.accounts,
            github=yes.github,
        )
        given.append(yes)
    return given
