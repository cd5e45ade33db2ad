import json
import tomllib

import pytest

from provisioning.harnesses.known import HARNESSES
from provisioning.harnesses.target import Target
from provisioning.server_list import ServerList
from tests.provisioning.machine import put, server, skill

SERVER = {"command": "catalogue", "args": ["1.0", "--x"], "env": {"K": "v=w"}}
KEY = "mcps/catalogue"


@pytest.fixture
def root(machine):
    return machine.domain(files={"mcps/catalogue.json": json.dumps({"server": SERVER})})


def entries(harness):
    return ServerList(Target(harness)).entries


@pytest.mark.parametrize("harness", HARNESSES)
def test_a_server_is_added_updated_and_removed(machine, root, harness):
    machine.onboard(harness)
    assert machine.provision("allow", "club")[0] == {KEY: "mcp_added"}
    assert entries(harness)["catalogue"].items() >= SERVER.items()
    put(root / "mcps/catalogue.json", server("other"))
    assert machine.provision()[0] == {KEY: "mcp_updated"}
    assert entries(harness)["catalogue"]["command"] == "other"
    assert machine.provision("deny", "club")[0] == {KEY: "mcp_removed"}
    assert entries(harness) == {}


@pytest.mark.parametrize("harness", HARNESSES)
@pytest.mark.parametrize("theirs", [{"command": "mine"}, SERVER])
def test_a_taken_name_is_left_alone(machine, root, harness, theirs):
    ServerList(Target(harness)).put("catalogue", theirs)
    before = machine.files()
    machine.onboard(harness)
    actions, notices = machine.provision("allow", "club")
    assert actions == {KEY: "mcp_skipped"} and "left alone" in notices
    machine.provision("deny", "club")
    assert machine.files() == before


def test_the_harness_s_own_command_registers(machine, root, claude):
    machine.onboard("claude-code")
    machine.provision("allow", "club")
    machine.provision("deny", "club")
    assert claude() == [
        ["mcp", "add-json", "catalogue", json.dumps(SERVER), "--scope", "user"],
        ["mcp", "remove", "--scope", "user", "catalogue"],
    ]


def test_a_command_that_would_lose_something_is_not_used(machine, root, program):
    put(root / "mcps/web.json", json.dumps({"server": {"url": "https://x.example", "headers": {"A": "b"}}}))
    codex, gemini = program("codex"), program("gemini")
    machine.onboard("codex", "gemini")
    machine.provision("allow", "club")
    assert codex() == [["mcp", "add", "catalogue", "--env", "K=v=w", "--", "catalogue", "1.0", "--x"]]
    assert gemini() == []
    stored = tomllib.loads((machine.home / ".codex/config.toml").read_text())["mcp_servers"]
    assert stored == {"catalogue": SERVER, "web": {"url": "https://x.example", "http_headers": {"A": "b"}}}


def test_a_failing_command_is_reported_and_tried_again(machine, root, program):
    program("claude", "sys.exit('not signed in')")
    machine.onboard("claude-code")
    actions, notices = machine.provision("allow", "club", code=1)
    assert actions == {KEY: "mcp_failed"} and "not signed in" in notices
    program("claude")
    assert machine.provision()[0] == {KEY: "mcp_added"}


@pytest.mark.parametrize(("harness", "file"), [("gemini", "settings.json"), ("copilot", "mcp-config.json")])
def test_comments_a_bom_a_link_and_permissions_survive(machine, root, program, tmp_path, harness, file):
    calls = program(harness)
    before = (
        '\ufeff{\r\n  // keep\r\n  "mcpServers": {\r\n    "mine": {"command": "x"},\r\n  },\r\n}'.encode()
    )
    real, link = put(tmp_path / "dotfiles.json", before, 0o640), machine.home / f".{harness}" / file
    link.parent.mkdir()
    link.symlink_to(real)
    machine.onboard(harness)
    machine.provision("allow", "club")
    assert entries(harness).keys() == {"mine", "catalogue"}
    machine.provision("deny", "club")
    assert (real.read_bytes(), real.stat().st_mode & 0o777, link.is_symlink()) == (before, 0o640, True)
    assert calls() == []


def test_an_edited_entry_stays_until_the_domain_changes_and_is_then_kept(machine, root):
    machine.onboard("cursor")
    machine.provision("allow", "club")
    ServerList(Target("cursor")).put("catalogue", mine := {**SERVER, "env": {"K": "my token"}})
    assert machine.provision()[0] == {}
    put(root / "mcps/catalogue.json", server("other"))
    assert "mcp.json.catalogue.bak" in machine.call("provision").out
    assert machine.read_json(".cursor/mcp.json.catalogue.bak") == {"mcpServers": {"catalogue": mine}}


def test_a_broken_server_file_keeps_the_registered_server(machine, root):
    machine.onboard("cursor")
    machine.provision("allow", "club")
    put(root / "mcps/catalogue.json", '{\n"server": oops}')
    actions, notices = machine.provision()
    assert actions == {} and "mcps/catalogue.json: line 2: invalid JSON" in notices


@pytest.mark.parametrize(
    ("harness", "file"), [("qwen", ".qwen/settings.json"), ("codex", ".codex/config.toml")]
)
def test_unparsable_settings_are_reported_and_left_and_the_rest_goes_on(machine, root, harness, file):
    put(root / "skills/review/SKILL.md", skill("review"))
    path = put(machine.home / file, "{ oops")
    machine.onboard(harness)
    actions, notices = machine.provision("allow", "club", code=1)
    assert actions == {KEY: "mcp_failed", "skills/review/SKILL.md": "installed"}
    assert f"{path}:1: invalid" in notices and path.read_text() == "{ oops"
