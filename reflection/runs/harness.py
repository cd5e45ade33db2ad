"""The fence: how a harness is started, and the little that it is handed. No Django."""

import json
import os
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from crystalline_web import config, files
from crystalline_web.errors import Invalid

SERVER = "crystalline"
TOOL_PREFIX = f"mcp__{SERVER}__"

# Enough to find programs, the harness's own sign-in and the network. No key, token or password is among them.
_PASSED = (
    *("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "CLAUDE_CONFIG_DIR"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
)
_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy")
# Claude Code would otherwise read notes that other sessions left on this machine.
_NO_MEMORY = {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"}


class Launch(NamedTuple):
    arguments: list[str]
    environment: dict[str, str]
    stdin: str


def program() -> list[str]:
    """The command that the admin named, or else Claude Code, with the program's full path."""
    name, *rest = shlex.split(config.load().get("runs.command") or "claude")
    if not (found := shutil.which(os.path.expanduser(name))):
        raise Invalid(
            f"the program {name!r} is not on PATH; install Claude Code, or name a harness in runs.command"
        )
    return [os.path.abspath(found), *rest]


def write_connection(path: Path, url: str, credential: str, domain: str) -> None:
    """A file, since anyone on the machine can read a command line."""
    headers = {"Authorization": f"Bearer {credential}", "X-Crystalline-Run-Domain": quote(domain)}
    servers = {SERVER: {"type": "http", "url": url, "headers": headers}}
    files.write(path, json.dumps({"mcpServers": servers}).encode(), mode=0o600)


def launch(prompt: str, connection: Path, domain: str, max_turns: int, model: str = "") -> Launch:
    environment = _environment() | {"CRYSTALLINE_RUN_DOMAIN": domain}
    if config.load().get("runs.command"):
        filled = {"{prompt}": prompt, "{mcp_config}": str(connection)}
        arguments = [filled.get(word, word) for word in program()]
        return Launch(arguments, environment | {"CRYSTALLINE_MCP_CONFIG": str(connection)}, prompt)
    model = model or config.load().get("runs.model")
    # The prompt comes first, because a flag that takes a list would swallow it.
    arguments = [
        *(*program(), "-p", prompt, "--output-format", "stream-json", "--verbose"),
        *("--mcp-config", str(connection), "--strict-mcp-config", "--tools", ""),
        *("--allowedTools", f"mcp__{SERVER}", "--permission-mode", "dontAsk"),
        # No hooks, plugins, skills or agents of this machine: they may come from private domains.
        *("--setting-sources", "", "--disable-slash-commands", "--no-session-persistence", "--no-chrome"),
        *("--max-turns", str(max_turns), *([f"--model={model}"] if model else [])),
    ]
    return Launch(arguments, environment | _NO_MEMORY, "")


def _environment() -> dict[str, str]:
    passed = {name: os.environ[name] for name in _PASSED if name in os.environ}
    # A proxy's address can hold a password.
    if proxies := {name: os.environ[name] for name in _PROXIES if "@" not in os.environ.get(name, "@")}:
        direct = os.environ.get("NO_PROXY") or os.environ.get("no_proxy") or "localhost"
        passed |= proxies | dict.fromkeys(("NO_PROXY", "no_proxy"), f"{direct},127.0.0.1")
    return passed
