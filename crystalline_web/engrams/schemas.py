"""Schemas in Picoschema: reading one, holding an engram against it, and inferring one. No Django."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from crystalline_web.engrams.parse import Parsed, normal, one_line
from crystalline_web.errors import Invalid

MODES = {"warn": "warning", "strict": "error", "off": "off"}
_SCALARS = ("string", "integer", "number", "boolean", "any")
_KEY = re.compile(r"([^?()]+)(\??)\s*(?:\(\s*(\w+)\s*(?:,[^)]*)?\))?(\??)")
_SHAPES = {"integer": r"[-+]?\d+", "number": r"[-+]?(?:\d+\.?\d*|\.\d+)", "boolean": r"(?i:true|false)"}


class Field(NamedTuple):
    name: str
    optional: bool
    # A scalar's name, `enum`, `object`, or a capitalised type for a relation.
    type: str
    is_array: bool = False
    choices: tuple[str, ...] = ()

    @property
    def is_relation(self) -> bool:
        return self.type[0].isupper()


class Schema(NamedTuple):
    entity: str
    severity: str
    fields: list[Field]
    frontmatter: list[Field]

    @classmethod
    def of(cls, engram: Parsed) -> Schema:
        settings = _mapping(engram.get("settings"), "settings")
        mode = {"false": "off"}.get(word := normal(one_line(settings.get("validation"))), word or "warn")
        if mode not in MODES:
            raise Invalid(f"settings.validation must be one of {', '.join(MODES)}, not {mode!r}")
        if not (entity := normal(one_line(engram.get("entity")))):
            raise Invalid("a schema needs `entity`: the type of engram that it governs")
        fields = _fields(engram.get("schema"), "schema")
        return cls(entity, MODES[mode], fields, _fields(settings.get("frontmatter"), "settings.frontmatter"))

    def faults(self, engram: Parsed) -> Iterator[tuple[int, str]]:
        """Each line and message."""
        observed, related = statements(engram)
        for field in self.fields:
            what = "relation" if field.is_relation else "observation"
            yield from _faults(field, what, (related if field.is_relation else observed).get(field.name, []))
        for field in self.frontmatter:
            value, line = engram.get(field.name), engram.document.line_of(field.name)
            values = value if isinstance(value, list) else [] if value is None else [value]
            if value != [] or not field.is_array:
                yield from _faults(field, "frontmatter key", [(line, one_line(one)) for one in values])

    def drift(self, engrams: list[Parsed]) -> dict[str, Any]:
        """Where the schema and the engrams that it governs have grown apart."""
        used = {name for engram in engrams for found in statements(engram) for name in found}
        declared = {field.name for field in self.fields}
        return {"type": self.entity, "undeclared": sorted(used - declared), "unused": sorted(declared - used)}


Statements = dict[str, list[tuple[int, str]]]


def statements(engram: Parsed) -> tuple[Statements, Statements]:
    """Observations by category and relations by type, each with its line and text."""
    observed: Statements = defaultdict(list)
    related: Statements = defaultdict(list)
    for observation in engram.observations:
        observed[observation.category].append((observation.line, observation.content))
    for reference in engram.references:
        if reference.relation:
            related[reference.relation].append((reference.line, reference.target))
    return observed, related


def infer(engrams: Iterable[Parsed], threshold: float) -> dict[str, Any]:
    """What at least `threshold` of the engrams state. It is required if all do, so all of them pass."""
    values: dict[tuple[str, bool], list[str]] = defaultdict(list)
    users: Counter[tuple[str, bool]] = Counter()
    count = 0
    for engram in engrams:
        count += 1
        for is_relation, found in zip((False, True), statements(engram), strict=True):
            for name, stated in found.items():
                users[name, is_relation] += 1
                values[name, is_relation] += [text for _, text in stated]
    schema, frequency = {}, {}
    for (name, is_relation), used in sorted(users.items(), key=lambda one: (-one[1], one[0])):
        if used / count >= threshold and name not in frequency and not set(name) & set("?()"):
            texts = values[name, is_relation]
            kind = next(
                (kind for kind, shape in _SHAPES.items() if all(re.fullmatch(shape, t) for t in texts)),
                "string",
            )
            schema[name + "?" * (used < count) + "(array)" * (len(texts) > used)] = (
                "Engram" if is_relation else kind
            )
            frequency[name] = round(used / count, 3)
    return {"count": count, "schema": schema, "frequency": frequency}


def _mapping(value: Any, where: str) -> dict[str, Any]:
    if value is not None and not isinstance(value, dict):
        raise Invalid(f"`{where}` must be lines of `name: type`")
    return value or {}


def _fields(value: Any, where: str) -> list[Field]:
    return [_field(key, declared) for key, declared in _mapping(value, where).items()]


def _field(key: str, declared: Any) -> Field:
    if not (found := _KEY.fullmatch(key.strip())) or found[3] not in (None, "array", "enum", "object"):
        raise Invalid(f"the field {key!r} must look like name, name?, name(array) or name(enum)")
    name, optional = normal(found[1]), bool(found[2] or found[4])
    if found[3] == "enum":
        if not isinstance(declared, list):
            raise Invalid(f"the field {key!r} must list its values, as in [small, large]")
        return Field(name, optional, "enum", choices=tuple(map(one_line, declared)))
    kind = "object" if isinstance(declared, dict) else one_line(declared).partition(",")[0].strip()
    if kind not in (*_SCALARS, "object") and not kind[:1].isupper():
        raise Invalid(
            f"the type of {key!r} must be one of {', '.join(_SCALARS)}, or capitalised for a relation"
        )
    return Field(name, optional, kind, found[3] == "array")


def _faults(field: Field, what: str, stated: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    if not stated and not field.optional:
        yield 1, f"the {what} {field.name!r} is required"
    if len(stated) > 1 and not field.is_array and field.type != "any":
        yield stated[1][0], f"the {what} {field.name!r} takes one value, and has {len(stated)}"
    for line, text in stated:
        if field.choices and normal(text) not in map(normal, field.choices):
            yield line, f"the {what} {field.name!r} must be one of {', '.join(field.choices)}, not {text!r}"
        elif field.type in _SHAPES and not re.fullmatch(_SHAPES[field.type], text):
            yield line, f"the {what} {field.name!r} must be of the type {field.type}, not {text!r}"
