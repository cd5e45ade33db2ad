"""Looking through one domain for what the rules ask about. Retired engrams need no upkeep."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from crystalline_web import manifest
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import checks, dates, sql
from crystalline_web.engrams.evolve import alike
from crystalline_web.engrams.evolve.rules import Finding
from crystalline_web.engrams.parse import normal, spelling
from crystalline_web.engrams.queries import lookup, validation
from crystalline_web.markup.links import parse_address, split_domain

_NAMED = 10


class _Engram(NamedTuple):
    path: str
    permalink: str
    title: str
    type: str


class _Link(NamedTuple):
    source: int
    text: str
    target: int | None


class Survey:
    """One domain as one caller sees it. Each method is named after its rule."""

    def __init__(self, caller: Caller, domain: DomainFacts) -> None:
        self.caller, self.domain = caller, domain

    @cached_property
    def _engrams(self) -> dict[int, _Engram]:
        select = "SELECT id, path, permalink, title, type FROM engrams_engram WHERE domain_id = %s"
        rows = sql.rows(f"{select} AND NOT retired", self.domain.id)
        return {pk: _Engram(*facts) for pk, *facts in sorted(rows, key=lambda row: row[2])}

    @cached_property
    def _links(self) -> list[_Link]:
        """Its own, and those that lead here from other domains that the caller reads."""
        domains = {domain.id: domain for domain in self.caller.engram_domains}
        rows = sql.rows(
            "SELECT DISTINCT engram_id, domain_id, text FROM engrams_link "
            f"WHERE domain_id = %s OR (target_domain = %s AND {sql.among('domain_id')})",
            *(self.domain.id, normal(self.domain.name), sql.listed(domains)),
        )
        resolved = lookup.resolve(self.caller, [(domains[domain], text) for _, domain, text in rows])
        return [
            _Link(source, text, target.id if (target := resolved.get((domains[domain], text))) else None)
            for source, domain, text in rows
        ]

    def _found(self, rule: str, pk: int, finding: str, **extra: Any) -> Finding:
        engram = self._engrams[pk]
        return Finding(rule, self.domain.name, engram.permalink, engram.title, finding, extra)

    def _past(self, key: str, rule: str) -> Iterator[Finding]:
        today = dates.day_of(self.caller.now)
        for pk, details in sql.rows(
            "SELECT id, details FROM engrams_engram WHERE domain_id = %s AND NOT retired AND "
            + sql.contains("lower(details)"),
            *(self.domain.id, f'"{key}"'),
        ):
            meta = json.loads(details)[0]
            day = dates.parse_date(meta.get(spelling(meta, key)))
            if day and day < today and pk in self._engrams:
                yield self._found(rule, pk, f"{key} was {day}", **{key: day.isoformat()})

    def expired(self) -> Iterator[Finding]:
        return self._past("valid_to", "expired")

    def stale(self) -> Iterator[Finding]:
        return self._past("stale_after", "stale")

    def schema_violation(self) -> Iterator[Finding]:
        if not any(one.type == "schema" for one in self._engrams.values()):
            return
        schemas = validation.indexed(self.domain, type="schema")
        checker = checks.Checker(self.domain.root, schemas, lambda _: True)
        governed = validation.indexed(self.domain, type__in=[*checker.schemas, "schema"])
        faults = defaultdict(list)
        for issue in checker.graded(issue for engram in governed for issue in checker.issues(engram)):
            if issue.rule in ("conformance", "schema"):
                faults[issue.path].append(issue.message)
        for pk, engram in self._engrams.items():
            if found := faults.get(engram.path):
                yield self._found("schema_violation", pk, "; ".join(found[:_NAMED]))

    def broken_link(self) -> Iterator[Finding]:
        broken = defaultdict(list)
        for source, text, target in self._links:
            if target is None and source in self._engrams and self._can_be_judged(text):
                broken[source].append(text)
        for pk, texts in broken.items():
            named = sorted(texts)[:_NAMED]
            yield self._found("broken_link", pk, f"no engram is called {', '.join(named)}", targets=named)

    def _can_be_judged(self, text: str) -> bool:
        """A link into a domain that the caller does not see may be sound, and must not be mended away."""
        prefix = split_domain(text)[0]
        is_title = prefix and not parse_address(text) and text[len(prefix) + 1 :][:1].isspace()
        elsewhere = prefix and not is_title and normal(prefix) not in self._readable
        return not checks.is_no_engram(text) and (not elsewhere or self.caller.is_admin)

    @cached_property
    def _readable(self) -> set[str]:
        return {normal(domain.name) for domain in self.caller.engram_domains}

    def orphan(self) -> Iterator[Finding]:
        linked = set()
        for source, text, target in self._links:
            if target != source and (target or not (checks.is_no_engram(text) or self._can_be_judged(text))):
                linked |= {source, target}
        ordinary = [
            pk
            for pk, one in self._engrams.items()
            if one.type != "schema" and not manifest.is_manifest(one.path)
        ]
        for pk in ordinary if len(ordinary) > 1 else ():
            if pk not in linked:
                yield self._found("orphan", pk, "it links to no engram, and none links to it")

    def duplicate_title(self) -> Iterator[Finding]:
        """Two of which one links to the other are known to be two."""
        ids = [pk for pk, one in self._engrams.items() if not manifest.is_manifest(one.path)]
        groups = alike.groups([self._engrams[pk].title for pk in ids])
        pairs = {frozenset([link.source, link.target]) for link in self._links} if groups else set()
        for first, *rest in ([ids[place] for place in group] for group in groups):
            if others := [self._engrams[pk].permalink for pk in rest if frozenset([first, pk]) not in pairs]:
                finding = f"its title is nearly that of {', '.join(others[:_NAMED])}"
                yield self._found("duplicate_title", first, finding, others=others[:_NAMED])

    def duplicate_tag(self) -> Iterator[Finding]:
        rows = sql.rows(
            "SELECT name, engram_id FROM engrams_term WHERE domain_id = %s AND kind = 'tags'", self.domain.id
        )
        uses: dict[str, int] = defaultdict(int)
        for name, pk in rows:
            uses[name] += pk in self._engrams
        names = sorted((name for name in uses if uses[name]), key=lambda name: (-uses[name], name))
        for group in alike.groups(names):
            tags = {names[place]: uses[names[place]] for place in group[:_NAMED]}
            finding = f"the tags {', '.join(sorted(tags))} look like one"
            yield Finding("duplicate_tag", self.domain.name, None, None, finding, {"tags": tags})
