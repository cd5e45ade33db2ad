"""Edits, denials, kills and a full disk, in any order: runs converge, and no byte of a user's is lost."""

import errno
import os
import random
import shutil
from contextlib import contextmanager, suppress

import pytest

from crystalline_web import config
from provisioning import actions, artifacts, hook, install
from provisioning.harnesses.target import Target
from provisioning.server_list import ServerList
from tests.provisioning.machine import put, server, skill

DOMAINS = ("first", "second")
NAMES = ("a", "b")
FOLDERS = {"claude-code": ".claude/skills", "codex": ".agents/skills", "gemini": ".agents/skills"}
OURS = ("mcp", "hooks", "skills")


class Killed(BaseException):
    pass


@pytest.fixture(autouse=True)
def without_waiting(monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    monkeypatch.setattr(artifacts, "_CLOCK_TICK_NS", 0)


@contextmanager
def failing(after, fault):
    """From one change of the disk on, all fail: a killed process cleans nothing up. A full disk deletes."""
    calls = 0

    def guarded(real, needs_space):
        def call(*arguments, **keywords):
            nonlocal calls
            reads = real is real_open and (
                not arguments[1] & os.O_CREAT or str(arguments[0]).endswith(".lock")
            )
            calls += not reads
            if not reads and calls > after and (fault == "kill" or needs_space):
                failed.append(real.__name__)
                raise Killed if fault == "kill" else OSError(errno.ENOSPC, "No space left on device")
            return real(*arguments, **keywords)

        return call

    failed, real_open = [], os.open
    with pytest.MonkeyPatch.context() as patch, suppress(Killed, OSError):
        for name in ("open", "mkdir", "rename", "replace", "unlink", "rmdir", "chmod"):
            patch.setattr(os, name, guarded(getattr(os, name), name in ("open", "mkdir", "rename")))
        yield failed


class World:
    def __init__(self, machine, seed):
        self.machine = machine
        self.random = random.Random(seed)
        self.roots = {name: machine.domain(name, provision=True) for name in DOMAINS}
        self.harnesses = {"claude-code", "codex"}
        machine.onboard(*sorted(self.harnesses))
        self.written = set()
        self.count = 0

    def token(self):
        self.count += 1
        return f"<{self.count}>"

    def source(self):
        return self.roots[self.random.choice(DOMAINS)], self.random.choice(NAMES)

    def ship(self):
        root, name = self.source()
        changed = [
            put(root / f"skills/{name}/SKILL.md", skill(name, self.token())),
            put(root / f"skills/{name}/deep/run.sh", self.token(), self.random.choice([0o644, 0o755])),
            put(root / f"mcps/{name}.json", server(self.token())),
        ]
        for path in changed:
            os.utime(path, (self.count, self.count))

    def withdraw(self):
        root, name = self.source()
        shutil.rmtree(root / f"skills/{name}", ignore_errors=True)
        (root / f"mcps/{name}.json").unlink(missing_ok=True)

    def edit(self):
        """The user adds to a file, ours or not, or makes one."""
        folder = self.machine.home / self.random.choice(sorted(FOLDERS.values())) / self.random.choice(NAMES)
        path = folder / self.random.choice(["SKILL.md", "SKILL.md", "deep/run.sh", "mine.txt"])
        if path.exists() or self.random.random() < 0.3:
            self.written.add(token := f"mine{self.token()}".encode())
            put(path, (path.read_bytes() if path.exists() else b"") + token)

    def edit_server(self):
        servers, name = ServerList(Target(self.random.choice(sorted(FOLDERS)))), self.random.choice(NAMES)
        if entry := servers.entries.get(name):
            self.written.add((token := f"mine{self.token()}").encode())
            servers.put(name, {**entry, "args": [*entry.get("args", []), token]})

    def damage(self):
        if (path := config.state_dir() / self.random.choice(["provisions.json", "installs.json"])).exists():
            path.write_bytes(path.read_bytes()[:20])

    def run(self):
        harness = self.random.choice(sorted(FOLDERS))
        work = self.random.choice(
            [
                actions.apply,
                lambda: hook.answer("text"),
                lambda: actions.decide(self.random.choice(DOMAINS), self.random.random() < 0.6),
                lambda: self.toggle(harness),
            ]
        )
        with failing(self.random.choice([*range(30), *[10**6] * 15]), self.random.choice(["kill", "full"])):
            work()

    def toggle(self, harness):
        self.harnesses ^= {harness}
        self.settle(harness)

    def settle(self, harness):
        target = Target(harness)
        return install.install(target, OURS) if harness in self.harnesses else install.uninstall(target)

    def check_nothing_lost(self):
        everything = b"".join(self.machine.files().values())
        assert [token for token in self.written if token not in everything] == []

    def check_convergence(self):
        assert not any(self.settle(harness).failed for harness in FOLDERS)
        assert not actions.apply().failed
        assert {action.status for action in actions.apply().actions} <= {"foreign_kept", "mcp_skipped"}
        assert self.machine.hook() == []
        for harness, folder in FOLDERS.items():
            used = any(FOLDERS[each] == folder for each in self.harnesses)
            for name in NAMES:
                self.check_skill(self.machine.home / folder / name, self.winner(name) if used else None, name)
                self.check_server(harness, name, self.winner(name) if harness in self.harnesses else None)
        assert not [path for path in self.machine.files() if path.endswith(".crystalline.tmp")]

    def winner(self, name):
        allowed = [self.roots[each] for each in DOMAINS if config.load().domains[each].provision]
        return next((root for root in allowed if (root / f"skills/{name}").exists()), None)

    def check_skill(self, folder, root, name):
        """Each file is the winner's, or holds something of the user's; nothing of anyone else's is left."""
        theirs = (folder / "SKILL.md").exists() and b"mine" in (folder / "SKILL.md").read_bytes()
        for relative in ("SKILL.md", "deep/run.sh"):
            data = (folder / relative).read_bytes() if (folder / relative).exists() else None
            if b"mine" not in (data or b"") and not (theirs and data is None):
                source = root and root / "skills" / name / relative
                assert data == (source and source.read_bytes())
                assert not source or os.access(source, os.X_OK) == os.access(folder / relative, os.X_OK)

    def check_server(self, harness, name, root):
        entry = ServerList(Target(harness)).entries.get(name)
        if "mine" not in str(entry):
            assert (entry and server(entry["command"])) == (root and (root / f"mcps/{name}.json").read_text())


@pytest.mark.parametrize("seed", range(int(os.environ.get("PROVISIONING_SEEDS", "8"))))
def test_any_history_converges_and_loses_nothing(machine, seed):
    world = World(machine, seed)
    moves = [*[world.ship, world.edit] * 3, *[world.run] * 6, world.withdraw, world.edit_server, world.damage]
    for step in range(1, 81):
        world.random.choice(moves)()
        world.check_nothing_lost()
        if step % 20 == 0:
            world.check_convergence()
            world.check_nothing_lost()


@pytest.mark.parametrize("fault", ["kill", "full"])
def test_a_fault_at_every_single_step_leaves_nothing_behind_a_denial(machine, tmp_path, fault):
    root = machine.domain(files={"skills/a/SKILL.md": skill("a"), "commands/old.md": "Old"}, provision=True)
    machine.onboard("qwen")
    put(machine.home / ".qwen/skills/a/SKILL.md", "mine")
    (root / "commands/old.md").rename(root / "commands/new.md")
    for relative, content in {"skills/a/SKILL.md": skill("a", "New"), "mcps/x.json": server()}.items():
        put(root / relative, content)
    shutil.copytree(machine.home, tmp_path / "before")
    for after in range(100):
        shutil.rmtree(machine.home)
        shutil.copytree(tmp_path / "before", machine.home)
        with failing(after, fault) as failed:
            actions.apply()
        assert not actions.decide("club", False).failed
        left = {path: data for path, data in machine.files().items() if data.strip() != b"{}"}
        assert {path: data for path, data in left.items() if "/." not in path} == {
            ".qwen/skills/a/SKILL.md.bak": b"mine"
        }
        if not failed:
            break
    assert 10 < after < 99
