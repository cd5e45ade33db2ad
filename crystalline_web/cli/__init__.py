"""The `crystalline` command. It loads only the group that was called."""

import os
import sys
from importlib import import_module

lazy from crystalline_web.cli.root import run


def main(arguments: list[str] | None = None) -> None:
    if arguments is None and sys.getfilesystemencoding() != "utf-8":
        # Names of files and domains are UTF-8 whatever the locale, and Python learns that only as it starts.
        os.environ["PYTHONUTF8"] = "1"
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    arguments = sys.argv[1:] if arguments is None else arguments
    # The session hook runs at every start of a harness, and does not wait for click to load.
    if arguments[:2] == ["prompt", "system"] and import_module("provisioning.hook").fast_path(arguments[2:]):
        sys.exit(0)
    sys.exit(run(arguments))
