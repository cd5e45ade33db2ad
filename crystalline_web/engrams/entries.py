"""A file made ready for the index. This is the slow part of indexing, and it needs no lock."""

import json
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any, NamedTuple

from crystalline_web import files
from crystalline_web.engrams import dates, fingerprints, sql
from crystalline_web.engrams.fulltext.texts import Analysed, Text
from crystalline_web.engrams.layout import Layout
from crystalline_web.engrams.parse import Parsed, normal, one_line, parse, read_bytes
from crystalline_web.errors import Unreadable

# Raise this when parsing, tokens or fingerprints change: every file is then indexed again.
VERSION = 3

_HEADING = re.compile(r"^#{1,6} +(.*)", re.MULTILINE)
_OWN_COLUMNS = frozenset(["title", "permalink", "type", "status", "recorded_at", "generated", "verified"])
_SETTLED_NS = 20_000_000


class Entry(NamedTuple):
    parsed: Parsed
    checksum: str
    stamp: str
    modified: float
    recorded: date
    terms: Counter[tuple[str, str]]
    search: Analysed
    fingerprints: set[int]

    @property
    def path(self) -> str:
        return self.parsed.path

    @property
    def details(self) -> str:
        parsed = self.parsed
        return json.dumps([parsed.meta, parsed.tags, parsed.observations, parsed.references])


class Unchanged(NamedTuple):
    path: str
    stamp: str


class Broken(NamedTuple):
    path: str
    stamp: str
    line: int
    cause: str


class Gone(NamedTuple):
    path: str
    stamp: str = ""


Outcome = Entry | Unchanged | Broken | Gone


class Reader(NamedTuple):
    domain_id: int
    layout: Layout
    tag_aliases: Mapping[str, str]

    def read(self, path: str, indexed_checksum: str = "") -> Outcome:
        if not (stamp := self.layout.stamp(path)):
            return Gone(path)
        try:
            data = read_bytes(self.layout.root, path)
            if (checksum := files.sha256(data)) == indexed_checksum:
                return Unchanged(path, stamp)
            return self._entry(parse(path, files.decode(data)), checksum, stamp)
        except Unreadable as error:
            return Broken(path, stamp, error.line, sql.storable(error.cause))

    def _entry(self, parsed: Parsed, checksum: str, stamp: str) -> Entry:
        tags = [*parsed.tags, *(tag for observation in parsed.observations for tag in observation.tags)]
        terms = Counter(("tags", tag) for tag in {normal(self.tag_aliases.get(tag, tag)) for tag in tags})
        terms.update(("categories", observation.category) for observation in parsed.observations)
        terms.update(("relation_types", link.relation) for link in parsed.references if link.relation)
        terms["types", parsed.type] = 1
        labels = [f"{kind}:{name}" for kind, name in terms] + [f"status:{parsed.status}"]
        body = parsed.document.body
        keywords = [
            parsed.permalink,
            one_line(parsed.get("description")),
            *parsed.tags,
            *_HEADING.findall(body),
        ]
        other = [one_line(value) for key, value in parsed.meta.items() if key.lower() not in _OWN_COLUMNS]
        searched = "\n".join([body, *other])
        modified = min(int(stamp.partition(":")[0]) / 1e9, time.time())
        declared = dates.parse_date(parsed.get("recorded_at") or parsed.get("timestamp"))
        recorded = declared or dates.day_of(modified)
        labels += [
            *_meta_labels(parsed.meta),
            *(f"recorded:{_digits(recorded)[:end]}" for end in range(1, 9)),
        ]
        text = Text(0, self.domain_id, parsed.title, searched, " ".join(keywords), labels, _boost(parsed))
        prints = fingerprints.of_text(parsed.document.text)
        return Entry(parsed, checksum, stamp, modified, recorded, terms, text.analysed(), prints)


def trusted(stamp: str, read_at_ns: int) -> str:
    """File times are coarse: a stamp taken just after a change may stay the same through the next one."""
    return stamp if stamp and abs(read_at_ns - int(stamp.split(":")[1])) > _SETTLED_NS else ""


def meta_label(key: str, value: Any) -> str:
    day = dates.parse_date(value) if isinstance(value, str) and len(value) <= 10 else None
    plain = day or (int(value) if isinstance(value, float) and value.is_integer() else value)
    return f"meta:{key.lower()}={normal(one_line(plain))}"


def _meta_labels(meta: dict[str, Any]) -> Iterator[str]:
    for key, value in meta.items():
        yield f"meta:{key.lower()}"
        for item in value if isinstance(value, list) else [value]:
            yield meta_label(key, item)


def _boost(parsed: Parsed) -> float:
    salience = parsed.get("salience")
    lift = min(max(salience, 0), 10) / 40 if isinstance(salience, int | float) else 0
    return (1 + lift) * (0.5 if parsed.retired or parsed.type == "manifest" else 1)


def recorded_from_labels(day: date) -> list[str]:
    """An engram has one of these exactly if it was recorded on this day or later."""
    digits = _digits(day)
    later = (digits[:at] + str(digit) for at in range(8) for digit in range(int(digits[at]) + 1, 10))
    possible = (start for start in later if start[4:6] <= "12" and start[6:] <= "31")
    return [f"recorded:{start}" for start in (digits, *possible)]


def _digits(day: date) -> str:
    return day.isoformat().replace("-", "")


def changed_at(entry: Entry, *, is_new: bool) -> float:
    """A file seen for the first time goes by its own date, so that a fresh clone is not all news."""
    is_older = entry.recorded < dates.day_of(entry.modified)
    return dates.start_of(entry.recorded) if is_new and is_older else entry.modified
