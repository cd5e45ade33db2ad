"""The parts of a harness's description."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

Entry = dict[str, Any]


class Commands(NamedTuple):
    """How slash commands are stored."""

    layout: Literal["markdown", "toml", "plain", "skill"]
    folder: str = "commands"
    syntax: Literal["dollar", "braces", "none"] = "none"
    """How a prompt takes arguments and runs a shell: `$ARGUMENTS` and !`cmd`, or `{{args}}` and !{cmd}."""
    keys: tuple[str, ...] | None = ("description",)
    """The fields it reads. None: it is the markdown dialect itself, and takes them all."""
    extra_files: Mapping[str, bytes] = {}


class Agents(NamedTuple):
    """How subagents are stored."""

    suffix: str = ".md"
    keys: tuple[str, ...] | None = ()
    """The fields it reads beside name and description. None: it is the markdown dialect itself."""
    tools: Mapping[str, str] | None = None
    """Its names for the built-in tools. None: it takes the markdown dialect's."""
    models: str = ""
    """A pattern for the model names that it knows."""
    read_only: Mapping[str, Any] = {}
    """The fields that stop an agent from writing, where tools cannot be listed."""
    strict_names: bool = False
    no_tools_means_all: bool = False
    body_limit: int | None = None


class Servers(NamedTuple):
    """How MCP servers are stored."""

    file: str
    project_file: str
    table: str = "mcpServers"
    file_in_home: bool = False
    """The file lies beside the harness's folder, and moves into it when the folder is overridden."""
    lists_only_servers: bool = False
    shapes: Mapping[str, Entry] = {"stdio": {}, "http": {"type": "http"}, "sse": {"type": "sse"}}
    """The transports it has, each with the members that mark it."""
    renames: Mapping[str, Mapping[str, str]] = {}
    keys: tuple[str, ...] = ()
    """Optional members that it reads."""
    variables: Literal["plain", "prefixed", "listed"] = "plain"
    """How an entry takes a value from the environment: `${NAME}`, `${env:NAME}`, or by lists of names."""
    add: Callable[[str, Entry], list[str] | None] | None = None
    """Its own command line for adding an entry, or None for an entry that it would not store as given."""
    remove: tuple[str, ...] = ("mcp", "remove")


class Hook(NamedTuple):
    """How the session-start hook is declared and answered."""

    file: str
    entry: Callable[[str], Entry]
    envelope: Callable[[str], Entry] | None
    at: tuple[str, ...] = ("hooks", "SessionStart")
    header: Mapping[str, Any] = {}
    reloads_skills: bool = False
    characters: int | None = None
    """How much of the answer reaches the model."""


class Harness(NamedTuple):
    id: str
    title: str
    program: str
    root: str
    servers: Servers
    hook: Hook
    commands: Commands | None = None
    agents: Agents | None = None
    project_root: str | None = None
    variable: str | None = None
    """The variable that moves its folder."""
    variable_is_home: bool = False
    """The variable names the folder's parent, and stands for the home folder."""
    shared_skills: bool = False
    """It reads `.agents/skills`, where one copy serves every harness that does."""
    after_install: str = ""
