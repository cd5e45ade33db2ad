"""Where each command lives, so that `--help` and the other commands need not import it."""

from typing import NamedTuple


class Entry(NamedTuple):
    target: str
    summary: str
    django: bool = True


COMMANDS: dict[str, Entry] = {
    # Running the server
    # Accounts and access
    "status": Entry("crystalline_web.access.cli.status:status", "Show what is served and what is broken."),
    "config": Entry("crystalline_web.access.cli.settings:config", "Show and change settings."),
    "users": Entry("crystalline_web.access.cli.users:users", "Manage accounts, passwords and tokens."),
    "domain": Entry("crystalline_web.access.cli.domain:domain", "Register domains; decide who reads them."),
    "access": Entry("crystalline_web.access.cli.explain:access", "Explain who reads what; the audit log."),
    # Knowledge
    # Agents
    "tool": Entry("crystalline_web.mcp.cli:tool", "Call one MCP tool and print its answer."),
    # GitHub
    # Runs
    # Harnesses
}
