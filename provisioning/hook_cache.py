"""The hook's last quiet answer, with the stamp of every file and folder that it was made from.

Importing the parsers, and even `json` or `pathlib`, takes several times longer than the stat of all those
files. So reading the cache uses only what Python has loaded when it starts.
"""

import marshal
import os
import time
from collections.abc import Iterable
lazy from contextlib import suppress
lazy from pathlib import Path

from crystalline_web import __version__
lazy from crystalline_web import files

# File times are coarse: a file this young could change again and keep its stamp.
_SETTLED_NS = 20_000_000
_VARIABLES = (
    "HOME",
    "XDG_CONFIG_HOME",
    "CRYSTALLINE_DOMAIN",
    "CRYSTALLINE_RUN_DOMAIN",
    "CRYSTALLINE_REMOTE_URL",
)


def _stamp(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except FileNotFoundError, NotADirectoryError:
        return ()
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino


class Cache:
    def __init__(self, format_name: str) -> None:
        """Make it before anything is read that the answer depends on."""
        self._started = time.time_ns()
        state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
        self.path = os.path.join(state, "crystalline", f"hook-{os.path.basename(format_name)}.cache")
        variables = sorted(item for item in os.environ.items() if item[0].startswith(_VARIABLES))
        named = os.environ.get("CRYSTALLINE_CONFIG")
        self._key = [format_name, __version__, __file__, named and os.path.abspath(named), variables]

    def read(self) -> str | None:
        try:
            with open(self.path, "rb") as file:
                key, stamps, answer = marshal.loads(file.read())
            unchanged = key == self._key and all(_stamp(path) == stamp for path, stamp in stamps)
        except Exception:
            return None
        return str(answer) if unchanged else None

    def write(self, answer: str, watched: Iterable[object]) -> None:
        with suppress(OSError):
            stamps = [(path, _stamp(path)) for path in map(str, watched)]
            if all(stamp[0] < self._started - _SETTLED_NS for _, stamp in stamps if stamp):
                data = marshal.dumps((self._key, stamps, answer))
                files.write(Path(self.path), data, mode=0o600, durable=False)
