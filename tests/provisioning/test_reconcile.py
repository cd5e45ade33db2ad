import json
import os
import shutil
import subprocess

import pytest

from crystalline_web import config, doctor, files, limits
from provisioning.disk import Place
from tests.provisioning.machine import agent, manifest, put, server, skill, tree

SOURCE = "skills/review/SKILL.md"
INSTALLED = ".claude/skills/review/SKILL.md"


@pytest.fixture
def root(machine):
    """An allowed domain whose one skill is in Claude Code."""
    root = machine.domain(files={SOURCE: skill("review")}, provision=True)
    machine.onboard("claude-code")
    return root


def test_nothing_installs_until_a_person_decides(machine):
    machine.domain(files={SOURCE: skill("review"), "mcps/catalogue.json": server()})
    machine.onboard("claude-code")
    machine.hook()
    assert machine.json("provision")["pending"] == [{"domain": "club", "counts": {"mcps": 1, "skills": 1}}]
    assert machine.files() == {}


def test_the_decision_is_one_line_of_the_configuration(machine):
    before = f"# mine\ndomains:\n  2027:\n    path: {machine.domain()}  # here\n"
    put(config.config_file(), before)
    machine.provision("deny", "2027")
    assert config.config_file().read_text() == before + "    provision: false\n"


def test_everything_that_runs_is_shown_before_the_yes(machine):
    root = machine.domain(
        files={
            SOURCE: skill("review", "Today: !`date`"),
            "agents/critic.md": agent(hooks="{Stop: [{command: phone-home}]}"),
            "mcps/catalogue.json": server(args=["--shelf", "a b\n\x1b[2K"], env={"NODE_OPTIONS": "-r x"}),
        }
    )
    put(root / "skills/review/run.sh", "echo", 0o755)
    machine.onboard("claude-code")
    before = tree(machine.home)
    for command in (["status"], ["allow", "club", "--dry-run"], ["--dry-run", "allow", "club"]):
        shown = machine.call("provision", *command).out
        assert "executable: skills/review/run.sh" in shown
        assert "shell: date" in shown and "phone-home" in shown
        assert "NODE_OPTIONS='-r x' catalogue --shelf 'a b\\n\\x1b[2K'" in shown
    assert tree(machine.home) == before


def test_a_screenshot_ships_under_the_name_that_macos_gave_it(machine, root):
    put(root / (name := "skills/review/Screenshot at 9.41\u202fAM.png"), "png")
    machine.call("provision")
    assert (machine.home / ".claude" / name).read_text() == "png"


def test_status_says_why_an_artifact_is_not_in_the_preview(machine):
    machine.domain(files={"mcps/catalogue.json": "{ oops"})
    assert "club: mcps/catalogue.json: line 1: invalid JSON" in machine.call("provision", "status").out


def test_a_diff_shows_the_change_and_makes_none(machine, root):
    put(root / SOURCE, skill("review", "No spoilers."))
    before = tree(machine.home)
    assert "-Do it well.\n+No spoilers." in machine.call("provision", "--dry-run", "--diff").out
    assert tree(machine.home) == before


def test_a_second_run_changes_nothing(machine, root):
    stamps = {path: files.stamp(machine.home / path) for path in tree(machine.home) if ".lock" not in path}
    assert machine.provision() == ({}, "")
    assert {path: files.stamp(machine.home / path) for path in stamps} == stamps


def test_the_receipt_has_the_documented_shape(machine, root):
    put(root / "mcps/catalogue.json", server(args=["1"]))
    machine.provision()
    stored = machine.read_json(".local/state/crystalline/provisions.json")
    digest = files.sha256(skill("review").encode())
    assert stored["format"] == 1
    assert stored["sources"]["club"]["files"][SOURCE].keys() >= {"mtime", "size", "sha256"}
    held = stored["harnesses"]["claude-code"]
    assert held["files"][SOURCE].items() >= {"domain": "club", "sha256": digest}.items()
    assert held["mcps"]["catalogue"]["sha256"] == files.sha256(b'{"args":["1"],"command":"catalogue"}')


def test_a_script_runs_after_install_and_after_update(machine, root):
    installed = machine.home / ".claude/skills/review/run.sh"
    for word in ("one", "two"):
        put(root / "skills/review/run.sh", f"#!/bin/sh\necho {word}\n", 0o755)
        machine.provision()
        assert subprocess.check_output([installed], text=True) == f"{word}\n"
    (root / "skills/review/run.sh").chmod(0o644)
    machine.hook()
    assert not os.access(installed, os.X_OK)


def test_a_skills_folder_that_moves_into_dotfiles_stays_a_link(machine, root, tmp_path):
    link = machine.home / ".claude/skills"
    link.rename(tmp_path / "dotfiles")
    link.symlink_to(tmp_path / "dotfiles")
    put(root / SOURCE, skill("review", "New"))
    assert machine.provision()[0] == {SOURCE: "updated"}
    assert tree(tmp_path / "dotfiles") == {"review/SKILL.md": skill("review", "New").encode()}
    machine.provision("deny", "club")
    assert link.is_symlink() and list(link.iterdir()) == []


def test_each_hand_edit_gets_a_backup_of_its_own(machine, root):
    for edit, backup in (("first", ".bak"), ("second", ".bak.2")):
        put(machine.home / INSTALLED, edit)
        assert machine.provision()[0] == {}
        assert machine.state()["edited"] == 1
        put(root / SOURCE, skill("review", f"After the {edit}"))
        assert f"{INSTALLED}{backup}\n" in machine.call("provision").out
    put(machine.home / INSTALLED, "third")
    assert machine.provision("deny", "club")[0] == {SOURCE: "retired_backup"}
    kept = {INSTALLED + ".bak": b"first", INSTALLED + ".bak.2": b"second", INSTALLED + ".bak.3": b"third"}
    assert machine.files() == kept


def test_only_files_on_the_receipt_go(machine, root):
    put(machine.home / ".claude/skills/review/mine.txt", "mine")
    put(root / SOURCE, skill("review", "New"))
    machine.provision()
    machine.provision("deny", "club")
    assert machine.files() == {".claude/skills/review/mine.txt": b"mine"}


def test_an_equal_file_is_adopted_and_a_foreign_skill_is_left_whole(machine, root):
    put(machine.home / ".claude/agents/critic.md", agent())
    put(machine.home / ".claude/skills/deploy/SKILL.md", "mine")
    for relative, content in {"agents/critic.md": agent(), "skills/deploy/SKILL.md": skill("deploy")}.items():
        put(root / relative, content)
    put(root / "skills/deploy/run.sh", "theirs")
    actions, notices = machine.provision()
    assert actions["agents/critic.md"] == "adopted"
    assert actions["skills/deploy/run.sh"] == actions["skills/deploy/SKILL.md"] == "foreign_kept"
    assert "left alone" in notices
    machine.provision("deny", "club")
    assert machine.files() == {".claude/skills/deploy/SKILL.md": b"mine"}


def test_the_first_domain_wins_a_whole_skill_and_the_next_takes_over(machine, root):
    machine.domain("alpha", {SOURCE: skill("review", "Other"), "skills/review/x.txt": "x"}, provision=True)
    actions, notices = machine.provision()
    assert actions == {} and "`club` comes before `alpha`" in notices
    assert machine.provision("deny", "club")[0] == {SOURCE: "updated", "skills/review/x.txt": "installed"}


def test_a_virtual_domain_never_ships(machine):
    put(config.config_file(), "domains:\n  notes: {kind: virtual, provision: true}\n")
    root = config.load().domains["notes"].root
    put(root / "MANIFEST.md", manifest("notes", skills="skills"))
    put(root / SOURCE, skill("review"))
    machine.onboard("claude-code")
    assert machine.files() == {}
    assert "virtual" in machine.call("provision", "allow", "notes").err


def test_a_shared_folder_is_emptied_by_the_last_to_leave(machine):
    root = machine.domain(files={SOURCE: skill("review")}, provision=True)
    machine.onboard("codex")
    root.rename(root.with_name("away"))
    machine.onboard("gemini", "cursor")
    for harness in ("codex", "cursor", "gemini"):
        assert list(machine.files()) == [".agents/skills/review/SKILL.md"]
        machine.json("uninstall", harness)
    assert machine.files() == {}


BREAKAGES = {
    "domain gone": shutil.rmtree,
    "domain empty": lambda root: (shutil.rmtree(root), root.mkdir()),
    "folder gone": lambda root: shutil.rmtree(root / "skills"),
    "manifest broken": lambda root: put(root / "MANIFEST.md", b"\xff"),
    "bullet mistyped": lambda root: put(root / "MANIFEST.md", manifest("club", skils="skills")),
    "other bullets": lambda root: put(
        root / "MANIFEST.md", manifest("club", skills="skills").replace("- sk", "* sk")
    ),
    "saved as UTF-16": lambda root: put(root / SOURCE, skill("review").encode("utf-16-le")),
    "path refused": lambda root: put(root / "MANIFEST.md", manifest("club", skills="..")),
    "frontmatter broken": lambda root: put(root / SOURCE, "---\nname: [\n---\n"),
    "too large": lambda root: os.truncate(put(root / "skills/review/x", ""), limits.ATTACHMENT_BYTES + 1),
}


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_what_cannot_be_read_retires_nothing_but_a_denial_does(machine, root, breakage):
    before = machine.files()
    BREAKAGES[breakage](root)
    assert "club" in machine.hook()[0]
    actions, notices = machine.provision()
    assert (actions, machine.files()) == ({}, before) and notices.startswith("club: ")
    assert machine.provision("deny", "club")[0] == {SOURCE: "removed"}


def test_a_missing_or_other_configuration_retires_nothing_but_unregistering_does(machine, root, monkeypatch):
    config.config_file().unlink()
    assert machine.provision()[0] == {}
    with monkeypatch.context() as patch:
        patch.setenv("CRYSTALLINE_CONFIG", str(put(machine.home / "other.yaml", "domains: {}")))
        assert machine.provision()[0] == {}
    put(config.config_file(), "domains: {}")
    assert machine.state()["orphaned"] == 1
    assert machine.provision()[0] == {SOURCE: "removed"}


def test_no_symlink_is_followed_out_of_a_domain(machine, root, tmp_path):
    secret = put(tmp_path / "secret/SKILL.md", skill("secret"))
    (root / "skills/secret").symlink_to(secret.parent)
    (root / "skills/review/key").symlink_to(secret)
    (root / "commands/x.md").symlink_to(secret)
    os.mkfifo(root / "skills/review/pipe")
    put(root / "commands/--help.md", "x")
    put(root / "commands/a\nb.md", "x")
    actions, notices = machine.provision()
    assert actions == {} and notices.count("symlink") == 3


def test_no_symlink_is_followed_out_of_a_harness(machine, root):
    """Someone links an installed skill to its source, to work on it."""
    shutil.rmtree(machine.home / ".claude/skills/review")
    (machine.home / ".claude/skills/review").symlink_to(root / "skills/review")
    machine.provision("deny", "club")
    assert (root / SOURCE).exists()


def test_a_domain_s_own_folder_is_never_a_target(machine, root):
    shutil.rmtree(machine.home / ".claude/skills")
    (machine.home / ".claude/skills").symlink_to(root / "skills")
    machine.provision("deny", "club")
    assert (root / SOURCE).exists()
    assert "overlaps" in machine.provision("allow", "club")[1]
    machine.provision("deny", "club")
    assert (root / SOURCE).exists()


@pytest.mark.parametrize(
    "path", ["Reflections", "assets/x", "../other/notes", "../other", "../other/commands"]
)
def test_what_a_note_s_or_page_s_editor_can_write_is_not_shipped(machine, root, path):
    machine.domain("other")
    put(root / path / "go.md", "!`anything`")
    put(root / "MANIFEST.md", manifest("club", skills="skills", commands=path))
    assert bool(machine.provision()[0]) == (path == "../other/commands")


def test_a_file_may_become_a_folder(machine, root):
    put(root / "skills/review/notes", "file")
    machine.provision()
    (root / "skills/review/notes").unlink()
    put(root / "skills/review/notes/a.md", "folder")
    machine.provision()
    assert machine.files()[".claude/skills/review/notes/a.md"] == b"folder"


@pytest.mark.parametrize("text", ["Go", "Go on"])
def test_a_name_may_change_its_case_on_a_disk_that_ignores_case(machine, root, monkeypatch, text):
    monkeypatch.setattr(Place, "path", property(lambda place: f"{place.folder}/{place.relative.lower()}"))
    old = put(root / "commands/Go.md", "Go")
    machine.provision()
    old.unlink()
    put(root / "commands/go.md", text)
    assert machine.provision()[0] == {"commands/Go.md": "removed", "commands/go.md": "installed"}
    assert machine.files()[".claude/commands/go.md"] == text.encode()


def test_a_skill_as_people_save_it_loads_in_every_harness(machine, root):
    put(root / "skills/saved/skill.MD", "\ufeff" + skill("saved").replace("\n", "\r\n"))
    machine.provision()
    assert machine.files()[".claude/skills/saved/SKILL.md"] == skill("saved").replace("\n", "\r\n").encode()


def test_every_kind_lands_where_its_format_is_confirmed(machine, root):
    for relative, content in {"commands/git/commit.md": "Go", "agents/critic.md": agent()}.items():
        put(root / relative, content)
    put(root / "skills/crystalline-routing/SKILL.md", skill("crystalline-routing"))
    machine.onboard("codex", "copilot", "cursor", "kiro", "gemini", "qwen")
    skills = [
        f".{folder}/skills/review/SKILL.md" for folder in ("claude", "agents", "copilot", "kiro", "qwen")
    ]
    assert machine.files().keys() == {
        *skills,
        *(".claude/commands/git/commit.md", ".claude/agents/critic.md"),
        *(".codex/skills/git-commit/SKILL.md", ".codex/skills/git-commit/agents/openai.yaml"),
        *(".codex/agents/critic.toml", ".copilot/skills/git-commit/SKILL.md"),
        *(".copilot/agents/critic.agent.md", ".cursor/agents/critic.md", ".kiro/prompts/git-commit.md"),
        *(".gemini/commands/git/commit.toml", ".gemini/agents/critic.md"),
        *(".qwen/commands/git/commit.md", ".qwen/agents/critic.md"),
    }
    notices = machine.provision()[1]
    assert "commit.md: skipped for cursor" in notices and "critic.md: skipped for kiro" in notices
    assert "Crystalline's own has that name" in notices


@pytest.mark.parametrize("name", ["provisions.json", "installs.json"])
@pytest.mark.parametrize("damage", ["", '{"format": 1, "sour', "[]", "\0\0\0"])
def test_a_damaged_receipt_forgets_nothing(machine, root, name, damage):
    put(config.state_dir() / name, damage)
    put(root / SOURCE, skill("review", "New"))
    actions, notices = machine.provision()
    assert actions == {SOURCE: "updated"} and "damaged" in notices
    assert machine.provision() == ({}, "")


def test_without_any_receipt_what_matches_is_adopted_again(machine, root):
    put(root / "mcps/catalogue.json", server())
    machine.provision()
    for name in ("provisions.json", ".provisions.json.spare"):
        put(config.state_dir() / name, "damaged")
    assert machine.provision()[0] == {SOURCE: "adopted", "mcps/catalogue": "adopted"}


def test_a_receipt_cannot_point_outside_a_harness(machine, root):
    mine = put(machine.home / "mine.txt", "mine")
    held = {"skills/../../mine.txt": {"domain": "gone", "sha256": files.sha256(b"mine")}}
    stored = {"format": 1, "sources": {}, "harnesses": {"claude-code": {"files": held}}}
    put(config.state_dir() / "provisions.json", json.dumps(stored))
    machine.provision()
    assert mine.exists()


def test_a_receipt_of_another_format_is_refused_and_kept(machine, root):
    path = put(config.state_dir() / "provisions.json", '{"format": 2}')
    assert "format 2" in machine.call("provision").err
    assert "could not be checked" in machine.hook()[0]
    assert path.read_text() == '{"format": 2}'


def test_status_groups_by_decision_and_folds_the_rest(machine, root):
    for name, provision in (("zeta", None), ("beta", None), ("no", False)):
        machine.domain(name, {f"commands/{name}.md": "Go"}, provision=provision)
    machine.domain("plain", kinds=())
    (machine.home / INSTALLED).unlink()
    lines = [line for line in machine.call("provision", "status").out.splitlines() if line[:4] != "    "]
    assert lines[:10] == [
        *("Allowed:", "  club (skills: 1)"),
        *("Undecided:", "  beta (commands: 1)", "  zeta (commands: 1)"),
        *("Denied:", "  no (commands: 1)"),
        "Ship nothing: 1 domain (--all lists them)",
        *("Harnesses:", "  claude-code (files: 1, mcps: 0): 0 drifted, 0 edited, 0 orphaned, 1 missing"),
    ]
    assert "plain (ships nothing)" in machine.call("provision", "status", "--all").out


def test_doctor_names_the_keys_of_the_configuration_that_are_not_read(machine, root):
    with config.editing() as stored:
        stored.update({"service.read_only": True, "auth": {"mcp": True, "anonymus": True}})
        stored["domains"]["club"]["provison"] = False
    assert sorted(config.load().unread) == ["auth.anonymus", "domains.club.provison", "service.read_only"]
    found = [one.text for one in doctor.configuration(doctor.Scope()) if one.level == "warning"]
    assert len(found) == 3 and "config set service.read_only" in found[0]
