"""The harness's parent, run as a script: it ends every descendant when the harness or the supervisor ends.

A process of its own, because the supervisor may be killed outright, and because on Linux it adopts the
orphans below it, which a server must not do. Elsewhere it knows only those that it saw in time.
Its arguments are a pipe that the supervisor holds open, and then the harness's command.
"""

import ctypes
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil

_PR_SET_CHILD_SUBREAPER = 36
_LOOK_SECONDS = 0.2
GRACE_SECONDS = 3.0


def _lives(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def family(known: set[psutil.Process]) -> set[psutil.Process]:
    """Those of `known` that live, with their descendants. A Process is never mistaken for a later one."""
    found: set[psutil.Process] = set()
    for process in sorted(filter(_lives, known), key=lambda one: one.pid):
        if process not in found:
            with suppress(psutil.Error):
                found |= {process, *process.children(recursive=True)}
    return set(filter(_lives, found))


def end(known: set[psutil.Process], grace: float) -> None:
    """Ask, then insist, until none is left: one may start another as it goes."""
    me, asked, deadline = psutil.Process(), set[psutil.Process](), time.monotonic() + grace
    while (others := (known := family(known)) - {me}) and time.monotonic() < deadline + 10:
        insisting = time.monotonic() >= deadline
        for process in others if insisting else others - asked:
            with suppress(psutil.Error):
                process.send_signal(signal.SIGKILL if insisting else signal.SIGTERM)
        asked |= others
        time.sleep(0.02)


def main(lifeline: int, command: list[str]) -> int:
    adopts = sys.platform == "linux" and ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    signalled: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda received, _: signalled.append(received))
    try:
        harness = subprocess.Popen(command, process_group=0)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}")
        return 127
    known = {psutil.Process()}
    while (
        harness.poll() is None and not signalled and not select.select([lifeline], [], [], _LOOK_SECONDS)[0]
    ):
        known = known if adopts else family(known)
    end(known, GRACE_SECONDS)
    code = harness.wait()
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2:]))
