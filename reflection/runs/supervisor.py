"""One run, from asking what is due to releasing the lease."""

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from django.db import DatabaseError, connection

from crystalline_web import config, files
from crystalline_web.access.actions import leases
from crystalline_web.errors import Refusal
from reflection.runs import harness, harness_output, homes, redaction
from reflection.runs.actions import Begun, Held
from reflection.runs.harness_output import Transcript
from reflection.runs.homes import Home
from reflection.runs.process import Harness
from reflection.runs.prompt import prompt

_LOOK_SECONDS = 0.1
_BEAT_SECONDS = 1.0
# With no answer for this long, the lease may have gone to another runner.
_PATIENCE_SECONDS = leases.STALE_SECONDS - leases.RENEW_SECONDS
# The server cannot see a harness's turns, so it counts calls.
_CALLS_A_TURN = 5


class Options(NamedTuple):
    max_items: int = 20
    max_turns: int = 60
    model: str = ""
    # Seconds; by default, the setting.
    timeout: float | None = None
    log_dir: Path | None = None
    runner: str = "cli"
    share: bool = True
    force: bool = False


class Ending(NamedTuple):
    # One of `actions.ENDINGS`.
    how: str
    note: str = ""


def is_wanted(status: dict[str, Any], *, force: bool) -> bool:
    if force and status["state"] != "running":
        return bool(status["due"] or status["left"])
    return bool(status["state"] == "due")


def run(home: Home, domain: str, loop: str, options: Options, stop: Callable[[], bool]) -> dict[str, Any]:
    """`outcome` is the run's, or says why none began: nothing_due, backing_off or lease_held."""
    place, status = {"domain": domain, "loop": loop}, home.status(domain, loop)
    if not is_wanted(status, force=options.force):
        outcome = "lease_held" if status["state"] == "running" else status["state"]
        return place | {"outcome": outcome, "retry_in_secs": status["retry_in_secs"]}
    harness.program()
    if options.log_dir:
        options.log_dir.mkdir(parents=True, exist_ok=True)
    try:
        held, credential = home.take(domain, loop, options.runner)
    except Refusal as refusal:
        if refusal.code != "conflict":
            raise
        return place | {"outcome": "lease_held"}
    try:
        begun = home.begin(held, options.max_items, options.force)
        if not begun.items:
            return place | {"outcome": "nothing_due", "run": begun.run}
        return place | _Attempt(home, held, begun, options, stop).carry_out(credential)
    except BaseException:
        homes.let_go(home, held)
        raise


class _Attempt:
    def __init__(self, home: Home, held: Held, begun: Begun, options: Options, stop: Callable[[], bool]):
        self.home, self.held, self.begun, self.options, self.stop = home, held, begun, options, stop
        self._sent, self._heard_at = "", time.monotonic()

    def carry_out(self, credential: str) -> dict[str, Any]:
        domain, options = self.held.domain, self.options
        with TemporaryDirectory(prefix="crystalline-run-") as scratch, self.home.serving(credential) as url:
            (folder := Path(scratch, "work")).mkdir()
            harness.write_connection(file := Path(scratch, "mcp.json"), url, credential, domain)
            told = prompt(self.held.loop, domain, self.begun.items)
            launch = harness.launch(told, file, domain, options.max_turns, options.model)
            with Harness(launch, folder) as running:
                stopped = self._watch(running)
        ending = stopped or _own_ending(running.exit_code(0) or 0, running.transcript)
        log = redaction.text(running.transcript.log)
        try:
            ended = self.home.finish(self.held, *ending, log, options.share)._asdict()
        except Refusal as refusal:
            homes.let_go(self.home, self.held)
            ended = {"run": self.begun.run, "outcome": "expired", "note": f"Not recorded: {refusal.message}."}
        if options.log_dir:
            name = f"{self.held.loop}-{domain}-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}.log"
            files.write(options.log_dir / name, log.encode(), mode=0o600)
        return ended | {
            "report": harness_output.report(log),
            "last_words": log.strip()[-300:].split("\n")[-1],
        }

    def _watch(self, running: Harness) -> Ending | None:
        """Until the harness ends by itself, or there is a reason to end it."""
        limit = self.options.timeout or config.load().get("runs.timeout_secs")
        deadline, next_beat = time.monotonic() + limit, 0.0
        while running.exit_code(_LOOK_SECONDS) is None:
            if running.transcript.objection:
                return Ending("failed", running.transcript.objection)
            if self.stop():
                return Ending("failed", "Its supervisor was told to stop.")
            if time.monotonic() > deadline:
                return Ending("failed", f"It was stopped at its time limit of {limit:g} seconds.")
            if time.monotonic() >= next_beat:
                running.note_descendants()
                if ending := self._beat(running.transcript.log):
                    return ending
                next_beat = time.monotonic() + _BEAT_SECONDS
        return None

    def _beat(self, log: str) -> Ending | None:
        try:
            calls = self.home.beat(self.held, None if log == self._sent else redaction.text(log))
        except (Refusal, DatabaseError) as error:
            connection.close_if_unusable_or_obsolete()
            refused = isinstance(error, Refusal) and error.status < 500
            lost = refused or time.monotonic() - self._heard_at > _PATIENCE_SECONDS
            return Ending("failed", "Its lease was lost.") if lost else None
        self._sent, self._heard_at = log, time.monotonic()
        if calls > (most := self.options.max_turns * _CALLS_A_TURN):
            return Ending("stopped_at_cap", f"It was stopped after more than {most} tool calls.")
        return None


def _own_ending(code: int, transcript: Transcript) -> Ending:
    if transcript.objection:
        return Ending("failed", transcript.objection)
    if transcript.out_of_turns:
        return Ending("stopped_at_cap", "It used all of its turns.")
    if code or transcript.failed:
        return Ending("failed", f"The harness exited with {code}." if code else "The harness met an error.")
    if (report := harness_output.report(transcript.log)) is None:
        return Ending("failed", "The agent did not end with its three lines.")
    return Ending("errors", "The agent reported errors.") if report["errors"] else Ending("done")


def plan(home: Home, domain: str, loop: str, options: Options) -> dict[str, Any]:
    """The status, and what a run would start, if one would."""
    status = home.status(domain, loop)
    if not is_wanted(status, force=options.force):
        return status
    launch = harness.launch("PROMPT", Path("MCP_CONFIG"), domain, options.max_turns, options.model)
    return status | {"command": launch.arguments, "environment": sorted(launch.environment)}
