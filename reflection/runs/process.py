"""A harness while it runs: started below its keeper, listened to, and stopped with all that it started."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

import psutil

from reflection.runs import keeper
from reflection.runs.harness import Launch
from reflection.runs.harness_output import Transcript

_LINE_BYTES = 8 << 20


class Harness:
    """Use it in a `with`, after which none of its processes is left."""

    def __init__(self, launch: Launch, folder: Path) -> None:
        self.transcript = Transcript()
        theirs, self._lifeline = os.pipe()
        with TemporaryFile() as stdin, open(theirs, "rb"):
            stdin.write(launch.stdin.encode())
            stdin.seek(0)
            self._keeper = subprocess.Popen(
                [sys.executable, "-P", keeper.__file__, str(theirs), *launch.arguments],
                cwd=folder,
                env=launch.environment,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs],
                start_new_session=True,
            )
        # In case the keeper itself is killed.
        self._known = {psutil.Process(self._keeper.pid)}
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def _listen(self) -> None:
        assert self._keeper.stdout
        with self._keeper.stdout as output:
            while line := output.readline(_LINE_BYTES):
                self.transcript.take(line.decode(errors="replace"))

    def exit_code(self, within: float) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            return self._keeper.wait(within)
        return None

    def note_descendants(self) -> None:
        self._known = keeper.family(self._known)

    def __enter__(self) -> Harness:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._lifeline)
        self.exit_code(keeper.GRACE_SECONDS + 5)
        keeper.end(self._known, 0)
        self._keeper.wait()
        self._listener.join(5)
