"""Opening, answering, resolving and reopening threads. What people say there gets no source check."""

import secrets
from dataclasses import replace

from crystalline_web import limits
from crystalline_web.access.caller import Caller, locked
from crystalline_web.access.facts import PageRight
from crystalline_web.engrams.dates import utc
from crystalline_web.errors import Conflict, Forbidden, Invalid
from crystalline_web.markup import nesting
from crystalline_web.markup.sections import TOP
from reflection import index
from reflection.actions.desk import Desk
from reflection.format import anchors, edits, paths, threadfile
from reflection.format.content import Entry, Thread
from reflection.projection import Seen
from reflection.queries import threads
from reflection.queries.threads import Placed

_QUOTE_CHARACTERS = 2000


def open_thread(
    caller: Caller,
    domain: str,
    path: str,
    text: str,
    *,
    section: str | None = None,
    quote: str = "",
    occurrence: int = 1,
    answers_feedback: bool = False,
    becomes: str | None = None,
) -> Placed:
    """On a whole section, or on one occurrence of `quote` in `anchors.quotable` of it.

    With `becomes`, the thread suggests that text in the section's place.
    """
    limits.check("the quote", len(quote), _QUOTE_CHARACTERS, "characters")
    with locked(caller) as caller:
        desk = Desk.open(caller, domain, path, PageRight.COMMENT)
        holding = (
            one for one in desk.seen.sections.values() if quote and _found(anchors.quotable(one), quote)
        )
        part = desk.seen.section(section or next((one.id for one in holding), TOP))
        exact = _found(anchors.quotable(part), quote) if quote.strip() else ""
        count = len(anchors.occurrences(anchors.quotable(part), exact)) if exact else 0
        if quote.strip() and not 0 < occurrence <= count:
            raise Invalid(f"that quote stands {count} times in the section; quote its words as they are now")
        # Until the heading has its id in the file, the heading stands in for it.
        marked = part.id == TOP or f"r:{part.id}".encode() in (desk.disk.page or b"").lower()
        alone = [one.heading for one in desk.content.sections].count(part.heading) == 1
        where = ("", part.heading) if alone and part.heading and not marked else (part.id, "")
        feedback = (
            answers_feedback
            and caller.session is not None
            and caller.page_right(desk.domain) == PageRight.CURATE
        )
        thread = Thread(
            f"t-{secrets.token_hex(4)}", *where, exact, occurrence if exact else 1, answers_feedback=feedback
        )
        if becomes is not None:
            thread = replace(thread, was=part.text.strip("\n"), becomes=becomes)
        thread = replace(thread, entries=(_entry(desk, "comment", text),))
        return _saved(desk, threadfile.with_thread(index.text_of(desk.disk.threads), thread), thread.id)


def _found(text: str, quote: str) -> str:
    """The quote as a reader sees it, whether it was taken from the page or from its markdown."""
    return next((one for one in (" ".join(quote.split()), anchors.plain(quote)) if one and one in text), "")


def answer(caller: Caller, domain: str, thread: str, text: str) -> Placed:
    return _add(caller, domain, thread, "comment", text)


def resolve(caller: Caller, domain: str, thread: str, text: str = "") -> Placed:
    return _add(caller, domain, thread, "resolve", text)


def reopen(caller: Caller, domain: str, thread: str, text: str = "") -> Placed:
    return _add(caller, domain, thread, "reopen", text)


def _add(caller: Caller, domain: str, thread_id: str, kind: str, text: str) -> Placed:
    with locked(caller) as caller:
        caller.writable_page_domain(domain, PageRight.COMMENT)
        desk = Desk.open(caller, domain, threads.find(caller, domain, thread_id).path, PageRight.COMMENT)
        if (thread := desk.seen.threads.get(thread_id)) is None:
            raise threads.no_such_thread(thread_id)
        if (thread.status == "open") == (kind == "reopen"):
            raise Conflict(
                "this thread is open already"
                if kind == "reopen"
                else "this thread is resolved; reopen it first"
            )
        if kind == "resolve" and desk.author.kind == "agent" and not _agent_may_resolve(thread):
            raise Forbidden(
                "an agent resolves a person's thread only once a person has replied to its answer"
            )
        entry = _entry(desk, kind, text)
        return _saved(
            desk, threadfile.with_entry(index.text_of(desk.disk.threads), thread_id, entry), thread_id
        )


def _agent_may_resolve(thread: Thread) -> bool:
    speakers = [entry.author_kind for entry in thread.entries if entry.kind == "comment"] or ["person"]
    return speakers[0] == "agent" or ("agent" in speakers and "person" in speakers[speakers.index("agent") :])


def _entry(desk: Desk, kind: str, text: str) -> Entry:
    limits.check("the comment", len(text.encode(errors="replace")), limits.COMMENT_BYTES)
    text = edits.submitted(text).strip()
    nesting.check(text)
    if kind == "comment" and not text:
        raise Invalid("a comment needs text")
    if desk.author.kind == "agent" and ("[[" in text or "crystalline://" in text.lower()):
        raise Invalid(
            "not every reader of a thread may open engrams, so say it without [[links]] or addresses"
        )
    return Entry(utc(desk.author.at), kind, desk.author.name, desk.author.kind, text)


def _saved(desk: Desk, text: str, thread_id: str) -> Placed:
    if paths.threads_of(desk.path) in desk.disk.problems:
        raise Conflict(
            "this page's threads cannot be read on disk, so nothing is added; a curator can mend them"
        )
    limits.check("this page's threads file", len(text.encode()), index.COMPANION_BYTES)
    page = desk.put(desk.disk._replace(threads=text.encode()), desk.content)
    return Placed(desk.domain.name, desk.path, Seen(desk.caller, desk.domain, page).threads[thread_id])
