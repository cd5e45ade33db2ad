"""The rules of the evolve queue, each with its family, its priority and what to do about it."""

from typing import Any, NamedTuple

from crystalline_web import files


class Rule(NamedTuple):
    family: str
    # From 0 to 100.
    priority: int
    label: str
    guidance: str


RULES = {
    "expired": Rule(
        *("temporal", 90, "No longer valid"),
        "Its valid_to has passed. Set its status to archived or superseded, or move the date if you can show "
        "that it still holds.",
    ),
    "stale": Rule(
        *("temporal", 70, "Due for a check"),
        "Check it against what you can read. If that confirms or corrects it, move stale_after on. If only a "
        "person can tell, leave it.",
    ),
    "schema_violation": Rule(
        *("schema", 60, "Does not fit its schema"),
        "Add or correct what the schema asks for, from what is known. Invent nothing.",
    ),
    "broken_link": Rule(
        *("structure", 50, "Broken link"),
        "Search for the engram that was meant and mend the link. If there is none, leave it for a person.",
    ),
    "duplicate_title": Rule(
        *("redundancy", 40, "Nearly the same title"),
        "If they say the same, merge the text into one and set the other's status to superseded. If not, "
        "give them titles that tell them apart, or link one to the other.",
    ),
    "duplicate_tag": Rule(
        *("redundancy", 30, "Nearly the same tag"),
        "Retag the engrams with the more common spelling, or add `- old -> new` under Tag Aliases in the "
        "manifest.",
    ),
    "orphan": Rule(
        *("structure", 20, "No link in or out"),
        "Link it to an engram that it really relates to. If there is none, leave it.",
    ),
}
FAMILIES = tuple(dict.fromkeys(rule.family for rule in RULES.values()))


class Finding(NamedTuple):
    rule: str
    domain: str
    # Both are None for a finding about the domain's tags.
    permalink: str | None
    title: str | None
    finding: str
    extra: dict[str, Any] = {}

    @property
    def fingerprint(self) -> str:
        return files.sha256(repr((self.rule, self.permalink, self.finding)).encode())[:24]

    @property
    def order(self) -> tuple[int, str, str, str]:
        return -RULES[self.rule].priority, self.domain, self.permalink or "", self.finding

    def row(self, number: int) -> dict[str, Any]:
        rule = RULES[self.rule]
        head = {"n": number, "priority": rule.priority, "family": rule.family}
        return head | dict(zip(self._fields[:-1], self, strict=False)) | self.extra
