"""The views, API routes, tools, commands and jobs whose work grows with a domain, on a large instance.

    python -m benchmarks.large CORPUS [--scale 0.1] [--folder FOLDER] [--only REGEX] [--json]

At --scale 1 it has 100,000 engrams, 10,000 pages, 200 domains, 5,000 accounts and a page with 500 threads.
CORPUS is a folder of markdown files, or an archive of one. With --folder the instance is kept there, and the
next run uses it as it is; a build that was interrupted goes on. Calls are made within this process, with
every check on. The first call of each row fills the caches, and is shown apart.
"""

import argparse
import cProfile
import json
import pstats
import re
import resource
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from benchmarks import large_instance, library
from benchmarks.large_rows import Row, rows

# A row is repeated until it has used this many seconds, within these bounds. One with a target gets more.
_SECONDS, _FEWEST, _MOST = 0.15, 2, 20
_SECONDS_WITH_TARGET, _MOST_WITH_TARGET = 2.0, 60
_ONCE_IS_ENOUGH = 1.5


def measure(row: Row) -> dict[str, Any]:
    def call(number: int) -> tuple[float, float]:
        row.before(number)
        with row.around():
            began, began_busy = time.perf_counter(), time.process_time()
            row.work(number)
            return time.perf_counter() - began, time.process_time() - began_busy

    seconds, most = (_SECONDS_WITH_TARGET, _MOST_WITH_TARGET) if row.target else (_SECONDS, _MOST)
    first, deadline = call(0), time.perf_counter() + seconds
    calls = [first] if row.once or (first[0] > _ONCE_IS_ENOUGH and not row.target) else []
    fewest = len(calls) or _FEWEST
    while len(calls) < fewest or (len(calls) < most and fewest > 1 and time.perf_counter() < deadline):
        calls.append(call(len(calls) + 1))
    wall, busy = ([1000 * one for one in side] for side in zip(*calls, strict=True))
    slow = quantiles(wall, n=20, method="inclusive")[-1] if wall[1:] else wall[0]
    figures = {"first": 1000 * first[0], "median": median(wall), "p95": slow, "cpu": median(busy)}
    return {"work": row.label, "calls": len(calls), **figures, "target": row.target}


def line(found: dict[str, Any]) -> str:
    figures = " | ".join(f"{found[key]:.1f}" for key in ("first", "median", "p95", "cpu"))
    target = (
        found["target"] and f"{found['target']}, {'met' if found['p95'] <= found['target'] else 'MISSED'}"
    )
    return f"| {found['work']} | {found['calls']} | {figures} | {target or ''} |"


def report(chosen: Iterable[Row], *, as_json: bool) -> None:
    progress, found = sys.stderr if as_json else sys.stdout, []
    print("| Work (ms) | Calls | First | Median | p95 | CPU | Target |\n" + "|---" * 7 + "|", file=progress)
    for row in chosen:
        found.append(measure(row))
        print(line(found[-1]), file=progress, flush=True)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(json.dumps({"rows": found, "peak_mib": peak}) if as_json else f"\nPeak memory: {peak:.0f} MiB")


def profile(chosen: Iterable[Row]) -> None:
    for row in chosen:
        profiler = cProfile.Profile()
        for number in range(4):
            row.before(number)
            with row.around():
                profiler.runcall(row.work, number) if number else row.work(number)
        print(f"{row.label}, three calls")
        pstats.Stats(profiler).sort_stats("cumulative").print_stats("crystalline_web|reflection", 45)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", type=re.compile, default="", help="time the rows whose label matches")
    parser.add_argument("--profile", action="store_true", help="print where the time goes instead")
    parser.add_argument("--json", action="store_true")


def run(all_rows: Iterable[Row], given: argparse.Namespace) -> None:
    chosen = (row for row in all_rows if given.only.search(row.label))
    if given.profile:
        profile(chosen)
    else:
        report(chosen, as_json=given.json)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--folder", type=Path)
    add_options(parser)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="crystalline-benchmark-") as scratch:
        home = (given.folder or Path(scratch)).resolve()
        large_instance.open_or_build(home, given.corpus, given.scale)
        run(rows(library.read_corpus(given.corpus)), given)


if __name__ == "__main__":
    main()
