"""What a page holds, whole. Only the projection may hand any of it to a reader."""

import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from crystalline_web import files
from crystalline_web.markup import sections

# Stands for the domain of a source that the backup sealed under another key. No domain has this name.
SEALED = "(sealed)"
_TICKED = re.compile(r"^([ \t>]*+(?:[-*+]|\d{1,9}[.)])[ \t]++\[)[xX](?=\])", re.MULTILINE)


@dataclass(frozen=True)
class Source:
    engram: str = ""
    checksum: str = ""
    # Empty for the page's own domain.
    domain: str = ""
    sealed: str = ""
    # Known to the index alone, after an edit on disk moved sourced text or copied `passage`.
    implied: bool = False
    passage: str = ""

    @property
    def address(self) -> tuple[str, str]:
        return self.domain, self.engram or self.sealed


class Trace(NamedTuple):
    """All that the rule needs to know of a text: its hash, and what a yes must release per foreign domain."""

    key: str = ""
    draws_on: tuple[tuple[str, str], ...] = ()

    @classmethod
    def load(cls, data: Any) -> Trace:
        return cls(data[0], tuple((domain, release) for domain, release in data[1]))


@dataclass(frozen=True)
class Section:
    id: str
    heading: str = ""
    # With its heading line, without its id line, with LF line ends.
    text: str = ""
    sources: tuple[Source, ...] = ()
    # Of the top only: the frontmatter without the `reflection:` block, which is withheld with it.
    front: str = ""
    # The page's own files that it links, as `assets/…`.
    files: tuple[str, ...] = ()
    # The rest of its record in the block.
    record: dict[str, Any] = field(default_factory=dict)
    # Its last change: by whom, as a person, an agent or on disk, and when.
    author: str = ""
    author_kind: str = ""
    at: float = 0

    @cached_property
    def digest(self) -> str:
        return sections.digest(self.text)

    @cached_property
    def gist(self) -> str:
        """The digest with every task unticked: ticking one off says nothing new."""
        return sections.digest(_TICKED.sub(r"\1 ", self.text)) if _TICKED.search(self.text) else self.digest

    def differs_from(self, reflected: Section | None) -> bool:
        """Whether it is feedback, given its baseline."""
        if reflected is None:
            return bool(self.text.strip())
        return reflected.text != self.text and reflected.gist != self.gist

    @property
    def body(self) -> str:
        return self.text if self.id == sections.TOP else self.text.partition("\n")[2]

    @property
    def all_text(self) -> str:
        return self.front + self.text

    @property
    def empty(self) -> bool:
        return not self.all_text.strip()

    @cached_property
    def trace(self) -> Trace:
        key = sections.digest(self.all_text) if self.front else self.digest
        cited: dict[str, set[str]] = {}
        for source in self.sources:
            if source.domain:
                cited.setdefault(source.domain, set()).add(source.address[1])
        releases = ((domain, "\n".join([key, *sorted(names)])) for domain, names in cited.items())
        return Trace(key, tuple((domain, files.sha256(text.encode())[:32]) for domain, text in releases))

    @property
    def marked(self) -> str:
        """With its id line."""
        if self.id == sections.TOP:
            return self.text
        return f"{self.text.partition(chr(10))[0]}\n<!-- r:{self.id} -->\n{self.body}"

    @classmethod
    def load(cls, data: dict[str, Any]) -> Section:
        sources = tuple(Source(**source) for source in data.get("sources", ()))
        data.update(sources=sources, files=tuple(data.get("files", ())))
        return cls(**data)


class Entry(NamedTuple):
    at: str
    # comment, resolve or reopen
    kind: str
    author: str
    # person or agent
    author_kind: str
    text: str


@dataclass(frozen=True)
class Thread:
    id: str
    section: str = ""
    heading: str = ""
    quote: str = ""
    # Which of the quote's occurrences it is on, followed through each edit.
    occurrence: int = 0
    status: str = "open"
    answers_feedback: bool = False
    entries: tuple[Entry, ...] = ()
    # found, text_changed or section_gone
    anchor: str = "found"
    # The last text that it stood beside. It is withheld whenever that text would be.
    origin: Trace = field(default_factory=Trace)
    # Of a suggestion: its section's text at the time, and the text that is proposed in its place.
    was: str = ""
    becomes: str = ""

    @property
    def suggests(self) -> bool:
        return self.was != self.becomes

    def fits(self, section: Section) -> bool:
        """A suggestion stands only beside the very text that it holds, and so keeps that text's sources."""
        return not self.suggests or sections.digest(self.was) == section.digest

    @property
    def waiting_on(self) -> str:
        if self.status != "open":
            return ""
        return "agent" if self.entries[-1].author_kind == "person" else "people"

    @property
    def people(self) -> list[str]:
        return sorted({entry.author for entry in self.entries if entry.author_kind == "person"})

    @classmethod
    def load(cls, data: dict[str, Any]) -> Thread:
        entries = tuple(Entry(*entry) for entry in data["entries"])
        data.update(entries=entries, origin=Trace.load(data["origin"]))
        return cls(**data)


@dataclass(frozen=True)
class Content:
    # The top comes first, and is there even when it is empty.
    sections: tuple[Section, ...] = (Section(sections.TOP),)
    # Each section as it was last reflected, with the sources that it had then.
    baseline: tuple[Section, ...] = ()
    threads: tuple[Thread, ...] = ()
    # The frontmatter as it stood in the file, block included.
    head: str = ""
    # Files that a writer linked while they were withheld from that writer. Such a link opens nothing.
    blind: tuple[str, ...] = ()

    @cached_property
    def by_id(self) -> dict[str, Section]:
        return {section.id: section for section in self.sections}

    @cached_property
    def baseline_by_id(self) -> dict[str, Section]:
        return {section.id: section for section in self.baseline}

    @cached_property
    def traces(self) -> frozenset[Trace]:
        """Of every text here that draws on another domain."""
        found = [one.trace for one in (*self.sections, *self.baseline)] + [one.origin for one in self.threads]
        return frozenset(trace for trace in found if trace.draws_on)

    @cached_property
    def draws_on(self) -> frozenset[str]:
        return frozenset(name for trace in self.traces for name, _ in trace.draws_on)

    @classmethod
    def loads(cls, text: str) -> Content:
        data = json.loads(text or "{}")
        return cls(
            tuple(map(Section.load, data.get("sections", ()))) or cls.sections,
            tuple(map(Section.load, data.get("baseline", ()))),
            tuple(map(Thread.load, data.get("threads", ()))),
            data.get("head", ""),
            tuple(data.get("blind", ())),
        )

    def dumps(self) -> str:
        return json.dumps(self, default=_fields, separators=(",", ":"))


def _fields(value: Any) -> dict[str, Any]:
    return {name: held for name in value.__dataclass_fields__ if (held := getattr(value, name))}
