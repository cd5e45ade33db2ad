"""Reading what a harness prints: Claude Code's events, one JSON object a line, or plain text. No Django."""

import json
import re
from typing import Any

from reflection.runs.harness import SERVER, TOOL_PREFIX

_KEPT_CHARACTERS = 200_000
_REPORT = {"done": "Done", "left": "Left for a person", "errors": "Errors"}


def report(log: str) -> dict[str, int] | None:
    """The agent's last three lines, if it gave them all."""
    found = {
        key: re.findall(
            rf"(?:^|\\n|\")[ *_`>-]{{0,8}}{label}[*_]{{0,2}}:[ *_]{{0,4}}(\d{{1,9}})", log, re.I | re.M
        )
        for key, label in _REPORT.items()
    }
    return {key: int(numbers[-1]) for key, numbers in found.items()} if all(found.values()) else None


class Transcript:
    """The log in words. Tool calls are left out: the server records those."""

    def __init__(self) -> None:
        self.log = ""
        self.out_of_turns = False
        self.failed = False
        # Why it must not go on.
        self.objection = ""

    def take(self, line: str) -> None:
        try:
            event = json.loads(line) if line.startswith("{") else None
            said = self._said(event) if isinstance(event, dict) and "type" in event else line
        except ValueError, TypeError, KeyError, AttributeError, RecursionError:
            said = line
        if said := said.rstrip():
            self.log = f"{self.log}{said}\n"[-_KEPT_CHARACTERS:]

    def _said(self, event: dict[str, Any]) -> str:
        match event["type"], event.get("subtype"):
            case "system", "init":
                return self._started(event)
            case "assistant", _:
                return "\n".join(part["text"] for part in event["message"]["content"] if "text" in part)
            case "result", subtype:
                self.out_of_turns = subtype == "error_max_turns"
                self.failed = bool(event.get("is_error"))
                result = str(event.get("result") or "\n".join(event.get("errors", ()))).strip()
                return "" if self.log.rstrip().endswith(result) else result
            case "system" | "user" | "rate_limit_event" | "stream_event", _:
                return ""
        return json.dumps(event, ensure_ascii=False)

    def _started(self, event: dict[str, Any]) -> str:
        """It says what it has. A version that ignored a flag of the fence is not left to work."""
        tools = event.get("tools", [])
        states = {server["name"]: server["status"] for server in event.get("mcp_servers", [])}
        if others := [name for name in tools if not name.startswith(TOOL_PREFIX)]:
            self.objection = f"The harness has tools that a run must not have: {', '.join(others[:10])}."
        elif states.get(SERVER) in ("failed", "needs-auth"):
            self.objection = "The harness could not connect to the MCP server."
        return f"Started {event.get('model', 'the agent')} with {len(tools)} tools."
