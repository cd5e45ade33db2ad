"""Where each command lives, so that `--help` and the other commands need not import it."""

from typing import NamedTuple


class Entry(NamedTuple):
    target: str
    summary: str
    django: bool = True


COMMANDS: dict[str, Entry] = {
    # Running the server
    "serve": Entry("crystalline_web.serve.cli:serve", "Serve Fluid, the API and MCP.", django=False),
    "demo": Entry("reflection.demo.cli:demo", "Serve a small book club to look around in.", django=False),
    # Accounts and access
    "status": Entry("crystalline_web.access.cli.status:status", "Show what is served and what is broken."),
    "config": Entry("crystalline_web.access.cli.settings:config", "Show and change settings."),
    "users": Entry("crystalline_web.access.cli.users:users", "Manage accounts, passwords and tokens."),
    "domain": Entry("crystalline_web.access.cli.domain:domain", "Register domains; decide who reads them."),
    "access": Entry("crystalline_web.access.cli.explain:access", "Explain who reads what; the audit log."),
    "instance": Entry("crystalline_web.instance.cli:instance", "Back up database and keys.", django=False),
    # Knowledge
    "sync": Entry("crystalline_web.engrams.cli:sync", "Index what changed on disk."),
    "reindex": Entry("crystalline_web.engrams.cli:reindex", "Index every file again."),
    "search": Entry("crystalline_web.engrams.cli:search", "Search engrams."),
    "read": Entry("crystalline_web.engrams.cli:read", "Print an engram."),
    "write": Entry("crystalline_web.engrams.cli:write", "Write a new engram."),
    "edit": Entry("crystalline_web.engrams.cli:edit", "Change part of an engram."),
    "move": Entry("crystalline_web.engrams.cli:move", "Move or rename an engram."),
    "delete": Entry("crystalline_web.engrams.cli:delete", "Delete an engram."),
    "context": Entry("crystalline_web.engrams.cli:context", "Show what surrounds an engram."),
    "recent": Entry("crystalline_web.engrams.cli:recent", "List what changed lately."),
    "verify": Entry("crystalline_web.engrams.verify:verify", "Check engram files.", django=False),
    # Agents
    "mcp": Entry("crystalline_web.mcp.cli:mcp", "Serve MCP on standard input and output.", django=False),
    "tool": Entry("crystalline_web.mcp.cli:tool", "Call one MCP tool and print its answer.", django=False),
    "connect": Entry("crystalline_web.remote.cli:connect", "Connect to a server or to GitHub."),
    # GitHub
    "github": Entry("crystalline_web.github.cli.github:github", "Set up the App; link and admit people."),
    "origin": Entry("crystalline_web.github.cli.origin:origin", "Pull team domains and share their changes."),
    "backup": Entry("reflection.backup.cli:backup", "Push, restore and purge the backup of pages."),
    # Runs
    "reflect": Entry("reflection.runs.cli:reflect", "Have an agent keep the pages current."),
    "evolve": Entry("reflection.runs.cli:evolve", "Have an agent look after the engrams."),
    # Harnesses
    "install": Entry("provisioning.cli:install", "Connect a coding harness.", django=False),
    "uninstall": Entry("provisioning.cli:uninstall", "Disconnect a coding harness.", django=False),
    "provision": Entry("provisioning.cli:provision", "Install the tools that domains ship.", django=False),
    "prompt": Entry("provisioning.cli:prompt", "Print what an agent is told at its start.", django=False),
    "init": Entry("provisioning.cli:init", "Write the crystalline skill into a repository.", django=False),
    "doctor": Entry("crystalline_web.cli.doctor:doctor", "Check this installation.", django=False),
}
