"""Clearing away the files that a killed writer had staged and not yet renamed."""

import os
import time
from contextlib import suppress
from pathlib import Path

from crystalline_web import config, files
from crystalline_web.jobs.actions import job

ABANDONED_AFTER = 3600


@job("engrams.tidy", every=6 * 3600)
def tidy(_key: str = "") -> None:
    for entry in config.load().domains.values():
        for folder, below, names in os.walk(entry.root):
            below[:] = [name for name in below if name != ".git"]
            for path in (Path(folder, name) for name in names if files.STAGED.fullmatch(name)):
                with suppress(OSError):
                    if time.time() - path.lstat().st_ctime >= ABANDONED_AFTER:
                        path.unlink()
