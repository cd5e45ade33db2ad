import json
import os
import shutil
import sys

import pytest

from provisioning.harnesses.known import HARNESSES
from tests.provisioning.machine import Machine


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """The only folder on PATH, so no real harness on this machine is ever started or written to."""
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(folder))
    for harness in HARNESSES.values():
        monkeypatch.delenv(harness.variable or "CRYSTALLINE_CONFIG", raising=False)
    return folder


@pytest.fixture
def machine(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Machine(home, tmp_path / "repository")


@pytest.fixture
def program(programs):
    """Put a stand-in for a harness's program on PATH. It gives a function that lists the calls."""

    def put(name, then=""):
        log = programs / f"{name}.log"
        record = f"open({str(log)!r}, 'a').write(json.dumps(sys.argv[1:]) + '\\n')"
        (programs / name).write_text(f"#!{sys.executable} -SI\nimport json, os, sys\n{record}\n{then}\n")
        os.chmod(programs / name, 0o755)
        return lambda: [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    return put


@pytest.fixture
def claude(program):
    """Stores servers as Claude Code does."""
    return program(
        "claude",
        "path = os.path.expanduser('~/.claude.json')\n"
        "stored = json.load(open(path)) if os.path.exists(path) else {}\n"
        "servers = stored.setdefault('mcpServers', {})\n"
        "if sys.argv[2] == 'remove': del servers[sys.argv[-1]]\n"
        "else: servers[sys.argv[3]] = json.loads(sys.argv[4])\n"
        "json.dump(stored, open(path, 'w'))",
    )
