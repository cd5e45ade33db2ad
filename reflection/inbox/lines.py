"""A notice as the line that its reader may be told right now. The inbox and email both start here."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from django.db.models import Q
from django.utils.text import Truncator

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts, PageRight
from crystalline_web.fluid import addresses
from crystalline_web.markup.sections import TOP
from reflection import projection, readers
from reflection.format import anchors, threadfile
from reflection.format.content import Thread
from reflection.inbox import delivery, events
from reflection.inbox.models import Event, Notice, ReviewItem
from reflection.models import Page
from reflection.projection import Seen
from reflection.queries import pages, review, sight
from reflection.queue import revisions

_BATCH = 100
_EXCERPT = 200
_NAMED = 3
ICONS = {
    "mention": "at-symbol",
    "answer": "chat-bubble-left-right",
    "comment": "chat-bubble-left",
    "suggestion": "light-bulb",
    "change": "pencil",
    "review": "clipboard-document-check",
}


class Line(NamedTuple):
    # One of ICONS.
    kind: str
    headline: str
    excerpt: str
    url: str
    at: float
    domain: str
    # Empty for a domain's Review.
    path: str = ""
    thread: str = ""
    read: bool = False
    # Sent back to mark it as read. Later than `at` when its last news has been settled or closed since.
    until: float = 0

    @property
    def icon(self) -> str:
        return ICONS[self.kind]

    @property
    def personal(self) -> bool:
        return self.kind in ("mention", "answer")


def lines(caller: Caller, notices: Sequence[Notice]) -> Iterator[Line]:
    """In the notices' order, without those that have nothing left which the caller may read."""
    served = {domain.id: domain for domain in pages.reflecting(caller)} if notices else {}
    notices = [notice for notice in notices if notice.domain_id in served]
    for start in range(0, len(notices), _BATCH):
        batch = notices[start : start + _BATCH]
        happened = _events(batch)
        ids = {page for page, _ in happened}
        seen = {one.page.id: one for one in pages.seen_pages(caller, ids)} if ids else {}
        gone = Page.objects.filter(pk__in=ids - seen.keys(), gone=True, trusted=True)
        deleted = dict(gone.values_list("id", "path"))
        waiting_in = _new_in_reviews(caller, served, [one for one in batch if one.page_id is None])
        for notice in batch:
            domain, page = served[notice.domain_id], notice.page_id
            if page is None:
                line = _review(domain, waiting_in.get(domain.id, []))
            elif page in seen:
                news = [one for one in happened[page, notice.thread] if events.is_news(seen[page], one)]
                line = (_thread if notice.thread else _page)(seen[page], news) if news else None
            else:
                line = _deleted(caller, domain, deleted.get(page), happened[page, notice.thread])
            if line:
                yield line._replace(read=notice.read, until=notice.until)


def _events(notices: Sequence[Notice]) -> dict[tuple[int, str], list[Event]]:
    spans = [
        Q(page=one.page_id, thread=one.thread, at__range=(one.since, one.until))
        for one in notices
        if one.page_id
    ]
    found = defaultdict(list)
    for event in Event.objects.filter(reduce(or_, spans)).order_by("id") if spans else ():
        found[event.page_id, event.thread].append(event)
    return found


def _short(markdown: str) -> str:
    return Truncator(anchors.plain(markdown[: 10 * _EXCERPT])).chars(_EXCERPT)


def _some(names: Sequence[str]) -> str:
    named = list(dict.fromkeys(filter(None, names)))
    return ", ".join(named[:_NAMED]) + (f" and {len(named) - _NAMED} more" if named[_NAMED:] else "")


def _on(seen: Seen, kind: str, headline: str, excerpt: str, anchor: str, news: list[Event]) -> Line:
    domain, path = seen.domain.name, seen.page.path
    url = addresses.page(domain, path) + (anchor and f"#{anchor}")
    return Line(kind, headline, excerpt, url, news[-1].at, domain, path, news[-1].thread)


def _thread(seen: Seen, news: list[Event]) -> Line:
    caller, thread = seen.caller, seen.threads[news[0].thread]
    naming = [event for event in news if caller.reader in event.mentioned]
    number = (naming or news)[-1].entry
    entry = thread.entries[number]
    who = caller.snapshot.display_name(entry.author)
    involved = caller.name in delivery.people_in(seen.content, thread)
    if naming:
        kind, headline = "mention", f"{who} mentioned you on {seen.title}"
    elif involved and entry.author_kind == "agent" and thread.waiting_on == "people":
        kind, headline = "answer", f"Answered, waiting for you on {seen.title}"
    else:
        kind = "answer" if involved else "suggestion" if thread.suggests else "comment"
        headline = f"{who} {_deed(thread, number)} on {seen.title}"
    said = _short(threadfile.label_of(entry.text).subject)
    earlier = f" ({len(news) - 1} more in this thread)" * (len(news) > 1)
    return _on(seen, kind, headline, (said + earlier).strip(), thread.id, news)


def _deed(thread: Thread, number: int) -> str:
    if number == 0:
        return "suggested a change" if thread.suggests else "commented"
    what = "a suggestion" if thread.suggests else "a thread"
    closed = "closed" if thread.suggests else "resolved"
    deeds = {"comment": "replied", "resolve": f"{closed} {what}", "reopen": f"reopened {what}"}
    return deeds[thread.entries[number].kind]


def _page(seen: Seen, news: list[Event]) -> Line:
    caller = seen.caller
    standing = [(one, seen.sections[one.section]) for one in news if one.section in seen.sections]
    for event, section in reversed(standing):
        if caller.reader in event.mentioned:
            headline = f"You are mentioned on {seen.title}"
            return _on(seen, "mention", headline, _short(section.text), f"s-{section.id}", news)
    # Who changed a section last is the projection's to say. An agent or the disk has no account.
    people = caller.snapshot.accounts
    authors = [people[one.actor].label for one in news if one.actor in people]
    authors += [one.author for event, one in standing if not event.actor and one.author_kind == "agent"]
    verb = "created" if news[0].kind == Event.Kind.CREATED else "changed"
    headline = f"{_some(authors)} {verb} {seen.title}" if any(authors) else f"{seen.title} was {verb}"
    headings = _some([one.heading or "The top" for _, one in standing])
    removed = len({one.section for one in news} - seen.sections.keys())
    gone = f"{removed} section{'s' * (removed > 1)} removed" if removed else ""
    excerpt = "; ".join(filter(None, [headings, gone]))
    first = next((f"s-{one.id}" for _, one in standing if one.id != TOP and verb == "changed"), "")
    return _on(seen, "change", headline, excerpt, first, news)


def _deleted(caller: Caller, domain: DomainFacts, path: str | None, happened: list[Event]) -> Line | None:
    """A page that is gone has no projection, so it goes by its path, which all its readers saw."""
    ends = [one for one in happened if one.kind == Event.Kind.DELETED and one.actor != caller.reader]
    if not path or not ends:
        return None
    url = addresses.in_domain(domain.name, "reflection")
    return Line(
        "change", f"{projection.name_of(path)} was deleted", path, url, ends[-1].at, domain.name, path
    )


def _review(domain: DomainFacts, items: list[tuple[float, str]]) -> Line | None:
    if not items:
        return None
    headline = f"{len(items)} new item{'s' * (len(items) > 1)} in the Review of {domain.name}"
    url, titles = addresses.in_domain(domain.name, "reflection/review"), [title for _, title in items]
    return Line("review", headline, _some(titles), url, max(items)[0], domain.name)


def _new_in_reviews(
    caller: Caller, served: dict[int, DomainFacts], notices: Sequence[Notice]
) -> dict[int, list[tuple[float, str]]]:
    """By domain id, the time and page title of each item told of that is still in the caller's own Review.

    The sidebar asks on every screen, so the answer is kept.
    """

    def still_open(pk: int) -> list[tuple[float, str]]:
        rows = ReviewItem.objects.filter(domain=pk, at__range=spans[pk]).exclude(cause=caller.reader)
        told = {
            fingerprint: at
            for fingerprint, at, curators in rows.values_list("fingerprint", "at", "curators")
            if caller.reader in readers.read(curators)
        }
        found = review.open_items(caller, [served[pk]]) if told else []
        items = {one.fingerprint: one for one in found}
        return [(told[key], one.title or "") for key, one in items.items() if key in told]

    spans = {
        one.domain_id: (one.since, one.until)
        for one in notices
        if caller.page_right(served[one.domain_id]) == PageRight.CURATE
    }
    if not spans:
        return {}
    now = revisions.current()
    tokens = {pk: (span, now.all.get(pk)) for pk, span in spans.items()}
    return sight.kept(caller, "inbox", now).by_key(
        spans, tokens, lambda ids: {pk: still_open(pk) for pk in ids}
    )
