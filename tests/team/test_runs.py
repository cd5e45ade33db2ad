"""Scheduled runs, started by beat on a real worker."""

import json
import shlex
import sys
from pathlib import Path

import psycopg
import pytest

from tests.club import engram_text, manifest_text
from tests.processes import eventually
from tests.runs import agent
from tests.runs.scene import QUESTION, alive
from tests.team.stack import Stack, require_programs

PAGE = {"domain": "club", "path": "dune.md"}


class Team(Stack):
    def tool(self, name, arguments, *options):
        return self.command("tool", name, json.dumps(arguments), *options)

    def sql(self, statement):
        with psycopg.connect(self.shared["DATABASE_URL"]) as connection:
            found = connection.execute(statement)
            return found.fetchall() if found.description else None

    def schedule(self, loop, *harness):
        self.command("config", "set", "runs.command", shlex.join(map(str, harness)))
        self.command("config", "set", f"runs.{loop}", "club")
        # In place of waiting out the minute.
        self.sql("UPDATE jobs_job SET due_at = 0, requests = requests + 1 WHERE name = 'runs.schedule'")

    def ended(self, loop):
        statement = f"SELECT outcome, account, runner, note FROM runs_run WHERE loop = '{loop}'"
        return [row for row in self.sql(statement) if row[0] != "running"]


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    require_programs()
    with Team(folder := tmp_path_factory.mktemp("runs")) as stack:
        stack.start_postgres()
        stack.start_redis()
        (root := folder / "club").mkdir()
        (root / "MANIFEST.md").write_text(manifest_text("club"))
        (root / "list.md").write_text(
            engram_text("Reading list", "Dune comes first.", stale_after="2020-01-01")
        )
        stack.command("domain", "add", "club", root)
        stack.command("users", "add", "runner", "--role", "editor")
        stack.command("config", "set", "runs.account", "runner")
        stack.start_beat()
        yield stack


@pytest.fixture
def worker(team):
    yield (process := team.start_worker())
    team.kill(process)
    print(team.logs())


def test_a_scheduled_run_answers_a_thread(team, worker):
    text = {"markdown": "## Paperback\n\nWe wait.\n", "sources": {"Paperback": ["reading-list"]}}
    team.tool("write_reflection", PAGE | text)
    asking = f"""
from crystalline_web import boot
boot.start()
from crystalline_web.access.caller import Caller
from reflection.actions import threads
threads.open_thread(Caller.named("runner", "browser"), "club", "dune.md", {QUESTION!r}, section="Paperback")
"""
    assert team.start("asking", [sys.executable, "-c", asking]).wait() == 0
    team.schedule("reflect", sys.executable, agent.__file__, "answers", notes := team.folder / "notes.json")
    assert eventually(lambda: team.ended("reflect"), 90) == [("done", "runner", "schedule", "")]
    assert agent.ANSWER.partition(": ")[2] in json.dumps(team.tool("read_reflection", PAGE))
    assert team.sql("SELECT tool FROM runs_step ORDER BY id") == [("reflect",), ("discuss",), ("reflect",)]
    handed = json.loads(notes.read_text())
    assert not handed["environment"].keys() & {"DATABASE_URL", "REDIS_URL", "XDG_STATE_HOME"}
    assert handed["server"]["headers"]["Authorization"].split()[1] not in team.logs()
    assert team.sql("SELECT * FROM access_lease") == []


def test_a_worker_that_is_told_to_stop_ends_its_run(team, worker):
    pids = Path(team.folder, "pids")
    team.schedule("evolve", "sh", "-c", f"echo $$ > {pids}; exec sleep 600")
    eventually(lambda: pids.exists() and alive(pids), 40)
    worker.terminate()
    assert worker.wait(20) == 0
    assert team.ended("evolve") == [("failed", "runner", "schedule", "Its supervisor was told to stop.")]
    assert not alive(pids) and team.sql("SELECT * FROM access_lease") == []
