"""Clients that others wrote: the MCP Inspector's command line, and the protocol's conformance scenarios.

docs/agents.md says how to install them.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from crystalline_web import config
from crystalline_web.access.actions import accounts
from crystalline_web.mcp import registry
from tests.processes import shared_environment

PROGRAMS = os.environ.get("MCP_CLIENTS_PATH")
# The other server scenarios call tools, prompts and resources that only the suite's own sample server has.
SCENARIOS = ("server-initialize", "ping", "tools-list", "resources-list", "server-sse-multiple-streams")

pytestmark = pytest.mark.skipif(not PROGRAMS, reason="MCP_CLIENTS_PATH names no folder of programs")


def run(*command):
    path = os.pathsep.join([PROGRAMS, str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(command, env=shared_environment() | {"PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done


def inspect(server, method, *options):
    return json.loads(run("mcp-inspector", "--cli", *server, "--method", method, *options).stdout)


def test_the_inspector_over_http(serve, club):
    bearer = f"Authorization: Bearer {accounts.issue_token(club.owner, 'member')}"
    server = [f"{serve().url}/mcp", "--transport", "http", "--header", bearer]
    listed = run("mcp-inspector", "--cli", *server, "--method", "tools/list", "--strict")
    assert {tool["name"] for tool in json.loads(listed.stdout)["tools"]} == set(registry.tools())
    assert "Warning" not in listed.stderr
    found = inspect(server, "tools/call", "--tool-name", "search_engrams", "--tool-arg", "query=paperback")
    assert [hit["domain"] for hit in found["structuredContent"]["hits"]] == ["club"]
    (content,) = inspect(server, "resources/read", "--uri", "crystalline://club/house-rules")["contents"]
    assert "Nobody may pick a book" in content["text"]


def test_the_inspector_over_stdio(transactional_db, home):
    arguments = ["--tool-name", "add_domain", "--tool-arg", "domain=notes"]
    assert inspect(["crystalline", "mcp"], "tools/call", *arguments)["structuredContent"]["domain"] == "notes"
    assert (home / "Documents/Crystalline/notes/MANIFEST.md").exists()


def test_the_conformance_scenarios(serve, club, tmp_path, monkeypatch):
    config.store("auth.mcp", False)
    url = f"{serve().url}/mcp"
    monkeypatch.chdir(tmp_path)
    for scenario in SCENARIOS:
        assert " 0 failed" in run("conformance", "server", "--url", url, "--scenario", scenario).stdout
