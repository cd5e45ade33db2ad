"""Crystalline beside rulesync: 200 skills, 50 commands and 50 agents into Claude Code, Codex and Copilot.

    python -m benchmarks.provisioning [--peer PATH/TO/rulesync] [--rounds N] [--json]

Each figure is the median wall time of a whole process, in a throwaway home. The programs take turns, so
that a busy machine slows both, and what each one wrote is counted.
"""

import argparse
import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

CRYSTALLINE = os.path.join(sysconfig.get_path("scripts"), "crystalline")
HOOK = [CRYSTALLINE, "prompt", "system", "--format", "claude-code"]
GENERATE = ["generate", "--targets", "claudecode,codexcli,copilot", "--features", "skills,commands,subagents"]
COUNTS = {"skills": 200, "commands": 50, "agents": 50}
BODY = "".join(f"{step}. Check the order against the ledger, and note what differs.\n" for step in range(30))
TARGETS = {"first": ("first run", 4), "unchanged": ("nothing changed (our hook)", 12)}
HOOK_MILLISECONDS = 50


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def artifacts() -> Iterator[tuple[str, str, str]]:
    for kind, count in COUNTS.items():
        for name in (f"{kind[:-1]}-{number}" for number in range(count)):
            named = "" if kind == "commands" else f"name: {name}\n"
            text = f"---\n{named}description: The way {name} is done here\n---\n\n{BODY}"
            yield kind, f"{name}/SKILL.md" if kind == "skills" else f"{name}.md", text


def timed(command: list[str], home: Path) -> tuple[float, str]:
    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
    started = time.perf_counter()
    done = subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True, check=True)
    return (time.perf_counter() - started) * 1000, done.stdout


def written(home: Path, folders: list[str]) -> int:
    return sum(path.is_file() for folder in folders for path in (home / folder).rglob("*"))


def set_up(home: Path, domains: int) -> None:
    """Three harnesses onboarded, and then the artifacts dealt out among allowed domains."""
    for harness in ("claude-code", "codex", "copilot"):
        timed([CRYSTALLINE, "install", harness, "--skip-mcp"], home)
    names = [f"domain-{number}" for number in range(domains)]
    for name in names:
        bullets = "".join(f"- {kind}: {kind}\n" for kind in COUNTS)
        head = f"---\ntype: manifest\ntitle: {name}\npermalink: manifest\ntags: [manifest]\n---\n\n# {name}\n"
        uses = f"\n## Scope\n\n- All of {name}\n\n## When to Use\n\n- Orders in {name}\n- Its ledger\n"
        write(home / name / "MANIFEST.md", f"{head}{uses}\n## Provisioning\n\n{bullets}")
    for number, (kind, relative, text) in enumerate(artifacts()):
        write(home / names[number % domains] / kind / relative, text)
    entries = "".join(f"  {name}:\n    path: {home / name}\n    provision: true\n" for name in names)
    write(home / ".config/crystalline/config.yaml", f"domains:\n{entries}")


def quiet_hook(home: Path, domains: int) -> float:
    took, said = timed(HOOK, home)
    assert said.count("- domain-") == domains and "[crystalline]" not in said, said
    return took


def ours(home: Path) -> dict[str, float]:
    folders = [".claude", ".codex", ".agents", ".copilot"]
    set_up(home, domains=1)
    before = written(home, folders)
    first = timed([CRYSTALLINE, "provision"], home)[0]
    files = written(home, folders) - before
    assert files >= 900, files
    return {"first": first, "unchanged": quiet_hook(home, 1), "files": files}


def peer(home: Path, program: str) -> dict[str, float]:
    for kind, relative, text in artifacts():
        write(home / ".rulesync" / kind.replace("agents", "subagents") / relative, text)
    first = timed([program, *GENERATE], home)[0]
    files = written(home, [".claude", ".codex", ".agents", ".github"])
    assert files >= 850, files
    return {"first": first, "unchanged": timed([program, *GENERATE], home)[0], "files": files}


def hook_over_python(home: Path, rounds: int) -> dict[str, float]:
    set_up(home, domains=30)
    timed([CRYSTALLINE, "provision"], home)
    samples = []
    for _ in range(rounds):
        for cache in home.glob(".local/state/crystalline/hook-*.cache"):
            cache.unlink()
        samples.append(
            [quiet_hook(home, 30), quiet_hook(home, 30), timed([sys.executable, "-c", ""], home)[0]]
        )
    uncached, cached, python = map(median, zip(*samples, strict=True))
    return {"hook_over_python": cached - python, "uncached_over_python": uncached - python}


def measure(program: str | None, rounds: int) -> dict[str, dict[str, float]]:
    samples: dict[str, list[dict[str, float]]] = defaultdict(list)
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
            samples["crystalline"].append(ours(Path(one)))
            if program:
                samples["rulesync"].append(peer(Path(other), program))
    figures = {
        name: {key: median(run[key] for run in runs) for key in runs[0]} for name, runs in samples.items()
    }
    with tempfile.TemporaryDirectory() as home:
        figures["crystalline"] |= hook_over_python(Path(home), 5 * rounds)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peer", type=os.path.abspath, help="the rulesync program")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    figures = measure(options.peer, options.rounds)
    if options.json:
        print(json.dumps(figures, indent=2))
        return
    own, other = figures["crystalline"], figures.get("rulesync")
    for key, (label, target) in TARGETS.items():
        beside = (
            f", rulesync {other[key]:.0f} ms: {other[key] / own[key]:.1f}x (target {target}x)"
            if other
            else ""
        )
        print(f"{label}: {own[key]:.0f} ms{beside}")
    print(f"files written: {own['files']:.0f}" + (f", rulesync {other['files']:.0f}" if other else ""))
    over = f"{own['hook_over_python']:.0f} ms (target {HOOK_MILLISECONDS})"
    print(f"hook with 30 domains, over Python's start: {over}")
    print(f"the same without its cache, as after any change: {own['uncached_over_python']:.0f} ms")


if __name__ == "__main__":
    main()
