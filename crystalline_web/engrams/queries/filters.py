"""A search's filters: as labels where the index can match them, and checked row by row where not."""

import json
import operator
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from crystalline_web import limits, manifest
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import dates, sql
from crystalline_web.engrams.entries import meta_label, recorded_from_labels
from crystalline_web.engrams.fulltext.search import Keep
from crystalline_web.engrams.parse import normal, normal_status, one_line, spelling, tag_list
from crystalline_web.errors import Invalid

_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}
_OPERATORS = ("$eq", "$ne", "$in", "$between", "$exists", *_ORDERS)
_MOST_VALUES = 200


@dataclass
class Filters:
    labels: list[list[str]] = field(default_factory=list)
    checks: list[tuple[str, str, Any]] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        domains: Collection[DomainFacts],
        type: str | None,
        tags: Iterable[str],
        status: str | None,
        metadata: Mapping[str, Any],
        after: str | None,
    ) -> Filters:
        filters = cls()
        filters.labels += [recorded_from_labels(dates.day_of(dates.since(after)))] if after else []
        filters.labels += [[f"types:{normal(type)}"]] if type else []
        filters.labels += [[f"status:{normal_status(status)}"]] if status else []
        wanted = [tag for given in tags for tag in tag_list(given)]
        limits.check("the search", len(wanted) + len(metadata), _MOST_VALUES, "filters")
        aliases = [manifest.load(domain.root).tag_aliases for domain in domains] if wanted else []
        for tag in wanted:
            filters.labels.append([f"tags:{name}" for name in {tag, *(one.get(tag, tag) for one in aliases)}])
        for key, condition in metadata.items():
            for name, value in _conditions(key, condition):
                filters._add(key, name, value)
        limits.check("the search", sum(map(len, filters.labels)), 2 * _MOST_VALUES, "filter values")
        return filters

    def _add(self, key: str, name: str, value: Any) -> None:
        if name == "$in" and "." not in key:
            self.labels.append([meta_label(key, one) for one in value])
            return
        if name not in ("$ne", "$exists") and "." not in key:
            self.labels.append([f"meta:{key.lower()}"])
        self.checks.append((key, name, value))

    @property
    def keep(self) -> Keep | None:
        return self._kept if self.checks else None

    def _kept(self, ids: list[int]) -> set[int]:
        rows = sql.rows(f"SELECT id, details FROM engrams_engram WHERE {sql.among('id')}", sql.listed(ids))
        return {engram for engram, details in rows if self._passes(json.loads(details)[0])}

    def _passes(self, meta: dict[str, Any]) -> bool:
        return all(_holds(key, name, wanted, _values_at(meta, key)) for key, name, wanted in self.checks)


def _conditions(key: str, condition: Any) -> Iterable[tuple[str, Any]]:
    """A plain value asks for equality, and a plain list for all of its items."""
    if not isinstance(condition, dict):
        yield from (("$in", [one]) for one in (condition if isinstance(condition, list) else [condition]))
        return
    for given, value in condition.items():
        name = "$" + given.removeprefix("$")
        if name not in _OPERATORS:
            raise Invalid(f"the filter on {key!r} has no operator {given!r}; use {', '.join(_OPERATORS)}")
        if name == "$between":
            if not isinstance(value, list) or len(value) != 2:
                raise Invalid(f"$between on {key!r} takes a list of two values")
            yield from zip(("$gte", "$lte"), value, strict=True)
        elif name == "$in" and not (isinstance(value, list) and value):
            raise Invalid(f"$in on {key!r} takes a list of at least one value")
        else:
            yield ("$in", [value]) if name == "$eq" else (name, value)


def _values_at(meta: dict[str, Any], key: str) -> list[Any]:
    values: list[Any] = [meta]
    for part in [key] if spelling(meta, key) in meta else key.split("."):
        found = [one.get(spelling(one, part)) for one in values if isinstance(one, dict)]
        values = [item for one in found for item in (one if isinstance(one, list) else [one])]
    return [value for value in values if value is not None]


def _holds(key: str, name: str, wanted: Any, values: list[Any]) -> bool:
    if name == "$exists":
        return bool(values) == bool(wanted)
    if name in _ORDERS:
        bound = _comparable(wanted)
        found = map(_comparable, values)
        return any(type(value) is type(bound) and _ORDERS[name](value, bound) for value in found)
    labels = {meta_label(key, value) for value in values}
    if name == "$ne":
        return meta_label(key, wanted) not in labels
    return any(meta_label(key, one) in labels for one in wanted)


def _comparable(value: Any) -> Any:
    text = one_line(value)
    try:
        return float(text)
    except ValueError:
        return dates.parse_date(text) or text.casefold()
