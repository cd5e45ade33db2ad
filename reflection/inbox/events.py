"""What a write leaves for the inbox, under the write lock. Its cost depends on the change alone."""

import time
from collections.abc import Iterator

from crystalline_web.access import snapshot as snapshots
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts, Snapshot
from crystalline_web.engrams import sql
from crystalline_web.engrams.dates import utc
from reflection.format.content import Content, Section, Trace
from reflection.inbox import mentions
from reflection.inbox.models import Event, Watch
from reflection.projection import Seen
from reflection.store import Stored

# An older comment that turns up on disk comes from a restore or a mended file, and is no news.
_NEWS_SECONDS = 24 * 3600
_WATCHED = (
    f"SELECT 1 FROM {Watch._meta.db_table} WHERE domain_id = %s AND page_id IS NULL "
    f"UNION ALL SELECT 1 FROM {Watch._meta.db_table} WHERE page_id = %s LIMIT 1"
)


def record(domain: DomainFacts, page: Stored | None, before: Stored | None, caller: Caller | None) -> bool:
    """Whether there is anything to deliver."""
    if (row := page or before) is None or not row.trusted:
        return False
    actor = caller.reader if caller and caller.account and caller.session is None else 0
    if page is None:
        found = [Event(kind=Event.Kind.DELETED)]
    else:
        snapshot = caller.snapshot if caller else snapshots.current()
        old = before.content if before and before.trusted else None
        # A page that is first found on disk may be years old, and so may the names in it.
        found = list(_sections(snapshot, old, page.content, names_count=bool(caller or before)))
        found += _entries(snapshot, old or Content(), page.content)
    personal = actor or any(event.thread or event.mentioned for event in found)
    if not found or not (personal or sql.rows(_WATCHED, domain.id, row.id)):
        return False
    now = time.time()
    for event in found:
        event.domain_id, event.page_id, event.at, event.actor = domain.id, row.id, now, actor
    Event.objects.bulk_create(found)
    return True


def _sections(snapshot: Snapshot, old: Content | None, new: Content, *, names_count: bool) -> Iterator[Event]:
    earlier = old.by_id if old else {}
    for section in new.sections:
        was = earlier.get(section.id, Section(section.id))
        if was.trace.key == section.trace.key:
            continue
        if section.empty:
            yield Event(kind=Event.Kind.REMOVED, section=was.id, trace=was.trace)
            continue
        named = set(mentions.mentioned(snapshot, section.text)) if names_count else set()
        named.difference_update(mentions.mentioned(snapshot, was.text) if named else ())
        kind = Event.Kind.CHANGED if old else Event.Kind.CREATED
        yield Event(kind=kind, section=section.id, trace=section.trace, mentioned=sorted(named))
    for was in earlier.values():
        if was.id not in new.by_id:
            yield Event(kind=Event.Kind.REMOVED, section=was.id, trace=was.trace)


def _entries(snapshot: Snapshot, old: Content, new: Content) -> Iterator[Event]:
    had, recent = {one.id: len(one.entries) for one in old.threads}, utc(time.time() - _NEWS_SECONDS)
    for thread in new.threads:
        for number in range(had.get(thread.id, 0), len(thread.entries)):
            if (entry := thread.entries[number]).at >= recent and len(thread.id) <= 64:
                named = mentions.mentioned(snapshot, entry.text)
                yield Event(kind=Event.Kind.ENTRY, thread=thread.id, entry=number, mentioned=named)


def is_news(seen: Seen, event: Event) -> bool:
    """Whether it is another's doing, and all that it refers to is this caller's to read right now."""
    if event.actor == seen.caller.reader or event.kind == Event.Kind.DELETED:
        return False
    if event.thread:
        thread = seen.threads.get(event.thread)
        if thread is None or event.entry >= len(thread.entries):
            return False
        entry = thread.entries[event.entry]
        return (entry.author, entry.author_kind) != (seen.caller.name, "person")
    withheld = event.section in seen.content.by_id and event.section not in seen.sections
    return not withheld and seen.shows(Trace.load(event.trace))
