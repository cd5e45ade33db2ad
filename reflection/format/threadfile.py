"""A page's `.threads.md`. It is appended to; beyond that only a status changes, or a quote is cleared."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from crystalline_web.errors import Refusal
from crystalline_web.markup import yaml12
from crystalline_web.markup.frontmatter import dump
from crystalline_web.markup.sections import with_lf
from reflection.format.content import Entry, Thread

LABELS = ("praise", "nitpick", "suggestion", "issue", "todo", "question", "thought", "chore", "note")
# Stands where a quote was whose text has been taken off the page together with its source.
CLEARED_QUOTE = "[removed]"

_START = re.compile(r"(?<![^\r\n\ufeff])## +(t-[0-9a-zA-Z]+)[ \t]*(?=[\r\n]|\Z)")
_YAML = re.compile(r"^```ya?ml[ \t]*\n", re.MULTILINE | re.IGNORECASE)
_YAML_END = re.compile(r"^```[ \t]*$", re.MULTILINE)
_ENTRY = re.compile(
    r"[-*] (\d[^,]{0,40}), (comment|resolve|reopen) by ([^():]{0,200}) \((person|agent)\)(?:: ?(.*))?"
)
_LABEL = re.compile(rf"({'|'.join(LABELS)})(?: ?\(([^()\n]{{0,200}})\))?:\s*", re.IGNORECASE)
_STATUS = re.compile(r"(?<=[\r\n])(status:[ \t]*)[^\r\n#]*?(?=[ \t]*[\r\n#])")
_QUOTE = re.compile(r"(?<=[\r\n])quote:[^\r\n]*(?:[\r\n]+[ \t][^\r\n]*)*")
_SUGGESTED = re.compile(r"(?:\r\n|\r|\n)(?:was|becomes):[^\r\n]*(?:[\r\n]+[ \t][^\r\n]*)*")
_OPENING = re.compile(r"```ya?ml[ \t]*(\r\n|\r|\n)", re.IGNORECASE)


class Label(NamedTuple):
    name: str
    decorations: tuple[str, ...]
    subject: str

    @property
    def blocking(self) -> bool:
        return "blocking" in self.decorations


@lru_cache(maxsize=2048)
def label_of(text: str) -> Label:
    """`question (blocking): Sundays too?` in its parts. Without a label, all is subject."""
    if not (match := _LABEL.match(text)):
        return Label("", (), text)
    decorations = tuple(filter(None, (word.strip().lower() for word in (match[2] or "").split(","))))
    return Label(match[1].lower(), decorations, text[match.end() :])


def _chunks(text: str) -> list[tuple[str, str]]:
    """The text before the first thread, then each thread's id and its own text."""
    starts = list(_START.finditer(text))
    edges = [*(match.start() for match in starts), len(text)]
    return [
        ("", text[: edges[0]]),
        *((m[1], text[m.start() : end]) for m, end in zip(starts, edges[1:], strict=True)),
    ]


def count(text: str) -> int:
    """Those that cannot be read too."""
    return len(_START.findall(text))


def parse(text: str) -> tuple[list[Thread], list[int]]:
    """The threads, and the line of each that cannot be read."""
    threads: dict[str, Thread] = {}
    skipped, line = [], 1
    for thread_id, chunk in _chunks(with_lf(text)):
        if thread_id and thread_id not in threads and (thread := _thread(thread_id, chunk)):
            threads[thread_id] = thread
        elif thread_id:
            skipped.append(line)
        line += chunk.count("\n")
    return list(threads.values()), skipped


def _thread(thread_id: str, chunk: str) -> Thread | None:
    if not (opening := _YAML.search(chunk)) or not (closing := _YAML_END.search(chunk, opening.end())):
        return None
    try:
        head = yaml12.load(chunk[opening.end() : closing.start()])
    except Refusal:
        return None
    if not isinstance(head, dict) or not (entries := _entries(chunk[closing.end() :])):
        return None
    said = {key: "" if value is None else str(value) for key, value in head.items()}
    status, occurrence = said.get("status", "open").lower(), said.get("occurrence", "1")
    if (
        status not in ("open", "resolved")
        or not occurrence.isdecimal()
        or not said.keys() & {"section", "heading"}
    ):
        return None
    thread = Thread(
        thread_id, said.get("section", "").lower(), said.get("heading", ""), said.get("quote", "")
    )
    was, becomes = (said.get(key, "").strip("\n") for key in ("was", "becomes"))
    thread = replace(thread, was=was, becomes=becomes)
    feedback = head.get("answers_feedback") is True
    return replace(
        thread, occurrence=int(occurrence[:9]), status=status, answers_feedback=feedback, entries=entries
    )


def _entries(text: str) -> tuple[Entry, ...]:
    found: list[tuple[re.Match[str], list[str]]] = []
    for line in text.split("\n"):
        if match := _ENTRY.fullmatch(line) or _ENTRY.fullmatch(line.rstrip().replace("\xa0", " ")):
            found.append((match, [match[5] or ""]))
        elif found:
            found[-1][1].append(line.removeprefix("  "))
    return tuple(Entry(m[1], m[2], m[3].strip(), m[4], "\n".join(lines).strip()) for m, lines in found)


def spell_name(name: str) -> str:
    return " ".join(re.sub(r"[():,]", " ", name).split())[:120].strip() or "someone"


def _spelled(entry: Entry) -> str:
    text = re.sub(r"\n(?!\n)", "\n  ", with_lf(entry.text))
    lead = f"- {entry.at}, {entry.kind} by {spell_name(entry.author)} ({entry.author_kind})"
    return f"{lead}: {text}\n" if text else f"{lead}\n"


def _appended(text: str, addition: str) -> str:
    """`addition` after the last line that has anything on it, in the text's own line ends."""
    newline = "\r\n" if "\r\n" in text else "\n"
    kept = text.rstrip("\r\n")
    return kept + ("\n" + addition.removesuffix("\n")).replace("\n", newline) + (text[len(kept) :] or newline)


def with_thread(text: str, thread: Thread) -> str:
    head: dict[str, Any] = {"section": thread.section} if thread.section else {"heading": thread.heading}
    head |= {"quote": thread.quote} if thread.quote else {}
    head |= {"occurrence": thread.occurrence, "status": thread.status}
    head |= {"answers_feedback": True} if thread.answers_feedback else {}
    head |= {"was": thread.was, "becomes": thread.becomes} if thread.suggests else {}
    entries = "".join(map(_spelled, thread.entries))
    return _appended(
        text if text.strip() else "# Threads\n", f"\n## {thread.id}\n\n```yaml\n{dump(head)}```\n\n{entries}"
    )


def _edited(text: str, ids: Collection[str], edit: Callable[[str], str]) -> str:
    return "".join(edit(chunk) if thread_id in ids else chunk for thread_id, chunk in _chunks(text))


def with_entry(text: str, thread_id: str, entry: Entry) -> str:
    def edit(chunk: str) -> str:
        if status := {"resolve": "resolved", "reopen": "open"}.get(entry.kind):
            chunk, found = _STATUS.subn(rf"\g<1>{status}", chunk, count=1)
            chunk = chunk if found else _OPENING.sub(rf"\g<0>status: {status}\1", chunk, count=1)
        return _appended(chunk, _spelled(entry))

    return _edited(text, [thread_id], edit)


def without_quotes(text: str, ids: Collection[str]) -> str:
    """A suggestion loses both of its texts."""

    def edit(chunk: str) -> str:
        return _QUOTE.sub(f"quote: '{CLEARED_QUOTE}'", _SUGGESTED.sub("", chunk), count=1)

    return _edited(text, ids, edit)


def only_threads(text: str, ids: Collection[str]) -> str:
    """The threads that `parse` gives for these ids. One that it skips goes, even if it has the same id."""
    kept: dict[str, str] = {}
    for thread_id, chunk in _chunks(text):
        if not thread_id or (thread_id in ids and _thread(thread_id, with_lf(chunk))):
            kept.setdefault(thread_id, chunk)
    return "".join(kept.values())
