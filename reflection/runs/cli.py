"""`crystalline reflect` and `crystalline evolve`. Exit 0: work is due or done; 1: none; 2: an error."""

import functools
import signal
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click
from django.db import connection

from crystalline_web.cli import output
from crystalline_web.engrams import watcher
from crystalline_web.errors import Refusal
from crystalline_web.serve import logs
from reflection.runs import homes, supervisor, wording
from reflection.runs.actions import MOST_ITEMS
from reflection.runs.prompt import prompt as prompt_for
from reflection.runs.supervisor import Options

Result = dict[str, Any]
Command = Callable[..., Any]

_DEFAULT = Options()
_COUNT = click.IntRange(1)
_domain = click.option("--domain", metavar="D", help="Only this domain. By default, all that you may run.")
_max_items = click.option(
    "--max-items", type=click.IntRange(1, MOST_ITEMS), default=_DEFAULT.max_items, show_default=True
)
_RUN_OPTIONS = [
    _domain,
    _max_items,
    click.option("--max-turns", type=_COUNT, default=_DEFAULT.max_turns, show_default=True),
    click.option("--timeout", type=_COUNT, metavar="SECS", help="By default, runs.timeout_secs."),
    click.option("--model", default="", help="For Claude Code. By default, runs.model."),
    click.option("--log-dir", type=click.Path(file_okay=False, path_type=Path), help="Also keep logs here."),
    click.option("--runner", default=_DEFAULT.runner, show_default=True, help="This runner's name."),
    click.option("--share/--no-share", default=True, help="Open a pull request with engram changes."),
]


def _run_options(command: Command) -> Command:
    return functools.reduce(lambda inner, option: option(inner), reversed(_RUN_OPTIONS), command)


def _loop() -> str:
    parent = click.get_current_context().parent
    return str(parent.command.name if parent else "")


def _each(domain: str | None, work: Callable[[homes.Home, str, str], Result]) -> Iterator[Result]:
    """An error, in one domain or in finding them, is a result like any other."""
    loop, names = _loop(), [domain] if domain else []

    def guarded(name: str | None, attempt: Callable[[], Result | None]) -> Iterator[Result]:
        try:
            yield from filter(None, [attempt()])
        except Exception as error:
            connection.close_if_unusable_or_obsolete()
            cause = error.message if isinstance(error, Refusal) else str(error) or type(error).__name__
            yield {"domain": name, "loop": loop, "error": cause}

    def at_home(name: str) -> Result:
        home = homes.home_of(name, loop)
        return work(home, homes.name_at(home, name), loop) | {"domain": name}

    yield from guarded(None, lambda: watcher.catch_up(output.progress))
    if not domain:
        yield from guarded(None, lambda: names.extend(homes.local_domains(loop)))
        yield from guarded(None, lambda: names.extend(homes.remote_domains(loop)))
    for name in names:
        yield from guarded(name, functools.partial(at_home, name))


def _told(results: Iterator[Result], key: str, successes: Callable[[Result], bool]) -> int:
    found = []
    for result in results:
        found.append(result)
        if "error" in result:
            output.note(wording.line(result))
        elif not output.wants_json():
            output.show(result, wording.line(result))
    output.show({key: found}, "" if found else f"There is no domain on which to run {_loop()}.")
    if any("error" in one or one.get("outcome") in ("failed", "expired") for one in found):
        return 2
    return 0 if any(map(successes, found)) else 1


def _until_signalled() -> threading.Event:
    logs.configure("warning")
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # Under nohup, a hang-up stays ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    return stop


def _runs(domain: str | None, options: Options, stop: threading.Event) -> Iterator[Result]:
    for result in _each(
        domain, lambda home, name, loop: supervisor.run(home, name, loop, options, stop.is_set)
    ):
        yield result
        if stop.is_set():
            return


@click.command()
@_domain
def status(domain: str | None) -> int:
    """Show what is due. Exits 0 if a run would start, and 1 if not."""
    found = _each(domain, lambda home, name, loop: home.status(name, loop))
    return _told(found, "domains", lambda one: bool(one["state"] == "due"))


@click.command()
@_run_options
@click.option("--dry-run", is_flag=True, help="Say what would be started, and start nothing.")
@click.option("--force", is_flag=True, help="Do not wait after a failure, and retry what was left.")
def run(domain: str | None, dry_run: bool, **given: Any) -> int:
    """Start an agent on what is due. Exits 0 when done, 1 if none started, and 2 on a failure."""
    options = Options(**given)
    if dry_run:
        planned = _each(domain, lambda home, name, loop: supervisor.plan(home, name, loop, options))
        return _told(planned, "runs", lambda one: "command" in one)
    results = _runs(domain, options, _until_signalled())
    return _told(results, "runs", lambda one: one["outcome"] in ("done", "stopped_at_cap"))


@click.command()
@_run_options
@click.option("--interval", type=_COUNT, default=60, show_default=True, metavar="SECS")
def watch(domain: str | None, interval: int, **given: Any) -> int:
    """Run whenever something is due, until signalled. With --json, it prints its last round as it ends."""
    stop, said = _until_signalled(), dict[object, str]()
    while True:
        results = []
        for result in _runs(domain, Options(**given), stop):
            results.append(result)
            news = str(result.get("run") or result.get("error") or result["outcome"])
            if said.get(result["domain"]) != news:
                output.note(wording.line(result))
            said[result["domain"]] = news
        if stop.wait(interval):
            output.show({"runs": results}, "")
            return 0


@click.command()
@_domain
@_max_items
def prompt(domain: str | None, max_items: int) -> int:
    """Print what the agent is told, for a schedule of your own."""

    def told(home: homes.Home, name: str, loop: str) -> Result:
        home.status(name, loop)
        return {"domain": name, "loop": loop, "prompt": prompt_for(loop, name, max_items)}

    return _told(_each(domain, told), "prompts", bool)


_COMMANDS = [status, run, watch, prompt]
reflect = click.Group("reflect", _COMMANDS, help="Have an agent keep the pages current.")
evolve = click.Group("evolve", _COMMANDS, help="Have an agent look after the engrams.")
