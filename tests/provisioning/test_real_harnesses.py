"""The real programs list what we provisioned, by commands that need no network and no sign-in.

`make test-harnesses` installs them and runs this.
"""

import json
import os
import re
import subprocess

import pytest

from crystalline_web import assets
from crystalline_web.access.actions import accounts
from provisioning import bundled
from tests.provisioning.machine import agent, put, server, skill

PROGRAMS = os.environ.get("HARNESS_PATH")
QUIET = {
    "DO_NOT_TRACK": "1",
    "DISABLE_TELEMETRY": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "COPILOT_OFFLINE": "true",
    "COPILOT_AUTO_UPDATE": "false",
    "QWEN_USAGE_STATISTICS_ENABLED": "false",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
}
SKILLS = {*bundled.INSTALLED, "review-writing"}
ARGUMENTS = ["1.0", "--shelf", "a b"]

pytestmark = pytest.mark.skipif(not PROGRAMS, reason="`make test-harnesses` runs these")


@pytest.fixture
def run(machine, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", f"{PROGRAMS}:/usr/bin:/bin")
    for name, value in QUIET.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "work").mkdir()

    def run(*command, both=False):
        environment = {name: os.environ[name] for name in ("HOME", "PATH", *QUIET)}
        options = {"capture_output": True, "text": True, "timeout": 180, "stdin": subprocess.DEVNULL}
        done = subprocess.run(command, cwd=tmp_path / "work", env=environment, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr * both

    return run


@pytest.fixture
def equip(serve, club, machine, run):
    """Onboards a harness and ships it all four kinds. The remote server is ours, and needs its header."""
    token = accounts.issue_token(club.owner, "member")
    remote = {"url": f"{serve().url}/mcp", "headers": {"Authorization": f"Bearer {token}"}}
    files = {
        "skills/review-writing/SKILL.md": "\ufeff" + skill("review-writing").replace("\n", "\r\n"),
        "commands/git/commit.md": "---\ndescription: Commit\n---\nCommit $ARGUMENTS",
        "agents/critic.md": agent(
            tools="Read, Grep, LS, Edit, Task", model="sonnet", color="red", maxTurns=3
        ),
        "agents/judge.toml": 'name = "judge"\ndescription = "Rules"\ndeveloper_instructions = "Be brief."',
        "mcps/catalogue.json": server("false", args=ARGUMENTS, env={"K": "v=w"}),
        "mcps/remote.json": json.dumps({"server": remote}),
    }

    def equip(harness):
        machine.domain("toolbox", files)
        machine.json("install", harness)
        machine.provision("allow", "toolbox")
        assert machine.provision()[0] == {}

    return equip


def connected(listing):
    return set(re.findall(r"(\w+):.* Connected", listing))


def test_claude_code(equip, run, machine):
    equip("claude-code")
    listing = run("claude", "mcp", "list")
    assert "catalogue: false 1.0 --shelf a b" in listing and "crystalline mcp" in listing
    assert "remote" in connected(listing)
    run("claude", "plugin", "validate", machine.home / ".claude", "--strict")
    machine.json("uninstall", "claude-code")
    assert "No MCP servers" in run("claude", "mcp", "list")


def test_codex(equip, run, machine):
    equip("codex")
    servers = {each["name"]: each["transport"] for each in json.loads(run("codex", "mcp", "list", "--json"))}
    assert servers.keys() == {"crystalline", "catalogue", "remote"}
    assert (servers["catalogue"]["args"], servers["catalogue"]["env"]) == (ARGUMENTS, {"K": "v=w"})
    assert "Authorization" in servers["remote"]["http_headers"]
    seen = run("codex", "debug", "prompt-input", "hi")
    assert [name for name in (*SKILLS, "critic", "judge") if f"{name}:" not in seen] == []
    assert "git-commit" not in seen
    (machine.home / ".codex/skills/git-commit/agents/openai.yaml").unlink()
    assert "git-commit" in run("codex", "debug", "prompt-input", "hi")
    machine.json("uninstall", "codex")
    assert json.loads(run("codex", "mcp", "list", "--json")) == []


def test_copilot(equip, run, machine):
    equip("copilot")
    assert {each["name"] for each in json.loads(run("copilot", "skill", "list", "--json"))} > {
        *SKILLS,
        "git-commit",
    }
    servers = json.loads(run("copilot", "mcp", "list", "--json"))["mcpServers"]
    assert (
        servers.keys() >= {"crystalline", "catalogue", "remote"} and servers["catalogue"]["args"] == ARGUMENTS
    )
    machine.json("uninstall", "copilot")
    assert "catalogue" not in run("copilot", "mcp", "list", "--json")


def test_gemini(equip, run, machine):
    equip("gemini")
    listing = run("gemini", "skills", "list", both=True)
    assert set(re.findall(r"(\S+) \[Enabled\]", listing)) >= SKILLS
    assert "critic" not in listing and "judge" not in listing
    put(machine.home / ".gemini/agents/untranslated.md", agent("untranslated", tools="Read"))
    assert "untranslated" in run("gemini", "skills", "list", both=True)
    listing = run("gemini", "mcp", "list", both=True)
    assert "catalogue: false 1.0 --shelf a b" in listing and connected(listing) == {"crystalline", "remote"}


def test_qwen(equip, run):
    equip("qwen")
    listing = run("qwen", "mcp", "list", both=True)
    assert "catalogue: false 1.0 --shelf a b" in listing and connected(listing) == {"crystalline", "remote"}
    assert "prompt system --format qwen" in run("qwen", "hooks", "list", both=True)


def test_the_bundled_skills_are_valid(run, machine, tmp_path):
    machine.domain()
    machine.json("init", "--detect")
    folders = [assets.folder("skills") / name for name in bundled.PUBLISHED]
    for folder in (*folders, tmp_path / ".agents/skills/crystalline"):
        assert "Valid" in run("agentskills", "validate", folder)


def test_a_skill_manager_installs_from_a_running_server(serve, run, tmp_path):
    run("skills", "add", serve().url, "--skill", "crystalline", "--agent", "codex", "-y")
    assert (tmp_path / "work/.agents/skills/crystalline/SKILL.md").read_bytes() == bundled.load(
        "crystalline"
    ).data
