"""The `reflection:` block of a page's frontmatter: one record for each section."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from crystalline_web import limits
from crystalline_web.errors import Unreadable
from crystalline_web.markup import links
from crystalline_web.markup.frontmatter import Document
from reflection.format.content import SEALED, Section, Source

KEY = "reflection"
# What a record says beside its sources, and readers are shown.
STATE_KEYS = ("reflected", "changed_at", "changed_by", "answered_by")


class Record(NamedTuple):
    sources: tuple[Source, ...] = ()
    rest: dict[str, Any] = {}


def _keys(document: Document) -> list[str]:
    return [key for key in document.meta() if key.lower() == KEY]


def without_block(document: Document) -> Document:
    for key in _keys(document):
        document = document.without_key(key)
    return document


def with_block(document: Document, block: dict[str, Any]) -> Document:
    if block and _keys(document) == [KEY]:
        return document.with_key(KEY, block)
    return without_block(document).with_key(KEY, block) if block else without_block(document)


def read(document: Document, own_domain: str) -> dict[str, Record]:
    """The records by section id. What could hide a source makes the whole block unreadable."""
    given = [(key, value) for key, value in document.meta().items() if key.lower() == KEY]
    if not given:
        return {}
    try:
        if len(given) > 1:
            raise ValueError("it appears twice")
        records = _mapping(given[0][1], "it")
        return {key: _record(key, record, own_domain) for key, record in records.items()}
    except ValueError as error:
        raise Unreadable(
            f"the reflection: block cannot be read: {error}", document.line_of(given[0][0])
        ) from None


def _mapping(value: Any, what: str) -> dict[str, Any]:
    if value is not None and not isinstance(value, dict):
        raise ValueError(f"{what} must be a mapping")
    lowered = {key.lower(): held for key, held in (value or {}).items()}
    if len(lowered) != len(value or {}):
        raise ValueError(f"{what} has a key twice")
    return lowered


def _record(section: str, given: Any, own_domain: str) -> Record:
    rest = _mapping(given, f"the record of {section}")
    listed = rest.pop("sources", None) or []
    if not isinstance(listed, list):
        raise ValueError(f"the sources of {section} must be a list")
    if misplaced := rest.keys() & {"source", "engram", "domain"}:
        raise ValueError(f"{min(misplaced)}: in the record of {section} belongs in a list under sources:")
    limits.check(f"the section {section}", len(listed), limits.SOURCES, "sources")
    return Record(unique(_source(section, source, own_domain) for source in listed), rest)


def _source(section: str, given: Any, own_domain: str) -> Source:
    fields = {"engram": given} if isinstance(given, str) else _mapping(given, f"a source of {section}")
    text = {key: str(value).strip() for key, value in fields.items() if isinstance(value, str | int)}
    if text.keys() == fields.keys() == {"sealed"}:
        return Source("", domain=SEALED, sealed=text["sealed"])
    if not text.get("engram") or fields.keys() - (text.keys() & {"engram", "domain"}) - {"checksum"}:
        raise ValueError(f"a source of {section} must have engram:, and may have domain: and checksum:")
    domain, engram = (
        (text["domain"], text["engram"]) if text.get("domain") else links.split_domain(text["engram"])
    )
    return Source(engram, text.get("checksum", ""), "" if domain == own_domain else domain)


def unique(sources: Iterable[Source]) -> tuple[Source, ...]:
    """The first of each address."""
    found: dict[tuple[str, str], Source] = {}
    for source in sources:
        found.setdefault(source.address, source)
    return tuple(found.values())


def spelled(sections: Iterable[Section]) -> dict[str, Any]:
    """The block for these sections, without empty keys and records."""
    records = {one.id: {"sources": list(map(_spelled, one.sources)), **one.record} for one in sections}
    kept = {key: {name: value for name, value in record.items() if value} for key, record in records.items()}
    return {key: record for key, record in kept.items() if record}


def _spelled(source: Source) -> dict[str, str]:
    if source.sealed:
        return {"sealed": source.sealed}
    fields = {"domain": source.domain, "engram": source.engram, "checksum": source.checksum}
    return {key: value for key, value in fields.items() if value}
