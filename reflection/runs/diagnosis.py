"""What `crystalline doctor` says of runs."""

from collections.abc import Iterator

from crystalline_web import config
from crystalline_web.access.caller import Caller
from crystalline_web.doctor import Finding, Scope
from crystalline_web.errors import NotFound, Refusal
from reflection.runs import due, harness, schedule


def findings(scope: Scope) -> Iterator[Finding]:
    wanted = [(loop, name) for loop, name in schedule.scheduled() if scope.covers(name)]
    if wanted or config.load().get("runs.command"):
        yield _harness()
    if not wanted:
        return
    try:
        caller = schedule.account()
    except NotFound as refusal:
        yield Finding("error", f"runs.account: {refusal.message}")
        return
    if caller is None:
        yield Finding("error", "no run starts until runs.account names the account that runs act as")
    elif not caller.identified:
        yield Finding("error", f"runs.account: {caller.name} is disabled")
    else:
        yield from (_scheduled(caller, loop, name) for loop, name in wanted)


def _harness() -> Finding:
    try:
        program = harness.program()[0]
    except Refusal as refusal:
        return Finding("error", refusal.message)
    if config.load().get("runs.command"):
        return Finding(
            "info", f"runs start {program}; you vouch that it gives its model no shell, file or web tool"
        )
    return Finding("ok", f"runs start {program}")


def _scheduled(caller: Caller, loop: str, name: str) -> Finding:
    if name not in caller.snapshot.domains:
        return Finding("error", f"runs.{loop} names {name}, which is no domain here")
    try:
        domain = due.runnable_domain(caller, name, loop)
    except Refusal as refusal:
        lacks_right = refusal.code in ("not_found", "forbidden") and not caller.snapshot.read_only
        cause = (
            f"{caller.name} does not curate it; give it the editor level" if lacks_right else refusal.message
        )
        return Finding("error", f"{name}: no {loop} run can start: {cause}")
    if (last := due.last_run(domain.id, loop)) and last.failures:
        return Finding(
            "warning", f"{name}: the last {loop} run got nowhere ({last.failures} in a row). {last.note}"
        )
    reads = ", ".join(one.name for one in due.as_run(caller, domain).engram_domains)
    return Finding("ok", f"{name}: {loop} runs as {caller.name}, and reads {reads}")
