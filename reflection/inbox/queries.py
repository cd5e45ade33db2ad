"""One person's inbox, what they watch, and whom they can be offered to mention."""

import heapq
import re
from itertools import islice
from typing import NamedTuple

from django.db.models import Q

from crystalline_web import mail
from crystalline_web.access import rule
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import PageRight, Person
from crystalline_web.accounts.models import Account
from crystalline_web.errors import Forbidden, Unauthenticated
from reflection import projection
from reflection.inbox import mentions
from reflection.inbox.lines import Line, lines
from reflection.inbox.models import Notice, Preference, Watch
from reflection.models import Page
from reflection.queries import pages

_OFFERED = 8
_PAGES_WITH_NAMES = 30


class Watched(NamedTuple):
    domain: str
    # Empty for all of the domain's pages.
    path: str
    title: str
    on: bool


class Watching(NamedTuple):
    title: str
    page: bool
    domain: bool


class Settings(NamedTuple):
    email: str
    review: bool
    address: str
    server_sends: bool


def owner_of_inbox(caller: Caller) -> Person:
    if caller.account is None or not caller.identified:
        raise Unauthenticated("sign in first")
    if caller.session:
        raise Forbidden("an inbox is a person's, in a browser")
    return caller.account


def inbox(caller: Caller, *, unread: bool = False, offset: int = 0, limit: int = 50) -> list[Line]:
    """Newest first."""
    rows = Notice.objects.filter(account=owner_of_inbox(caller).id)
    notices = (rows.filter(read=False) if unread else rows).order_by("-until", "thread")
    found = islice(lines(caller, list(notices)), offset, offset + limit)
    return sorted(found, key=lambda line: -line.at)


def settings(caller: Caller) -> Settings:
    account = owner_of_inbox(caller).id
    chosen = Preference.objects.filter(account=account).first() or Preference()
    address = Account.objects.values_list("email", flat=True).get(pk=account)
    return Settings(chosen.email, chosen.review, address, mail.configured())


def watching(caller: Caller, domain: str, path: str) -> Watching:
    seen = projection.see(caller, domain, path)
    rows = Watch.objects.filter(account=owner_of_inbox(caller).id, domain=seen.domain.id)
    rows = rows.filter(Q(page=seen.page.id) | Q(page=None))
    choices: dict[int | None, bool] = dict(rows.values_list("page", "on"))
    whole = choices.get(None, False)
    return Watching(seen.title, choices.get(seen.page.id, whole), whole)


def watched(caller: Caller) -> list[Watched]:
    """Each domain whose pages the caller reads, then the single pages that they watch."""
    rows = Watch.objects.filter(account=owner_of_inbox(caller).id, on=True)
    chosen: set[tuple[int, int | None]] = set(rows.values_list("domain", "page"))
    domains = [Watched(one.name, "", one.name, (one.id, None) in chosen) for one in pages.reflecting(caller)]
    seen = pages.seen_pages(caller, {page for _, page in chosen if page})
    return domains + [Watched(one.domain.name, one.page.path, one.title, True) for one in seen]


def people(caller: Caller, domain: str, path: str, typed: str) -> list[tuple[str, str]]:
    """Names, each with its label, that start with what was typed.

    A domain's managers may know its readers. Anyone else gets the names that its pages show them
    anyway, whether or not those people still read it, since that is not theirs to learn.
    """
    place = caller.writable_page_domain(domain, PageRight.COMMENT)
    names, accounts = _names_shown(caller, domain, path), caller.snapshot.accounts
    near = set(names)
    if caller.manages(place):
        names |= {accounts[one].name for one in rule.page_readers(caller.snapshot, place) if one > 0}
    start = typed.casefold()
    labelled = ((name, caller.snapshot.display_name(name)) for name in names)
    fitting = (
        (name, label)
        for name, label in labelled
        if name != caller.name and any(one.startswith(start) for one in (name, *label.casefold().split()))
    )
    return heapq.nsmallest(_OFFERED, fitting, key=lambda one: (one[0] not in near, one))


def _names_shown(caller: Caller, domain: str, path: str) -> set[str]:
    latest = heapq.nlargest(_PAGES_WITH_NAMES, pages.tree(caller, domain), lambda one: one.changed_at)
    rows = Page.objects.filter(domain=caller.page_domain(domain).id, gone=False)
    ids = rows.filter(path__in=[path.replace("\0", ""), *(one.path for one in latest)])
    names = set()
    for seen in pages.seen_pages(caller, set(ids.values_list("id", flat=True))):
        entries = [entry for thread in seen.threads.values() for entry in thread.entries]
        names |= {entry.author for entry in entries if entry.author_kind == "person"}
        names |= {
            one.author for one in seen.sections.values() if one.author_kind == "person" and not one.empty
        }
    return {name for name in names if re.fullmatch(mentions.NAME, name) and name != "owner"}
