"""Pointing people to events, in a job. Only those concerned are looked at, each through the projection."""

import time
from collections.abc import Collection, Sequence
from itertools import groupby

from django.db import transaction
from django.db.models import F, Q, Value
from django.db.models.functions import Coalesce, Greatest

from crystalline_web import mail
from crystalline_web.access import snapshot as snapshots
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts, Snapshot
from crystalline_web.errors import NotFound
from reflection import store
from reflection.format.content import Content, Thread
from reflection.inbox import events
from reflection.inbox.models import Event, Notice, Watch
from reflection.judge import Judge
from reflection.projection import Seen
from reflection.store import Stored

KEPT_SECONDS = 60 * 24 * 3600
_BATCH = 2000


def deliver(domain_id: int) -> None:
    waiting = Event.objects.filter(domain=domain_id, delivered=False).order_by("id")
    while batch := list(waiting[:_BATCH]):
        snapshot, pages = snapshots.current(), store.by_ids({event.page_id for event in batch})
        domain = snapshot.domains_by_id.get(domain_id)
        batch.sort(key=_subject)
        for (page, _), alike in groupby(batch, _subject):
            together = list(alike)
            told = _audience(snapshot, domain, pages.get(page), together) if domain else {}
            with transaction.atomic():
                _follow_own_work(snapshot, together)
                for (since, until), accounts in told.items():
                    notify(accounts, domain_id, page, together[0].thread, since, until)
                Event.objects.filter(pk__in=[event.pk for event in together]).update(delivered=True)


def _subject(event: Event) -> tuple[int, str]:
    return event.page_id, event.thread


def _audience(
    snapshot: Snapshot, domain: DomainFacts, page: Stored | None, together: Sequence[Event]
) -> dict[tuple[float, float], list[int]]:
    """Accounts, by the times of the first and the last event that is news to them."""
    watching = _watchers(domain.id, together[0].page_id)
    thread = (
        next((one for one in page.content.threads if one.id == together[0].thread), None) if page else None
    )
    involved = set() if page is None or thread is None else _involved(snapshot, page.content, thread)
    judge, told = Judge(snapshot, domain, together[0].page_id), dict[tuple[float, float], list[int]]()
    for reader in watching.union(involved, *(event.mentioned for event in together)):
        caller = Caller(snapshot, reader, "job")
        if not caller.account or not caller.page_right(domain):
            continue
        # Whoever only watches hears of comments, and not of each thread that is resolved or reopened.
        meant = [
            event
            for event in _since_own_entry(together, reader)
            if reader in involved
            or reader in event.mentioned
            or (reader in watching and _is_for_watchers(event, thread))
        ]
        if times := [event.at for event in _news(caller, domain, page, judge, meant)]:
            told.setdefault((min(times), max(times)), []).append(reader)
    return told


def _since_own_entry(together: Sequence[Event], reader: int) -> Sequence[Event]:
    own = [at for at, event in enumerate(together) if event.thread and event.actor == reader]
    return together[own[-1] :] if own else together


def _is_for_watchers(event: Event, thread: Thread | None) -> bool:
    entries = thread.entries[event.entry :] if thread else ()
    return not entries or entries[0].kind == "comment"


def _news(
    caller: Caller, domain: DomainFacts, page: Stored | None, judge: Judge, meant: list[Event]
) -> list[Event]:
    if page is None:
        return [one for one in meant if one.kind == Event.Kind.DELETED and one.actor != caller.reader]
    try:
        seen = Seen(caller, domain, page, judge)
    except NotFound:
        return []
    return [event for event in meant if events.is_news(seen, event)]


def _watchers(domain: int, page: int) -> set[int]:
    rows = Watch.objects.filter(Q(page=page) | Q(domain=domain, page=None))
    choices = rows.order_by(F("page").asc(nulls_first=True)).values_list("account", "on")
    return {account for account, on in dict(choices).items() if on}


def people_in(content: Content, thread: Thread) -> set[str]:
    """Those who spoke, and those whose change an agent asks about."""
    names = {entry.author for entry in thread.entries if entry.author_kind == "person"}
    section = content.by_id.get(thread.section)
    if thread.answers_feedback and section and isinstance(by := section.record.get("changed_by"), list):
        names.update(map(str, by))
    return names


def _involved(snapshot: Snapshot, content: Content, thread: Thread) -> set[int]:
    return {found.id for name in people_in(content, thread) if (found := snapshot.account(name))}


def _follow_own_work(snapshot: Snapshot, together: Sequence[Event]) -> None:
    """Whoever edits a page watches it, unless they chose otherwise. Whoever replies has read the thread."""
    for actor, last in {event.actor: event for event in together if event.actor in snapshot.accounts}.items():
        if last.thread:
            own = Notice.objects.filter(account=actor, page=last.page_id, thread=last.thread)
            own.update(read=True, mail_since=None)
        elif last.kind != Event.Kind.DELETED:
            Watch.objects.get_or_create(account_id=actor, domain_id=last.domain_id, page_id=last.page_id)


def notify(
    accounts: Collection[int], domain: int, page: int | None, thread: str, since: float, until: float
) -> None:
    """Start each account's line on this subject anew, or lengthen the one that is still unread."""
    mail_since = since if mail.configured() else None
    rows = Notice.objects.filter(domain=domain, page=page, thread=thread, account__in=accounts)
    earliest = Coalesce("mail_since", Value(mail_since)) if mail_since else None
    rows.filter(read=False).update(until=Greatest("until", Value(until)), mail_since=earliest)
    fresh = {"since": since, "until": until, "read": False, "mail_since": mail_since}
    rows.filter(read=True).update(**fresh)
    new = set(accounts) - set(rows.values_list("account", flat=True))
    Notice.objects.bulk_create(
        (Notice(account_id=one, domain_id=domain, page_id=page, thread=thread, **fresh) for one in new),
        ignore_conflicts=True,
    )


def forget_old() -> None:
    oldest = time.time() - KEPT_SECONDS
    Event.objects.filter(at__lt=oldest).delete()
    Notice.objects.filter(until__lt=oldest).delete()
