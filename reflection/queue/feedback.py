"""What people did: their changes to pages and to the pact, and the threads in which they wait."""

import difflib
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from crystalline_web.engrams import sql
from crystalline_web.errors import Refusal
from crystalline_web.markup.frontmatter import Document
from crystalline_web.recent import Recent
from reflection.format import block, paths, threadfile
from reflection.format.content import Entry, Section, Thread
from reflection.projection import Seen
from reflection.queue import marks
from reflection.queue.items import Item, Row, Scope, on_page, seconds
from reflection.queue.models import Mark

_DIFF_CHARACTERS = 20_000
# Comparing lines costs their product at worst. Past this, the differing stretch is shown whole.
_COMPARISONS = 250_000


class Difference(NamedTuple):
    """Either side is None where there is no such text, or the caller does not see it."""

    before: Section | None
    after: Section | None

    @property
    def section(self) -> Section:
        return self.after or self.before or Section("")

    @property
    def what(self) -> str:
        if self.after is None or self.after.empty:
            return "removed"
        return "changed" if self.before else "new"

    @property
    def texts(self) -> tuple[str, str]:
        return self.before.text if self.before else "", self.after.text if self.after else ""

    @property
    def state(self) -> str:
        return f"{self.section.id} {self.after.gist if self.after else ''}"


def differences(seen: Seen) -> list[Difference]:
    pairs = (
        Difference(seen.baseline.get(key), seen.sections.get(key)) for key in marks.differing(seen.content)
    )
    return [pair for pair in pairs if pair.before or (pair.after and not pair.after.empty)]


def diff(before: str, after: str) -> str:
    old, new = ([line.rstrip() for line in text.strip("\n").splitlines()] for text in (before, after))
    if len(old) * len(new) <= _COMPARISONS:
        lines = list(difflib.unified_diff(old, new, lineterm=""))[2:]
    else:
        had, has = set(old), set(new)
        lines = [f"-{line}" for line in old if line not in has] + [
            f"+{line}" for line in new if line not in had
        ]
    text = "\n".join(lines)
    return text if len(text) <= _DIFF_CHARACTERS else text[:_DIFF_CHARACTERS] + "\n… (read the page for more)"


def changes(scope: Scope) -> Iterator[Item]:
    marked = scope.marked[Mark.What.DIFFERS]
    for seen in scope.pages(marked):
        since = marked[seen.page.id]
        timed = [
            (one, one.after.at if one.after else since.get(one.section.id, scope.caller.now))
            for one in differences(seen)
        ]
        if not paths.is_pact(seen.page.path):
            yield from (
                on_page(seen, one.what, one.section, at, one.state, _change(scope, seen, one))
                for one, at in timed
                if scope.wants(seen.page.id, one.section.id) and not _is_asked_about(seen, one.section, at)
            )
        elif timed:
            parts = [one for one, _ in timed]
            state, first = " ".join(one.state for one in parts), min(at for _, at in timed)
            yield on_page(seen, "pact_changed", None, first, state, partial(_pact, seen, parts))


def _is_asked_about(seen: Seen, section: Section, changed_at: float) -> bool:
    """An agent's open question hides the change that it is about, and no later one."""
    answer = section.record.get("answered_by")
    return any(
        thread.id == answer or seconds(thread.entries[0].at, changed_at) >= int(changed_at)
        for thread in seen.content.threads
        if thread.section == section.id and (thread.answers_feedback or thread.id == answer)
        if thread.status == "open" and thread.id in seen.threads
    )


def _change(scope: Scope, seen: Seen, change: Difference) -> Callable[[], Row]:
    sources = scope.sources(seen, named := list(filter(seen.may_name, change.section.sources)))
    return lambda: {
        "diff": diff(*change.texts),
        "changed_by": _changed_by(seen, change),
        "sources": sources(),
        "hidden_sources": len(change.section.sources) - len(named),
        "checksum": seen.checksum,
    }


def _changed_by(seen: Seen, change: Difference) -> list[str]:
    record = change.section.record
    if change.after is None:
        try:
            records = block.read(Document.parse(seen.content.head), seen.domain.name)
        except Refusal:
            return []
        record = records.get(change.section.id, block.Record()).rest
    names = record.get("changed_by")
    return list(map(str, names)) if isinstance(names, list) else []


def _pact(seen: Seen, parts: list[Difference]) -> Row:
    return {
        "diff": diff(*("\n".join(side) for side in zip(*(one.texts for one in parts), strict=True))),
        "sections": [one.section.heading or one.section.id for one in parts],
        "changed_by": list(dict.fromkeys(name for one in parts for name in _changed_by(seen, one))),
        "checksum": seen.checksum,
    }


def threads(scope: Scope) -> Iterator[Item]:
    rows = sql.rows(
        f"SELECT DISTINCT page_id FROM reflection_threadrow WHERE {sql.among('page_id')} "
        "AND waiting_on = 'agent'",
        sql.listed(scope.only_pages or scope.stored),
    )
    for seen in scope.pages([row[0] for row in rows]):
        yield from _thread_items(seen) if seen.content.traces else _kept_thread_items(seen)


def _thread_items(seen: Seen) -> list[Item]:
    return [_thread_item(seen, one) for one in seen.threads.values() if one.waiting_on == "agent"]


_made = Recent[tuple[float, list[Item]]](256)


def _kept_thread_items(seen: Seen) -> list[Item]:
    """A page that draws on no other domain has the same threads for all. One without a time is of now."""
    now = seen.caller.now
    then, items = _made.get((seen.domain.name, seen.page), lambda: (now, _thread_items(seen)))
    return [one._replace(since=now) if one.since == then else one for one in items]


@lru_cache(maxsize=4096)
def _unanswered(entries: tuple[Entry, ...]) -> tuple[Sequence[Entry], threadfile.Label]:
    """The entries since an agent's last, and the label that goes for them."""
    speakers = [entry.author_kind for entry in entries]
    answered = len(speakers) - speakers[::-1].index("agent") if "agent" in speakers else 0
    waiting = entries[answered:]
    labels = (threadfile.label_of(entry.text) for entry in (*waiting[::-1], entries[0]))
    return waiting, next((one for one in labels if one.name), threadfile.Label("", (), ""))


def _thread_item(seen: Seen, thread: Thread) -> Item:
    waiting, label = _unanswered(thread.entries)
    section = seen.sections.get(thread.section) or Section(thread.section, thread.heading)
    since, state = seconds(waiting[0].at, seen.caller.now), f"{thread.id} {len(thread.entries)}"
    details = partial(_thread, thread, waiting, label)
    return on_page(seen, "thread", section, since, state, details, blocking=label.blocking)


def _thread(thread: Thread, waiting: Sequence[Entry], label: threadfile.Label) -> Row:
    last = next((entry for entry in waiting[::-1] if entry.text), thread.entries[0])
    return {
        "thread": thread.id,
        "label": label.name or None,
        "blocking": label.blocking,
        "author": last.author,
        "text": last.text[:2000],
        "quote": thread.quote or None,
        "anchor": thread.anchor,
    } | ({"suggested": diff(thread.was, thread.becomes)} if thread.suggests else {})
