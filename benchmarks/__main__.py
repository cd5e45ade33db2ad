"""Crystalline beside its peers, in one run: each ratio beside its target.

    python -m benchmarks CORPUS [--peers FOLDER] [--only pages|mcp|provisioning] [--quick]

CORPUS is a folder of markdown files, or an archive of one. The peers are installed from PyPI and npm into a
throwaway folder, or into --peers, where the next run finds them. It needs wrk, Node 26, and a Python 3.12
for basic-memory. It exits with 1 if a target is missed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import mcp, pages, peers, provisioning


class Row(NamedTuple):
    work: str
    peer: str
    ours: float
    theirs: float
    unit: str
    target: float

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs if self.unit == "a second" else self.theirs / self.ours

    def __str__(self) -> str:
        figures = (f"{one:,.{0 if one >= 100 else 1 if one >= 10 else 2}f} {self.unit}" for one in self[2:4])
        verdict = f"{self.target}x, {'met' if self.ratio >= self.target else 'MISSED'}"
        return f"| {self.work} | {self.peer} | {' | '.join(figures)} | {self.ratio:.1f}x | {verdict} |"


def run(name: str, *arguments: object) -> Any:
    """Each in a process of its own, since Django starts once in a process."""
    command = [sys.executable, "-m", f"benchmarks.{name}", "--json", *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        raise SystemExit(f"benchmarks.{name} failed")
    return json.loads(done.stdout)


def beside_django_wiki(given: argparse.Namespace) -> Iterator[Row]:
    peer = peers.django_wiki(given.peers)
    found = run("pages", given.corpus, "--peer", peer, *["--seconds", 2] * given.quick)
    for key, work, unit in (
        ("ms", "10 KB page, signed in, 1 connection", "ms"),
        ("per_second", "the same, 8 connections, one process each", "a second"),
    ):
        yield Row(
            work, "django-wiki", found["crystalline"][key], found["django-wiki"][key], unit, pages.TARGET
        )


def beside_basic_memory(given: argparse.Namespace) -> Iterator[Row]:
    found = run(
        "mcp", given.corpus, "--peer", peers.basic_memory(given.peers), *["--calls", 60] * given.quick
    )
    for key, (work, unit, target) in mcp.TARGETS.items():
        yield Row(work, "basic-memory", found[key][0], found[key][1], unit, target)


def beside_rulesync(given: argparse.Namespace) -> Iterator[Row]:
    found = run("provisioning", "--peer", peers.rulesync(given.peers), *["--rounds", 3] * given.quick)
    for key, (label, target) in provisioning.TARGETS.items():
        work = f"300 artifacts into 3 harnesses, {label}"
        yield Row(work, "rulesync", found["crystalline"][key], found["rulesync"][key], "ms", target)


PARTS = {"pages": beside_django_wiki, "mcp": beside_basic_memory, "provisioning": beside_rulesync}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--quick", action="store_true", help="fewer rounds of the same work")
    given = parser.parse_args()
    # Every program is timed as it is installed: with its bytecode kept.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory(prefix="crystalline-peers-") as scratch:
        given.peers = (given.peers or Path(scratch)).absolute()
        rows = [row for name in given.only or PARTS for row in PARTS[name](given)]
    print("| Work | Peer | Crystalline | Peer's figure | Ratio | Target |", "|---" * 6 + "|", *rows, sep="\n")
    sys.exit(any(row.ratio < row.target for row in rows))


if __name__ == "__main__":
    main()
