"""A club with a question on its Dune page, and the harnesses that the tests name."""

import json
import sys
from pathlib import Path

import psutil

from crystalline_web import config
from crystalline_web.access.caller import Caller, Session
from reflection.actions import threads
from reflection.runs import homes, supervisor
from tests.reflection.pages import DUNE, write

REPORT = "printf 'Done: 0\\nLeft for a person: 1\\nErrors: 0\\n'"
QUESTION = "Why don't we buy the hardback for the shelf?"


def reflected(club):
    """With this page, nothing is due."""
    write(
        club.agent("chair"), markdown=DUNE, sources={"Paperback": ["reading-list"], "_top": ["house-rules"]}
    )
    return club


def ask(club, text=QUESTION):
    return threads.open_thread(club.person("member"), "club", "dune.md", text, section="Paperback").thread.id


def shell(script):
    config.store("runs.command", ["sh", "-c", script])


def scripted(play, folder, given=None):
    """Gives the function that reads the agent's notes."""
    notes = folder / "notes.json"
    notes.write_text(json.dumps(given))
    config.store(
        "runs.command", [sys.executable, str(Path(__file__).with_name("agent.py")), play, str(notes)]
    )
    return lambda: json.loads(notes.read_text())


def run(club, loop="reflect", stop=lambda: False, **options):
    home = homes.Here(Caller.named("runner", "job"))
    return supervisor.run(home, "club", loop, supervisor.Options(**options), stop)


def begun(club, name="runner", domain="club", loop="reflect"):
    """A run without a harness: its home, its lease, its number, and what gives its agent."""
    home = homes.Here(club.owner if name == "owner" else Caller.named(name, "job"))
    held, credential = home.take(domain, loop, "test")
    number = home.begin(held, 20, False).run
    return home, held, number, lambda: Caller.bearer(credential, "mcp", Session("scripted"))


def alive(pid_file):
    def lives(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [pid for pid in map(int, pid_file.read_text().split()) if lives(pid)]
