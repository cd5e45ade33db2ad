"""Work done by a fork of the test's process, which can be killed or made to fail at a chosen point."""

import os
import pickle
import signal
import sys
import traceback
from itertools import count

from django.db import connection

KILLED = "killed"
# How many kills at random each test makes. `make test-faults` sets it.
KILLS = int(os.environ.get("KILLS", "0"))


def forked(work, *faults):
    """What `work` returned after the `faults` were set up, or KILLED."""
    # A database connection must not cross a fork.
    connection.close()
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            for fault in faults:
                fault()
            os.write(writing, pickle.dumps(work()))
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        answer = pipe.read()
    os.waitpid(child, 0) if answer else _require_killed(child)
    return pickle.loads(answer) if answer else KILLED


def _require_killed(child):
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) < 0, "the fork raised; see its standard error"


def killed_at(step):
    """SIGKILL just before the nth rename, removal or commit."""

    def arm():
        steps, commit = count(), connection._commit

        def reached():
            if next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(lambda event, _: event in ("os.rename", "os.remove") and reached())
        connection._commit = lambda: reached() or commit()

    return arm


def killed_after(seconds):
    """After that much CPU time. The signal's default action ends the process at once, even inside SQLite."""
    return lambda: signal.setitimer(signal.ITIMER_PROF, seconds)


def killed_within(seconds):
    """After that much time on the clock, for work that mostly waits."""

    def arm():
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, seconds)

    return arm


def failing(folder, code, after=0):
    """No file can be created in `folder`, once `after` have been."""

    def arm():
        created = count()

        def hook(event, arguments):
            creates = event == "open" and arguments[2] & os.O_CREAT
            if creates and str(arguments[0]).startswith(str(folder)) and next(created) >= after:
                raise OSError(code, os.strerror(code))

        sys.addaudithook(hook)

    return arm
