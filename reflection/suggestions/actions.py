"""Suggesting, accepting, declining and withdrawing. Only accepting changes the page."""

from crystalline_web import limits
from crystalline_web.access.caller import Caller, locked
from crystalline_web.access.facts import PageRight
from crystalline_web.errors import Conflict, Forbidden, Invalid
from crystalline_web.markup import nesting, sections
from reflection.actions import threads
from reflection.actions.desk import Desk, under_lock
from reflection.actions.write import Edit, write_on
from reflection.format import edits, paths, threadfile
from reflection.format.content import Section, Thread
from reflection.queries import files
from reflection.queries.threads import Placed, find
from reflection.suggestions import queries, wording
from reflection.suggestions.queries import Proposal

_NOT_READY = {
    "closed": "this suggestion has been decided already",
    "stale": "the words that this suggestion changes have been changed since, so it cannot be accepted",
    "present": "the section already says what this suggestion proposes",
}


class Outdated(Conflict):
    """The words that a suggestion changes were changed while it was being written."""


def suggest(
    caller: Caller, domain: str, path: str, section: str, text: str, *, was: str, note: str = ""
) -> Placed:
    """`text` is what the caller made of `was`. Whatever others changed meanwhile is kept."""
    for sent in (text, was):
        limits.check("a suggestion", len(sent.encode(errors="replace")), limits.COMMENT_BYTES)
    with locked(caller) as caller:
        desk = Desk.open(caller, domain, path, PageRight.COMMENT)
        part = desk.seen.section(section)
        now = part.text.strip("\n")
        limits.check("the section", len(now.encode()), limits.COMMENT_BYTES)
        becomes = wording.carried_over(was.strip("\n"), _as_written(part, text), now)
        if becomes is None:
            raise Outdated("someone changed these words while you were writing")
        if sections.digest(becomes) == part.digest:
            raise Invalid("the section reads like this already; change its text, or write a comment instead")
        nesting.check(becomes)
        # The editor who accepts may see files that the caller does not, and would open them to everyone.
        for file in set(paths.linked_files(path, becomes)) - set(paths.linked_files(path, now)):
            files.locate(caller, desk.domain, file)
        note = note.strip()
        said = note if threadfile.label_of(note).name == "suggestion" else f"suggestion: {note}"
        return threads.open_thread(caller, domain, path, said, section=part.id, becomes=becomes)


def _edit(section: str, text: str) -> Edit:
    operation = "replace_section" if text.strip() else "remove_section"
    return Edit(operation=operation, section=section, content=text)


def _as_written(part: Section, text: str) -> str:
    """The text as a write would leave it, so that the diff shows what accepting does."""
    if sections.digest(text) == part.digest:
        return part.text.strip("\n")
    made = edits.by_section(_edit(part.id, text).operation or "", part, text, [part], (), "")
    # Sent whole, a section keeps its own blank lines; one sent without its heading gets that back.
    return "\n\n".join(one.text.strip("\n") for one in made if one.text.strip())


def _open(caller: Caller, domain: str, thread_id: str, needed: PageRight) -> tuple[Desk, Thread, Proposal]:
    caller.writable_page_domain(domain, needed)
    desk = Desk.open(caller, domain, find(caller, domain, thread_id).path, needed)
    if (thread := desk.seen.threads.get(thread_id)) is None or not thread.suggests:
        raise queries.no_such_suggestion(thread_id)
    if thread.status != "open":
        raise Conflict(_NOT_READY["closed"])
    part = desk.seen.sections.get(thread.section)
    return desk, thread, queries.against(caller, thread, part.text if part else None)


def accept(caller: Caller, domain: str, thread_id: str, shown: str, *, basis: str | None = None) -> Placed:
    """The caller's own checked write, which may raise `NeedsYes`. `shown` is the proposal's basis."""

    def work(caller: Caller) -> Placed:
        desk, thread, proposal = _open(caller, domain, thread_id, PageRight.EDIT)
        if proposal.state != "ready":
            raise Conflict(_NOT_READY[proposal.state])
        if shown != proposal.basis:
            raise Conflict("the section changed since you saw this suggestion; look at it again")
        write_on(desk, _edit(thread.section, proposal.new), basis)
        return threads.resolve(caller, domain, thread_id, "Accepted.")

    return under_lock(caller, work)


def decline(caller: Caller, domain: str, thread_id: str, reason: str = "") -> Placed:
    with locked(caller) as caller:
        _open(caller, domain, thread_id, PageRight.EDIT)
        return threads.resolve(caller, domain, thread_id, f"Declined. {reason}")


def withdraw(caller: Caller, domain: str, thread_id: str, reason: str = "") -> Placed:
    with locked(caller) as caller:
        if not _open(caller, domain, thread_id, PageRight.COMMENT)[2].is_own:
            raise Forbidden("only the person who made a suggestion can withdraw it")
        return threads.resolve(caller, domain, thread_id, f"Withdrawn. {reason}")
