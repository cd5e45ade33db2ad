import json
import shlex
import shutil
import subprocess

import pytest

from crystalline_web import __version__, assets, config
from crystalline_web.doctor import Scope
from provisioning import bundled, doctor, hook_entry
from provisioning.harnesses.known import HARNESSES
from provisioning.harnesses.target import Target
from provisioning.server_list import ServerList
from tests.provisioning.machine import put, skill, tree

ROUTING = ".claude/skills/crystalline-routing/SKILL.md"
PLACES = {
    "claude-code": (".claude/skills", ".claude/settings.json", ".claude.json"),
    "codex": (".agents/skills", ".codex/hooks.json", ".codex/config.toml"),
    "copilot": (".copilot/skills", ".copilot/hooks/crystalline.json", ".copilot/mcp-config.json"),
    "cursor": (".agents/skills", ".cursor/hooks.json", ".cursor/mcp.json"),
    "kiro": (".kiro/skills", ".kiro/hooks/crystalline.json", ".kiro/settings/mcp.json"),
    "gemini": (".agents/skills", ".gemini/settings.json"),
    "qwen": (".qwen/skills", ".qwen/settings.json"),
}


@pytest.mark.parametrize("harness", HARNESSES)
def test_install_brings_three_parts_once_and_uninstall_takes_them(machine, harness):
    machine.json("install", harness)
    skills, *settings = PLACES[harness]
    installed = machine.files()
    assert installed.keys() == {*settings, *(f"{skills}/{name}/SKILL.md" for name in bundled.INSTALLED)}
    assert ServerList(Target(harness)).entries["crystalline"]["args"][-1] == "mcp"
    [record] = machine.read_json(".local/state/crystalline/installs.json")["installs"]
    assert (record["harness"], record["scope"], record["version"]) == (harness, "user", __version__)
    assert record["parts"] == {"mcp": True, "hooks": True, "skills": True} and len(record["skills"]) == 6
    assert machine.json("install", harness)["harnesses"] == [{"harness": harness, "actions": []}]
    assert machine.files() == installed
    machine.json("uninstall", harness)
    assert not [path for path, data in machine.files().items() if b"crystalline" in data]
    assert machine.read_json(".local/state/crystalline/installs.json")["installs"] == []


def test_the_installed_hook_runs_without_our_path_and_finds_its_configuration(machine, monkeypatch):
    monkeypatch.setenv("CRYSTALLINE_CONFIG", str(machine.home / "my files/config.yaml"))
    machine.domain()
    machine.json("install", "gemini")
    [group] = machine.read_json(".gemini/settings.json")["hooks"]["SessionStart"]
    assert "matcher" not in group and group["hooks"][0]["timeout"] == 30_000
    said = subprocess.check_output(shlex.split(group["hooks"][0]["command"]), env={"HOME": str(machine.home)})
    assert "- club:" in json.loads(said)["hookSpecificOutput"]["additionalContext"]
    assert hook_entry.commands(Target("gemini")) == [group["hooks"][0]["command"]]


def test_the_person_s_own_settings_and_hooks_come_back_byte_for_byte(machine):
    hooks = '[\n      {"hooks": [{"command": "crystalline prompt system | tee log"}]}, // mine\n    ]'
    before = f'{{\n  // keep\n  "theme": "dark",\n  "hooks": {{\n    "SessionStart": {hooks}\n  }}\n}}\n'
    path = put(machine.home / ".qwen/settings.json", before)
    machine.json("install", "qwen")
    assert len(hook_entry.commands(Target("qwen"))) == 1
    machine.json("uninstall", "qwen")
    assert path.read_text() == before


@pytest.mark.parametrize(
    ("command", "ours"),
    [
        ("crystalline prompt system", True),
        ("'/my apps/crystalline' prompt system --format cursor --config '/a b.yaml'", True),
        ("/bin/python3 -P -m crystalline_web prompt system --format cursor", True),
        ("KEY=/x crystalline prompt system", False),
        ("uv run crystalline prompt system", False),
        ("crystalline prompt system > log", False),
        ("my-crystalline prompt system", False),
    ],
)
def test_a_hook_that_the_person_wrapped_is_theirs(machine, command, ours):
    put(machine.home / ".cursor/hooks.json", json.dumps({"hooks": {"sessionStart": [{"command": command}]}}))
    assert hook_entry.commands(Target("cursor")) == [command] * ours


@pytest.mark.parametrize("folder", ["/home/o'brien", "/opt/python=3"])
@pytest.mark.parametrize("program", ["crystalline", "python -P -m crystalline_web"])
def test_our_hook_is_known_again_wherever_it_is_installed(machine, folder, program):
    words = f"{folder}/{program} prompt system --config {folder}/config.yaml".split()
    target, command = Target("cursor"), shlex.join(words)
    assert [hook_entry.put(target, command) for _ in range(2)] == ["hook_added", None]
    assert hook_entry.remove(target) == "hook_removed"


def test_the_same_line_under_another_event_or_in_a_comment_is_not_the_one_updated(machine):
    old = '[{"command": "/old/crystalline prompt system"}]'
    head = f'// {old}\n{{"hooks": {{"preCompact": {old}, "sessionStart": '
    path = put(machine.home / ".cursor/hooks.json", head + old + "}}")
    hook_entry.put(Target("cursor"), "/new/crystalline prompt system")
    assert path.read_text() == head + old.replace("old", "new") + "}}"


def test_a_hook_of_an_earlier_install_is_updated_where_it_stands(machine):
    old = {"command": "/old/bin/crystalline prompt system", "timeout": 5}
    stored = {"hooks": {"SessionStart": [{"hooks": [{"command": "mine"}, old]}]}}
    put(machine.home / ".claude/settings.json", json.dumps(stored))
    machine.json("install", "claude-code")
    [group] = machine.read_json(".claude/settings.json")["hooks"]["SessionStart"]
    assert group["hooks"][1]["timeout"] == 5 and "/old/" not in group["hooks"][1]["command"]
    machine.json("uninstall", "claude-code")
    assert machine.read_json(".claude/settings.json")["hooks"]["SessionStart"] == [
        {"hooks": [{"command": "mine"}]}
    ]


def test_unparsable_settings_stop_only_their_part_and_an_uninstall_can_be_finished(machine):
    path = put(machine.home / ".claude/settings.json", '{"hooks": ')
    assert f"{path}:1: invalid JSON" in machine.json("install", "claude-code", code=1)["notices"][0]
    assert path.read_text() == '{"hooks": ' and ROUTING in machine.files()
    machine.json("uninstall", "claude-code", code=1)
    machine.hook()
    assert ROUTING not in machine.files()
    path.write_text("{}")
    machine.json("uninstall", "claude-code")
    assert machine.json("provision", "status")["harnesses"] == []


def test_an_upgrade_reaches_the_next_session_and_keeps_an_edit(machine, monkeypatch, tmp_path):
    machine.json("install", "claude-code")
    put(machine.home / ROUTING, "mine")
    assert machine.hook() == []
    shutil.copytree(assets.folder("skills"), tmp_path / "next")
    for name in ("crystalline-routing", "crystalline-schema"):
        put(tmp_path / "next" / name / "SKILL.md", skill(name))
    monkeypatch.setattr(assets, "folder", lambda name: tmp_path / "next")
    assert "Refreshed 2 provisioned artifacts" in machine.hook()[0]
    assert machine.files()[ROUTING] == skill("crystalline-routing").encode()
    assert [path for path in machine.files() if ".bak" in path] == [ROUTING + ".bak"]
    assert machine.hook() == []


def test_a_moved_harness_is_found_again_without_its_variable(machine, monkeypatch, tmp_path):
    root = machine.domain(provision=True)
    for profile in ("work", "play"):
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / profile))
        machine.json("install", "claude-code")
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    put(root / "commands/go.md", "Go")
    machine.hook()
    assert (
        tree(tmp_path / "work").keys() == tree(tmp_path / "play").keys() > {"commands/go.md", ".claude.json"}
    )
    assert machine.files() == {}
    assert "set CLAUDE_CONFIG_DIR" in machine.call("uninstall", "claude-code").err


def test_a_project_gets_portable_files_and_nothing_that_a_domain_ships(machine, monkeypatch, tmp_path):
    machine.domain(files={"commands/private.md": "Go"}, provision=True)
    project = put(tmp_path / "project/src/x", "").parent.parent
    (project / ".git").mkdir()
    monkeypatch.chdir(project / "src")
    machine.json("install", "claude-code", "--project")
    assert (
        json.loads((project / ".mcp.json").read_text())["mcpServers"]["crystalline"]["command"]
        == "crystalline"
    )
    assert tree(project).keys() > {ROUTING, ".claude/settings.json"}
    assert not [path for path in tree(project) if "private" in path]
    assert list(machine.files()) == [".claude/commands/private.md"]
    shutil.rmtree(project)
    monkeypatch.chdir(tmp_path)
    machine.provision()
    assert not project.exists()
    assert machine.json("uninstall", "claude-code")["notices"][0].startswith(f"{project} is gone")
    assert (machine.files(), machine.json("provision", "status")["harnesses"]) == ({}, [])
    assert not project.exists()


def test_another_harness_s_unparsable_settings_do_not_hold_up_an_uninstall(machine):
    machine.domain(files={"mcps/notes.json": '{"server": {"command": "notes"}}'}, provision=True)
    machine.json("install", "qwen")
    machine.json("install", "kiro")
    put(machine.home / ".qwen/settings.json", "{")
    assert ".qwen/settings.json" in machine.json("uninstall", "kiro", code=1)["notices"][0]
    assert "is not on the install receipt" in machine.json("uninstall", "kiro")["notices"][0]
    assert [path for path in machine.files() if path.startswith(".kiro")] == [".kiro/settings/mcp.json"]
    assert not ServerList(Target("kiro")).entries


def test_doctor_sees_that_the_hook_s_program_is_gone(machine, program):
    machine.json("install", "gemini")
    program("gemini")
    hook_entry.put(Target("gemini"), "/gone/crystalline prompt system --format gemini")
    [finding] = doctor.harnesses(Scope())
    assert "names a program that is not there" in finding.text


def test_doctor_blames_only_the_installation_that_lacks_a_skill(machine, monkeypatch, tmp_path):
    for profile in ("work", "play"):
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / profile))
        machine.json("install", "claude-code")
    shutil.rmtree(tmp_path / "play/skills")
    assert [finding.level for finding in doctor.harnesses(Scope())] == ["ok", "warning"]


def test_force_takes_out_what_no_receipt_lists_and_keeps_edits(machine):
    machine.json("install", "claude-code")
    put(machine.home / ROUTING, "mine")
    (config.state_dir() / "installs.json").unlink()
    assert "--force" in machine.call("uninstall", "claude-code").out
    machine.json("uninstall", "claude-code", "--force")
    assert {path: data for path, data in machine.files().items() if data.strip() != b"{}"} == {
        ROUTING + ".bak": b"mine"
    }
