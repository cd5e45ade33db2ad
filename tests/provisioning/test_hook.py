import json
import subprocess
import sys
import time

import pytest

from crystalline_web import config, status_file
from provisioning import briefing, disk, hook, hook_cache
from tests.provisioning.machine import agent, manifest, put, server, skill

SOURCE = "skills/review/SKILL.md"
CONTEXT = {
    "claude-code": ["hookSpecificOutput", "additionalContext"],
    "codex": ["hookSpecificOutput", "additionalContext"],
    "gemini": ["hookSpecificOutput", "additionalContext"],
    "qwen": ["hookSpecificOutput", "additionalContext"],
    "copilot": ["additionalContext"],
    "cursor": ["additional_context"],
}


def start(*options):
    command = [sys.executable, *options, "-m", "crystalline_web", "prompt", "system"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.fixture
def root(machine):
    root = machine.domain(files={SOURCE: skill("review")}, provision=True)
    machine.json("install", "claude-code")
    return root


@pytest.mark.parametrize("harness", CONTEXT)
def test_each_harness_gets_its_own_envelope(machine, harness):
    machine.domain()
    value = json.loads(machine.call("prompt", "system", "--format", harness).out)
    for key in CONTEXT[harness]:
        value = value[key]
    assert value == hook.answer("text") == hook.answer("kiro")
    assert "- club: Questions for club" in value


def test_the_undecided_line_trails_the_routing_block(machine):
    machine.domain("engineering", {SOURCE: skill("review"), "mcps/x.json": server()})
    machine.domain("empty")
    machine.domain("refused", {SOURCE: skill("review")}, provision=False)
    assert machine.hook() == [hook.answer("text").splitlines()[-1]]
    assert machine.hook()[0] == (
        "[crystalline] The `engineering` domain ships artifacts to provision (mcps: 1, skills: 1) but has no "
        "decision yet - ask the user, then apply it with the `provision` tool or "
        "`crystalline provision allow engineering`."
    )


def test_with_nothing_changed_no_artifact_is_opened(machine, root, monkeypatch):
    monkeypatch.setattr(disk, "read", lambda path: pytest.fail(f"read {path}"))
    assert machine.hook() == []


def relink(machine, root):
    put(machine.repository / "next/MANIFEST.md", manifest("next"))
    (machine.repository / "link").unlink()
    (machine.repository / "link").symlink_to(machine.repository / "next")
    config.forget()


CHANGES = {
    "an edit": lambda machine, root: put(root / SOURCE, skill("review", "Do it fast.")),
    "a new file": lambda machine, root: put(root / "skills/review/more.md", "x"),
    "a new command": lambda machine, root: put(root / "commands/go.md", "x"),
    "a mode": lambda machine, root: (root / SOURCE).chmod(0o755),
    "a removal": lambda machine, root: (root / SOURCE).unlink(),
    "a manifest": lambda machine, root: put(root / "MANIFEST.md", manifest("other", skills="skills")),
    "a first manifest": lambda machine, root: put(machine.repository / "bare/manifest.md", manifest("bare")),
    "a domain": lambda machine, root: machine.domain("new"),
    "a count": lambda machine, root: status_file.write(open_items={"club": 1}),
    "a receipt": lambda machine, root: put(config.state_dir() / "provisions.json", "damaged"),
    "a repointed link": relink,
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_quiet_answer_is_reused_until_anything_changes(machine, root, monkeypatch, change):
    (machine.repository / "bare").mkdir()
    (machine.repository / "link").symlink_to(machine.repository / "bare")
    with config.editing() as stored:
        stored["domains"].update(
            {name: {"path": str(machine.repository / name)} for name in ("bare", "link")}
        )
    time.sleep(0.03)
    before = hook.answer("text")
    with monkeypatch.context() as patch:
        patch.delattr(briefing, "Briefing")
        assert hook.answer("text") == before
    CHANGES[change](machine, root)
    assert hook.answer("text") != before


def test_the_cache_lies_in_the_state_folder_and_may_be_damaged(machine, monkeypatch, tmp_path):
    for _ in range(2):
        path = config.state_dir() / "hook-text.cache"
        assert hook_cache.Cache("text").path == str(put(path, "damaged"))
        assert hook.answer("text").startswith("Crystalline")
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


def test_it_imports_nothing_heavy(machine, root):
    imported = start("-X", "importtime").communicate()[1]
    assert "provisioning.briefing" in imported
    for name in ("django", "click", "subprocess", "filelock", "tomlkit", "ruamel"):
        assert f" {name}\n" not in imported


def test_artifacts_are_counted_once_and_skills_reloaded_where_that_exists(machine, root):
    machine.onboard("codex")
    for harness, reloads in (("claude-code", True), ("codex", False)):
        put(root / SOURCE, skill("review", harness))
        put(root / "skills/review/more.md", harness)
        said = json.loads(hook.answer(harness))["hookSpecificOutput"]
        assert said["additionalContext"].endswith("\n[crystalline] Refreshed 1 provisioned artifact.")
        assert ("reloadSkills" in said) == reloads


def test_an_agent_that_arrives_wider_is_told_of_once(machine, root):
    machine.onboard("codex")
    put(root / "agents/critic.md", agent(tools="Bash"))
    assert "widens" in machine.hook()[1]
    put(root / SOURCE, skill("review", "New"))
    assert len(machine.hook()) == 1


def test_server_changes_wait_with_a_line_of_their_own(machine, root, claude):
    put(root / "mcps/catalogue.json", server())
    before = machine.files()
    for _ in range(2):
        [line] = machine.hook()
        assert "1 MCP server change deferred" in line and "`crystalline provision`" in line
    assert (claude(), machine.files()) == ([], before)
    machine.provision()
    assert machine.hook() == [] and len(claude()) == 1


def test_a_server_that_is_no_longer_wanted_no_longer_waits(machine):
    root = machine.domain(provision=True)
    machine.onboard("cursor")
    put(root / "mcps/catalogue.json", server())
    assert "deferred" in machine.hook()[0]
    put(config.config_file(), "domains: {}")
    assert machine.hook() == []


def test_hooks_at_once_refresh_once(machine, root):
    put(machine.home / ".claude" / SOURCE, "mine")
    put(root / SOURCE, skill("review", "New"))
    started = [start() for _ in range(3)]
    assert sum("Refreshed 1" in each.communicate()[0] for each in started) == 1
    assert [each.returncode for each in started] == [0, 0, 0]
    assert [data for path, data in machine.files().items() if ".bak" in path] == [b"mine"]


def test_a_broken_configuration_does_not_fail_the_start(machine):
    put(config.config_file(), "domains: [")
    started = start()
    assert "crystalline doctor" in started.communicate()[0] and started.returncode == 0
    assert "config.yaml" in json.loads(hook.answer("copilot"))["additionalContext"]


def test_a_run_is_told_of_no_other_domain(machine, root, monkeypatch):
    put(
        machine.domain("committee", {"commands/x.md": "Go"}) / "MANIFEST.md",
        manifest("committee", commands="x"),
    )
    status_file.write(open_items={"club": 2, "committee": 5})
    time.sleep(0.03)
    assert "(club: 2, committee: 5)" in machine.hook()[0]
    monkeypatch.setenv("CRYSTALLINE_RUN_DOMAIN", "club")
    assert "committee" not in hook.answer("text") and "club: 2" not in hook.answer("text")
    put(config.config_file(), "domains:\n  committee: 3\n")
    assert "committee" not in hook.answer("text")


def test_a_session_beside_a_local_run_is_told_what_the_run_reads(machine, root):
    machine.domain("committee", {"commands/x.md": "Go"})
    machine.domain("sci-fi")
    status_file.write(runs=[status_file.Run("club", "reflect", time.time() + 60, ("sci-fi",))])
    text = hook.answer("text")
    assert "committee" not in text and "- sci-fi:" in text and "reflect run is working on `club`" in text


@pytest.mark.parametrize("undecided", [1, 60])
def test_a_long_answer_is_cut_to_what_reaches_the_model(machine, undecided):
    for number in range(60):
        root = machine.repository / f"d{number}"
        put(root / "MANIFEST.md", manifest("word " * 70, commands="commands"))
        put(root / "commands" / ("x.md" if number < undecided else ".keep"), "Go")
    entries = {f"d{number}": {"path": str(machine.repository / f"d{number}")} for number in range(60)}
    put(config.config_file(), json.dumps({"domains": entries}))
    text = json.loads(hook.answer("claude-code"))["hookSpecificOutput"]["additionalContext"]
    assert 9_000 < len(text) <= 10_000
    assert "`list_domains`" in text and "`crystalline provision allow d0`" in text


def test_doctor_reports_and_never_reconciles(machine, root, db):
    machine.domain("waiting", {"commands/x.md": "Go"})
    put(root / SOURCE, skill("review", "New"))
    put(machine.home / ".claude" / SOURCE, "mine")
    (machine.home / ".claude/settings.json").unlink()
    before = machine.files()
    code, said, _ = machine.call("doctor", "--fix")
    assert code == 0
    assert "1 drifted, 1 edited, 0 orphaned, 0 missing" in said
    assert "info    waiting (commands: 1): undecided" in said and "does not hold the session hook" in said
    assert machine.files() == before


def test_doctor_names_a_broken_configuration(machine):
    put(config.config_file(), "domains: [")
    assert "config.yaml" in machine.json("doctor", code=1)["sections"][0]["findings"][0]["text"]
