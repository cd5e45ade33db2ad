"""Reports as a person reads them on a terminal."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from provisioning.outcome import Action, Outcome
from provisioning.report import DECISIONS
from provisioning.sources import describe_counts

_LISTED = 20
_ROUTINE = ("installed", "adopted", "updated", "removed")


def outcome_lines(outcome: Outcome) -> Iterator[str]:
    if outcome.dry_run:
        yield "Dry run: nothing is changed."
    for harness in dict.fromkeys([*outcome.harnesses, *(action.harness for action in outcome.actions)]):
        actions = [action for action in outcome.actions if action.harness == harness]
        yield f"{harness}:" if actions else f"{harness}: nothing to change"
        yield from _action_lines(actions, fold=not outcome.dry_run)
    yield from (f"{'error' if each.level == 'failure' else 'notice'}: {each}" for each in outcome.notices)


def _action_lines(actions: list[Action], fold: bool) -> Iterator[str]:
    routine = Counter(action.status for action in actions if action.status in _ROUTINE)
    folded = {status: count for status, count in routine.items() if fold and count > _LISTED}
    for action in actions:
        if action.status not in folded:
            where = f" in {action.path}" if action.status.startswith(("hook", "mcp")) else ""
            kept = f"; your version is {action.backup}" if action.backup else ""
            yield f"  {action.status:<15}{action.target}{where}{kept}"
        if action.diff:
            yield action.diff
    yield from (f"  {status:<15}{count:,} files" for status, count in folded.items())


def preview_lines(preview: list[dict[str, Any]], indent: str = "  ") -> Iterator[str]:
    for artifact in preview:
        yield indent + artifact["source"] + (f" ({artifact['files']} files)" if artifact["files"] > 1 else "")
        # A line break or a change of direction in a command must not hide the rest of it.
        for line in artifact["runs"]:
            yield f"{indent}  ! " + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)


def status_lines(report: dict[str, Any], *, everything: bool = False) -> Iterator[str]:
    virtual = [row for row in report["domains"] if row["virtual"]]
    idle = [row for row in report["domains"] if not row["virtual"] and not row["counts"]]
    for decision in DECISIONS.values():
        rows = [r for r in report["domains"] if r["decision"] == decision and (everything or r["counts"])]
        if rows:
            yield f"{decision.capitalize()}:"
        for row in rows:
            yield f"  {domain_line(row)}"
            if decision == "undecided" or everything:
                yield from preview_lines(row.get("preview", []), indent="    ")
    for label, rows in (("Ship nothing", idle), ("Virtual, so they never ship", virtual)):
        if rows and not everything:
            yield f"{label}: {len(rows)} domain{'s' * (len(rows) != 1)} (--all lists them)"
    yield (
        "Harnesses:" if report["harnesses"] else "No harness is onboarded; run `crystalline install HARNESS`."
    )
    yield from (f"  {harness_line(row)}" for row in report["harnesses"])
    yield from pending_lines(report["pending"])
    yield from (f"notice: {notice}" for notice in report["notices"])


def pending_lines(pending: list[dict[str, Any]]) -> Iterator[str]:
    for row in pending:
        yield (
            f"Waiting for a decision: {row['domain']} ({describe_counts(row['counts'])}). See it with "
            f"`crystalline provision allow {row['domain']} --dry-run`, then allow or deny it."
        )


def domain_line(row: dict[str, Any]) -> str:
    ships = "virtual" if row["virtual"] else describe_counts(row["counts"]) or "ships nothing"
    return f"{row['domain']} ({ships})"


def harness_line(row: dict[str, Any]) -> str:
    waiting = f"; {row['deferred_mcps']} MCP changes wait for `crystalline provision`" * bool(
        row["deferred_mcps"]
    )
    return (
        "{harness} (files: {installed_files}, mcps: {installed_mcps}): "
        "{drift} drifted, {edited} edited, {orphaned} orphaned, {missing} missing".format(**row)
        + waiting
    )
