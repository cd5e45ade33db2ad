"""What connects each harness to this server with a token, ready to paste."""

import json
import shlex
from typing import NamedTuple


class Line(NamedTuple):
    harness: str
    text: str
    # Where it goes, if it is not a command.
    file: str = ""


def for_token(url: str, token: str) -> list[Line]:
    bearer = f"Bearer {token}"
    header, entry = f"Authorization: {bearer}", {"url": url, "headers": {"Authorization": bearer}}
    in_file = json.dumps({"mcpServers": {"crystalline": entry}}, indent=2)
    as_gemini = ["mcp", "add", "--scope", "user", "--transport", "http", "crystalline", url, "-H", header]
    as_claude = ["mcp", "add-json", "--scope", "user", "crystalline", json.dumps({"type": "http", **entry})]
    as_copilot = ["mcp", "add", "crystalline", "--transport", "http", "--header", header, url]
    # `codex mcp add` has no flag for a header.
    as_codex = (
        f"[mcp_servers.crystalline]\nurl = {json.dumps(url)}\n"
        f"http_headers = {{ Authorization = {json.dumps(bearer)} }}"
    )
    return [
        Line("Claude Code", shlex.join(["claude", *as_claude])),
        Line("Codex", as_codex, "~/.codex/config.toml"),
        Line("Copilot CLI", shlex.join(["copilot", *as_copilot])),
        Line("Cursor", in_file, "~/.cursor/mcp.json"),
        Line("Gemini CLI", shlex.join(["gemini", *as_gemini])),
        Line("Kiro", in_file, "~/.kiro/settings/mcp.json"),
        Line("Qwen Code", shlex.join(["qwen", *as_gemini])),
    ]
