"""What `verify` and `validate_engrams` hold an engram to. No Django."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from crystalline_web import files, manifest
from crystalline_web.engrams import attachment_rules, dates, layout
from crystalline_web.engrams.edits import DATE_KEYS
from crystalline_web.engrams.parse import Parsed, one_line
from crystalline_web.engrams.schemas import Schema
from crystalline_web.errors import Refusal, Unreadable
from crystalline_web.markup import links, yaml12

OVERRIDES = ".crystalline.yaml"
REQUIRED = ("type", "title", "permalink", "tags", "status", "recorded_at")
SEVERITIES = ("error", "warning", "off")
RULES = {
    "unreadable": "error",
    "required": "error",
    "value": "error",
    "manifest": "error",
    "schema": "error",
    "conformance": "warning",
    "link": "warning",
    "attachment": "warning",
}


class Issue(NamedTuple):
    path: str
    line: int
    rule: str
    message: str
    severity: str = ""


class Checker:
    """For one domain. `resolves` says whether a link's text leads anywhere."""

    def __init__(self, root: Path, schemas: Iterable[Parsed], resolves: Callable[[str], bool]) -> None:
        self.root = root
        self.resolves = resolves
        self.schemas: dict[str, Schema] = {}
        self._broken_schemas: dict[str, str] = {}
        for engram in sorted(schemas, key=lambda one: one.path):
            try:
                schema = Schema.of(engram)
                if self.schemas.setdefault(schema.entity, schema) is not schema:
                    self._broken_schemas[engram.path] = f"another schema already governs {schema.entity!r}"
            except Refusal as error:
                self._broken_schemas[engram.path] = error.message

    def issues(self, engram: Parsed) -> Iterator[Issue]:
        for line, rule, message in self._faults(engram):
            yield Issue(engram.path, line, rule, message)
        if schema := self.schemas.get(engram.type):
            for line, message in schema.faults(engram):
                yield Issue(engram.path, line, "conformance", message, schema.severity)

    def graded(self, issues: Iterable[Issue]) -> list[Issue]:
        """In order, each with its severity by the domain's overrides, without those that are off."""
        try:
            overrides = _overrides(self.root)
        except Unreadable as error:
            overrides, issues = {}, [Issue(OVERRIDES, error.line, "unreadable", error.cause), *issues]
        rated = {
            one._replace(severity=overrides.get(one.rule) or one.severity or RULES[one.rule])
            for one in issues
            if one.severity != "off"
        }
        return sorted(issue for issue in rated if issue.severity != "off")

    def _faults(self, engram: Parsed) -> Iterator[tuple[int, str, str]]:
        if missing := [key for key in REQUIRED if engram.get(key) in (None, "")]:
            yield 1, "required", f"the frontmatter lacks {', '.join(missing)}"
        yield from ((engram.document.line_of(key), "value", message) for key, message in _bad_values(engram))
        if manifest.is_manifest(engram.path):
            found = manifest.parse(engram.document.text)
            yield from ((line, "manifest", cause) for line, cause in found.problems)
            for name in ("Scope", "When to Use"):
                if name.lower() not in found.sections:
                    yield 1, "manifest", f"the manifest needs a section '## {name}'"
        if engram.path in self._broken_schemas:
            yield engram.document.line_of("schema"), "schema", self._broken_schemas[engram.path]
        for target, _, line in engram.references:
            if not is_no_engram(target) and not self.resolves(target):
                yield line, "link", f"{target!r} leads to no engram"
        for path in attachment_rules.linked(engram.path, engram.document.body):
            if not attachment_rules.find(self.root, path):
                yield engram.document.body_line, "attachment", f"there is no attachment {path!r}"


def is_no_engram(target: str) -> bool:
    rest = links.split_domain(target)[1]
    apart = any(layout.is_below(rest, folder) for folder in (layout.ASSETS, layout.PAGES))
    return apart or rest.startswith("#") or rest.rpartition("/")[2] in layout.RESERVED


def _bad_values(engram: Parsed) -> Iterator[tuple[str, str]]:
    for key in DATE_KEYS:
        if (value := engram.get(key)) not in (None, "") and dates.parse_date(value) is None:
            yield (
                key,
                f"{key} is {one_line(value)!r}, which is no date or could be two; write it as 2026-05-02",
            )
    start, end = (dates.parse_date(engram.get(key)) for key in ("valid_from", "valid_to"))
    if start and end and end < start:
        yield "valid_to", "valid_to lies before valid_from"
    salience = engram.get("salience")
    if salience is not None and not (type(salience) in (int, float) and 0 <= salience <= 10):
        yield "salience", f"salience must be a number from 0 to 10, not {salience!r}"
    for key in ("type", "title", "permalink", "status", "tags"):
        if isinstance(engram.get(key), dict if key == "tags" else dict | list):
            yield key, f"{key} must be {'a list or ' * (key == 'tags')}text"
    if ":" in engram.permalink:
        yield "permalink", "a permalink has no domain prefix"


def _overrides(root: Path) -> dict[str, str]:
    try:
        data = files.read(root / OVERRIDES) if layout.is_plain_file(root, OVERRIDES) else None
    except (Refusal, OSError) as error:
        raise Unreadable(str(error.args[-1])) from None
    found: Any = yaml12.load(files.decode(data or b"")) or {}
    for key in ("verify", "rules"):
        if not isinstance(found, dict):
            break
        found = found.get(key) or {}
    if not isinstance(found, dict):
        raise Unreadable("`verify.rules` must be lines of `rule: severity`")
    known = {rule: one_line(level).lower() for rule, level in found.items() if rule in RULES}
    if wrong := [rule for rule, level in known.items() if level not in SEVERITIES]:
        raise Unreadable(f"the severity of {wrong[0]} must be one of {', '.join(SEVERITIES)}")
    return known
