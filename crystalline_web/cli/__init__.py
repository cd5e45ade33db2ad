"""The `crystalline` command. It loads only the group that was called."""

import sys


def main(arguments: list[str] | None = None) -> None:
    from crystalline_web.cli.root import run

    sys.exit(run(sys.argv[1:] if arguments is None else arguments))
