"""What each tool answers to the cast, the machine owner, the open tier and the run on `club`.

A row maps an outcome to those who get it. Everyone else gets `not_found`.
"""

from typing import NamedTuple

ADMINS = "admin owner"
COMMITTEE = f"{ADMINS} chair treasurer"
EDITORS = f"{COMMITTEE} runner open"
EVERYONE = f"{EDITORS} member guest run"


class Row(NamedTuple):
    tool: str
    arguments: dict
    outcomes: dict

    def expected(self, name):
        return next(
            (outcome for outcome, names in self.outcomes.items() if name in names.split()), "not_found"
        )


def anyone(tool, **arguments):
    return [Row(tool, arguments, {"ok": EVERYONE})]


def admins(tool, through="ok", **arguments):
    return [Row(tool, arguments, {through: ADMINS, "forbidden": EVERYONE})]


def _by_domain(tool, arguments, club, committee):
    def about(domain):
        engram = {"club": "house-rules", "committee": "budget"}[domain]
        named = {
            "DOMAIN": domain,
            "DOMAINS": [domain],
            "ENGRAM": engram,
            "ADDRESS": f"crystalline://{domain}/{engram}",
        }
        named |= {"SOURCES": {"Paperback": [engram]}}
        given = (
            arguments
            if {"DOMAINS", "ADDRESS"} & set(map(str, arguments.values()))
            else {"domain": "DOMAIN"} | arguments
        )
        return {key: named.get(str(value), value) for key, value in given.items()}

    return [Row(tool, about("club"), club), Row(tool, about("committee"), committee)]


def reads(tool, through="ok", *, pages=False, **arguments):
    club = {through: f"{EDITORS} member run" + " guest" * pages}
    return _by_domain(tool, arguments, club, {through: COMMITTEE})


def writes(tool, through="ok", *, also="", too_low="member", by_runs=True, **arguments):
    club = {through: f"{EDITORS} {also}" + " run" * by_runs, "forbidden": f"{too_low} run"}
    committee = {through: COMMITTEE, "outside_run" if by_runs else "forbidden": "run"}
    return _by_domain(tool, arguments, club, committee)


def edits_pages(**arguments):
    return writes("write_reflection", also="guest", **arguments)


def curates(**arguments):
    return writes("write_reflection", too_low="member guest", **arguments)


ROWS = [
    *anyone("list_domains", include_routing=True),
    *anyone("search_engrams", query="paperback"),
    *anyone("recent_activity", timeframe="2020-01-01"),
    *anyone("vocabulary"),
    *anyone("skills"),
    *anyone("origin_status"),
    Row("read_engram", {"identifier": "Dune sequels"}, {"ok": f"{EDITORS} member"}),
    *reads("search_engrams", query="the", domains="DOMAINS"),
    *reads("recent_activity", domains="DOMAINS"),
    *reads("read_engram", identifier="ENGRAM"),
    *reads("build_context", anchor="ADDRESS"),
    *reads("browse_domain"),
    *reads("vocabulary"),
    *reads("validate_engrams"),
    *reads("infer_schema", type="engram"),
    *reads("read_attachment", path="assets/list.txt"),
    *writes("write_engram", title="New", content="Text."),
    *writes("write_engram", title="New", content="Text.", overwrite=True, by_runs=False),
    *writes("edit_engram", identifier="ENGRAM", operation="append", content="More."),
    *writes("move_engram", identifier="ENGRAM", destination="old/", by_runs=False),
    *writes("delete_engram", identifier="ENGRAM", by_runs=False),
    *writes("write_attachment", path="assets/new.txt", base64="aGk="),
    *writes("write_attachment", path="assets/list.txt", base64="aGk=", overwrite=True, by_runs=False),
    *reads("read_reflection", pages=True),
    *reads("read_reflection", pages=True, path="dune.md"),
    *reads("read_reflection", pages=True, query="reprint"),
    *reads("discuss", pages=True, action="list"),
    *writes("discuss", also="member guest", action="open", path="dune.md", text="When?"),
    *edits_pages(path="new.md", markdown="Hello."),
    *edits_pages(path="dune.md", action="move", to="arrakis.md"),
    *edits_pages(path="dune.md", action="delete", by_runs=False),
    *edits_pages(path="new.txt", action="write_asset", base64="aGk="),
    *curates(path="dune.md", sources="SOURCES"),
    *curates(path="dune.md", action="settle"),
    Row("reflect", {"domains": ["club"]}, {"ok": f"{EDITORS} run", "forbidden": "member guest"}),
    Row("reflect", {"domains": ["committee"]}, {"ok": COMMITTEE}),
    *anyone("reflect"),
    *anyone("evolve_engrams"),
    *reads("evolve_engrams", domains="DOMAINS"),
    *curates(path="PACT.md", markdown="# The pact\n"),
    *(
        row._replace(outcomes={"ok": EDITORS, "forbidden": "member guest run"})
        if row.arguments["domain"] == "club"
        else row
        for row in curates(path="map.txt", action="write_asset", base64="aGk=")
    ),
    *curates(path="map.txt", action="move_asset", to="plan.txt"),
    *curates(path="map.txt", action="delete_asset", by_runs=False),
    *admins("configure"),
    *admins("configure", set={"github.poll_secs": 60}),
    *admins("add_domain", domain="scratch", virtual=True),
    *admins("remove_domain", domain="committee"),
    *admins("provision", action="apply"),
    Row("provision", {"action": "status"}, {"forbidden": "run", "ok": EVERYONE}),
    # Neither domain is on GitHub, which only those who could do this are told.
    *reads("origin_status", "invalid"),
    *writes("update_domain", "invalid", by_runs=False),
    *writes("share_changes", "invalid", by_runs=False),
    *writes("withdraw_proposal", "invalid", by_runs=False),
    *writes("resolve_conflict", "invalid", path="a.md", resolution="mine", by_runs=False),
    *writes("discard_changes", "invalid", paths=["a.md"], by_runs=False),
]
