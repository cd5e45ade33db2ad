"""Where each command lives, so that `--help` and the other commands need not import it."""

from typing import NamedTuple


class Entry(NamedTuple):
    target: str
    summary: str
    django: bool = True


COMMANDS: dict[str, Entry] = {
    # Running the server
    # Accounts and access
    # Knowledge
    # Agents
    "tool": Entry("crystalline_web.mcp.cli:tool", "Call one MCP tool and print its answer."),
    # GitHub
    # Runs
    # Harnesses
}
