"""One description per harness. Supporting another one means adding a description here."""

import json

from provisioning.harnesses.formats import Agents, Commands, Entry, Harness, Hook, Servers


def _grouped(command: str, timeout: int = 30) -> Entry:
    # No matcher: Gemini compares it literally, and none means every kind of start.
    return {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}


def _specific_output(text: str) -> Entry:
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}


def _add_json(name: str, entry: Entry) -> list[str]:
    return ["mcp", "add-json", name, json.dumps(entry), "--scope", "user"]


def _add_stdio(name: str, entry: Entry) -> list[str] | None:
    if "command" not in entry or not entry.keys() <= {"type", "command", "args", "env", "tools"}:
        return None
    variables = [word for pair in entry.get("env", {}).items() for word in ("--env", "=".join(pair))]
    return ["mcp", "add", name, *variables, "--", entry["command"], *entry.get("args", [])]


def _add_copilot(name: str, entry: Entry) -> list[str] | None:
    if entry.get("tools") != ["*"]:
        return None
    if "url" not in entry or not entry.keys() <= {"type", "url", "headers", "tools"}:
        return _add_stdio(name, entry)
    headers = [word for pair in entry.get("headers", {}).items() for word in ("--header", ": ".join(pair))]
    return ["mcp", "add", "--transport", entry["type"], name, entry["url"], *headers]


GEMINI_TOOLS = {
    "Read": "read_file",
    "Write": "write_file",
    "Edit": "replace",
    "Bash": "run_shell_command",
    "Grep": "grep_search",
    "Glob": "glob",
    "LS": "list_directory",
    "WebFetch": "web_fetch",
    "WebSearch": "google_web_search",
}
QWEN_TOOLS = {**GEMINI_TOOLS, "Edit": "edit", "WebSearch": "web_search"}
_GEMINI_SERVER_KEYS = ("cwd", "timeout", "includeTools", "excludeTools")

_DESCRIBED = [
    Harness(
        "claude-code",
        "Claude Code",
        program="claude",
        root=".claude",
        variable="CLAUDE_CONFIG_DIR",
        commands=Commands("markdown", syntax="dollar", keys=None),
        agents=Agents(keys=None, models=r"(?!gpt|gemini|qwen|o\d).*"),
        servers=Servers(
            ".claude.json",
            ".mcp.json",
            file_in_home=True,
            keys=("oauth",),
            add=_add_json,
            remove=("mcp", "remove", "--scope", "user"),
        ),
        hook=Hook("settings.json", _grouped, _specific_output, reloads_skills=True, characters=10_000),
    ),
    Harness(
        "codex",
        "Codex",
        program="codex",
        root=".codex",
        variable="CODEX_HOME",
        shared_skills=True,
        # In its own folder: the other readers of the shared one would offer a command to their model.
        commands=Commands(
            "skill",
            folder="skills",
            keys=("description", "disable-model-invocation"),
            extra_files={"agents/openai.yaml": b"policy:\n  allow_implicit_invocation: false\n"},
        ),
        agents=Agents(".toml", read_only={"sandbox_mode": "read-only"}),
        # `mcp add --url` has no flag for headers and may start a sign-in, so only stdio goes through it.
        servers=Servers(
            "config.toml",
            ".codex/config.toml",
            table="mcp_servers",
            shapes={"stdio": {}, "http": {}},
            renames={"http": {"headers": "http_headers"}},
            keys=("cwd", "enabled_tools", "disabled_tools", "startup_timeout_sec", "tool_timeout_sec"),
            variables="listed",
            add=_add_stdio,
        ),
        hook=Hook("hooks.json", _grouped, _specific_output, characters=8_000),
        after_install="Codex runs a new hook only once you trust it: open /hooks in a session.",
    ),
    Harness(
        "copilot",
        "Copilot CLI",
        program="copilot",
        root=".copilot",
        project_root=".github",
        variable="COPILOT_HOME",
        commands=Commands(
            "skill", folder="skills", keys=("description", "argument-hint", "disable-model-invocation")
        ),
        agents=Agents(
            ".agent.md",
            ("tools", "target", "mcp-servers", "disable-model-invocation", "user-invocable", "metadata"),
            models=r"(gpt|claude|gemini)-.*\d\.\d.*|gpt-.*",
            body_limit=30_000,
        ),
        servers=Servers(
            "mcp-config.json",
            ".github/mcp.json",
            lists_only_servers=True,
            shapes={
                "stdio": {"type": "local", "tools": ["*"]},
                "http": {"type": "http", "tools": ["*"]},
                "sse": {"type": "sse", "tools": ["*"]},
            },
            keys=("cwd", "timeout", "tools"),
            add=_add_copilot,
        ),
        hook=Hook(
            "hooks/crystalline.json",
            lambda command: {"type": "command", "command": command, "timeoutSec": 30},
            lambda text: {"additionalContext": text},
            at=("hooks", "sessionStart"),
            header={"version": 1},
        ),
    ),
    Harness(
        "cursor",
        "Cursor",
        program="cursor-agent",
        root=".cursor",
        shared_skills=True,
        agents=Agents(keys=("readonly", "is_background"), models="inherit", read_only={"readonly": True}),
        servers=Servers(
            "mcp.json",
            ".cursor/mcp.json",
            lists_only_servers=True,
            shapes={"stdio": {}, "http": {}, "sse": {}},
            variables="prefixed",
        ),
        hook=Hook(
            "hooks.json",
            lambda command: {"command": command},
            lambda text: {"additional_context": text},
            at=("hooks", "sessionStart"),
            header={"version": 1},
        ),
    ),
    Harness(
        "kiro",
        "Kiro",
        program="kiro-cli",
        root=".kiro",
        commands=Commands("plain", folder="prompts", keys=()),
        servers=Servers(
            "settings/mcp.json",
            ".kiro/settings/mcp.json",
            lists_only_servers=True,
            shapes={"stdio": {}, "http": {}},
            keys=("disabledTools",),
        ),
        hook=Hook(
            "hooks/crystalline.json",
            lambda command: {
                "name": "crystalline",
                "trigger": "SessionStart",
                "action": {"type": "command", "command": command},
            },
            envelope=None,
            at=("hooks",),
            header={"version": "v1"},
        ),
    ),
    Harness(
        "gemini",
        "Gemini CLI",
        program="gemini",
        root=".gemini",
        variable="GEMINI_CLI_HOME",
        variable_is_home=True,
        shared_skills=True,
        commands=Commands("toml", syntax="braces"),
        agents=Agents(
            keys=("tools", "kind", "display_name", "temperature", "max_turns", "timeout_mins", "mcp_servers"),
            tools=GEMINI_TOOLS,
            models="inherit|gemini.*",
            strict_names=True,
        ),
        # Its `mcp add` alters values (1.0 becomes 1, K=v=w becomes K=v), as Qwen's does.
        servers=Servers("settings.json", ".gemini/settings.json", keys=_GEMINI_SERVER_KEYS),
        hook=Hook("settings.json", lambda command: _grouped(command, timeout=30_000), _specific_output),
    ),
    Harness(
        "qwen",
        "Qwen Code",
        program="qwen",
        root=".qwen",
        variable="QWEN_HOME",
        commands=Commands(
            "markdown",
            syntax="braces",
            keys=("description", "argument-hint", "when_to_use", "disable-model-invocation"),
        ),
        agents=Agents(
            keys=(
                "tools",
                "disallowedTools",
                "approvalMode",
                "permissionMode",
                "maxTurns",
                "color",
                "mcpServers",
                "hooks",
            ),
            tools=QWEN_TOOLS,
            models="inherit|qwen.*",
            no_tools_means_all=True,
        ),
        servers=Servers(
            "settings.json",
            ".qwen/settings.json",
            shapes={"stdio": {}, "http": {}, "sse": {}},
            renames={"http": {"url": "httpUrl"}},
            keys=_GEMINI_SERVER_KEYS,
        ),
        hook=Hook("settings.json", _grouped, _specific_output, reloads_skills=True),
    ),
]
HARNESSES = {harness.id: harness for harness in _DESCRIBED}
