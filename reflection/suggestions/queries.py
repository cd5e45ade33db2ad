"""Suggestions as they stand against today's text. All of it is made from the projection."""

from typing import NamedTuple

from crystalline_web.access.caller import Caller
from crystalline_web.errors import NotFound
from crystalline_web.markup import sections
from reflection import projection
from reflection.format.content import Thread
from reflection.projection import PageView
from reflection.queries import pages, threads
from reflection.suggestions import wording


class Proposal(NamedTuple):
    # ready, stale (its words have changed), present (the text says so already) or closed
    state: str
    # While it is ready, today's text and what accepting makes of it; otherwise the two that it was made with.
    old: str
    new: str
    is_own: bool

    @property
    def basis(self) -> str:
        """Sent back with Accept, so that only the change that was shown is made."""
        return sections.digest(f"{self.old}\0{self.new}")[:16]

    @property
    def brief(self) -> tuple[tuple[str, str], ...]:
        """Without the heading, unless that changes too."""
        heading = self.old[: self.old.find("\n") + 1] if self.old.startswith("## ") else ""
        if heading and self.new.startswith(heading):
            return wording.in_brief(*(text[len(heading) :].lstrip("\n") for text in (self.old, self.new)))
        return wording.in_brief(self.old, self.new)


class Listed(NamedTuple):
    path: str
    title: str
    heading: str
    thread: Thread
    proposal: Proposal


def against(caller: Caller, thread: Thread, text: str | None) -> Proposal:
    """`text` is its section's today, or None if that is gone."""
    first = thread.entries[0]
    is_own = (first.author, first.author_kind) == (caller.name, "person")
    if thread.status != "open":
        return Proposal("closed", thread.was, thread.becomes, is_own)
    now = (text or "").strip("\n")
    result = None if text is None else wording.carried_over(thread.was, thread.becomes, now)
    if result is None or result == now:
        return Proposal("stale" if result is None else "present", thread.was, thread.becomes, is_own)
    return Proposal("ready", now, result, is_own)


def proposal(caller: Caller, page: PageView, thread: Thread) -> Proposal | None:
    """None for a thread that suggests nothing. It costs no query."""
    if not thread.suggests:
        return None
    texts = (one.text for one in page.sections if one.id == thread.section and not one.withheld)
    return against(caller, thread, next(texts, None))


def no_such_suggestion(thread_id: str) -> NotFound:
    return NotFound(f"there is no suggestion {thread_id!r}")


def find(caller: Caller, domain: str, thread_id: str) -> tuple[PageView, Thread, Proposal]:
    page = pages.read_page(caller, domain, threads.find(caller, domain, thread_id).path)
    for thread in page.threads:
        if thread.id == thread_id and (found := proposal(caller, page, thread)):
            return page, thread, found
    raise no_such_suggestion(thread_id)


def section_text(caller: Caller, domain: str, path: str, section: str) -> tuple[str, str]:
    """What a suggestion starts from, and the name that its section goes by."""
    seen = projection.see(caller, domain, path)
    part = seen.section(section)
    return part.text.strip("\n"), part.heading or seen.title


def still_open(caller: Caller, domain: str) -> list[Listed]:
    """Oldest first."""
    paths = {one.path for one in threads.listed(caller, domain, status="open") if one.thread.suggests}
    found = []
    for seen in (projection.see(caller, domain, path) for path in paths):
        for thread in seen.threads.values():
            if thread.suggests and thread.status == "open":
                part = seen.sections.get(thread.section)
                proposed = against(caller, thread, part.text if part else None)
                heading = part.heading if part else ""
                found.append(Listed(seen.page.path, seen.title, heading, thread, proposed))
    return sorted(found, key=lambda one: (one.thread.entries[0].at, one.path, one.thread.id))
