"""The commands' results in words."""

import math
import shlex
from typing import Any

OUTCOMES = {
    "running": "Running",
    "done": "Done",
    "stopped_at_cap": "Stopped at its limit",
    "failed": "Failed",
    "expired": "Expired",
    "nothing_due": "Nothing due",
}


def line(result: dict[str, Any]) -> str:
    if "error" in result:
        return f"error: {result['error']}"
    if "prompt" in result:
        return str(result["prompt"])
    return f"{result['domain']}: {status(result) if 'state' in result else _outcome(result)}"


def _waiting(result: dict[str, Any]) -> str:
    minutes = math.ceil(result["retry_in_secs"] / 60)
    return f"the last run got nowhere, so the next waits {minutes} min (--force starts it now)"


def status(result: dict[str, Any]) -> str:
    parts = [
        f"{result['due']} due" if result["due"] else "nothing due",
        f"{result['left']} left by an earlier run" * bool(result["left"]),
        f"{result['for_people']} for a person" * bool(result["for_people"]),
        "a run is going" * (result["state"] == "running"),
        _waiting(result) * (result["state"] == "backing_off"),
    ]
    said = ", ".join(filter(None, parts))
    if "command" in result:
        said += f"\n  would start: {shlex.join(result['command'])}"
        said += f"\n  with only: {' '.join(result['environment'])}"
    return said


def _outcome(result: dict[str, Any]) -> str:
    match result["outcome"]:
        case "nothing_due":
            return "nothing due"
        case "lease_held":
            return "another runner holds the lease"
        case "backing_off":
            return _waiting(result)
    said = f"run {result['run']}: {OUTCOMES[result['outcome']].lower()}"
    said += f", {result['cleared']} of {result['items']} cleared." if "cleared" in result else "."
    last = result["last_words"] if result["outcome"] == "failed" else ""
    return " ".join(
        filter(None, [said, result["note"], result.get("proposal_url"), last and f"It said: {last}"])
    )
