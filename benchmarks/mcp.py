"""Crystalline beside basic-memory, over MCP on stdio, with the same client and the same notes.

    python -m benchmarks.mcp CORPUS [--peer PATH/TO/basic-memory] [--json]

CORPUS is a folder of markdown files, or an archive of one. Each program gets its own copy and a throwaway
home. The peer needs Python 3.12 and no `sqlite-vec`, so that both search by keyword. Every timed reply is
checked, and the two take turns, so that a busy machine slows both.
"""

import argparse
import asyncio
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import psutil
from mcp import Client, StdioServerParameters, stdio_client

Call = tuple[str, dict[str, Any]]
# What each figure is, its unit, and how many times better than the peer's it should be.
TARGETS = {
    "read": ("read a note", "ms", 8),
    "search": ("search", "ms", 5),
    "write": ("write a note, searchable on return", "ms", 10),
    "index": ("first index", "s", 30),
    "sync": ("sync with nothing changed, with process start", "s", 3),
    "start": ("MCP start to first answer", "s", 3),
    "memory": ("memory of an idle MCP process", "MiB", 2),
}


class Note(NamedTuple):
    path: str
    # A word of this note that no other note has, by which a reply shows that it is the right one.
    word: str


class Program:
    """One side of the comparison."""

    def __init__(self, command: list[str], corpus: Path, home: Path) -> None:
        self.command, self.home, self.notes = command, home, home / "notes"
        shutil.copytree(corpus, self.notes)
        self.env = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}

    def timed(self, *arguments: str) -> float:
        began = time.perf_counter()
        done = subprocess.run([*self.command, *arguments], env=self.env, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{' '.join(done.args)} failed: {done.stderr[-400:]}")
        return time.perf_counter() - began

    def client(self) -> Client:
        program, *rest = self.command
        process = StdioServerParameters(command=program, args=[*rest, "mcp"], env=self.env)
        log = (self.home / "mcp.log").open("a")
        return Client(stdio_client(process, errlog=log), mode="legacy", validate_tool_results=False)

    def index(self) -> float:
        raise NotImplementedError

    def sync(self) -> float:
        raise NotImplementedError

    def read(self, note: Note) -> Call:
        raise NotImplementedError

    def search(self, query: str) -> Call:
        raise NotImplementedError

    def write(self, title: str, content: str) -> Call:
        raise NotImplementedError


class Crystalline(Program):
    def index(self) -> float:
        """With process start, and with making the database."""
        return self.timed("domain", "add", "notes", str(self.notes))

    def sync(self) -> float:
        return self.timed("sync")

    def read(self, note: Note) -> Call:
        return "read_engram", {"domain": "notes", "identifier": note.path.removesuffix(".md")}

    def search(self, query: str) -> Call:
        return "search_engrams", {"query": query}

    def write(self, title: str, content: str) -> Call:
        return "write_engram", {"domain": "notes", "title": title, "content": content, "folder": "new"}


class BasicMemory(Program):
    def __init__(self, command: list[str], corpus: Path, home: Path) -> None:
        super().__init__(command, corpus, home)
        own = {
            "HOME": str(self.notes),
            "NO_PROMOS": "1",
            "AUTO_UPDATE": "false",
            "CLOUD_PROMO_OPT_OUT": "true",
            "LOGFIRE_ENABLED": "false",
            "FORCE_LOCAL": "true",
            "EXPLICIT_ROUTING": "true",
            "DEFAULT_SEARCH_TYPE": "text",
        }
        self.env |= {"HF_HUB_OFFLINE": "1", "FASTMCP_CHECK_FOR_UPDATES": "off"}
        self.env |= {f"BASIC_MEMORY_{key}": value for key, value in own.items()}

    def index(self) -> float:
        return self.timed("reindex", "--search")

    sync = index

    def read(self, note: Note) -> Call:
        return "read_note", {"identifier": note.path.removesuffix(".md")}

    def search(self, query: str) -> Call:
        return "search_notes", {"query": query}

    def write(self, title: str, content: str) -> Call:
        return "write_note", {"title": title, "content": content, "directory": "new"}


def sample(corpus: Path, count: int) -> tuple[list[Note], list[str]]:
    """Notes to read, and words to search for: from those that one note has to those that many have."""
    words = {}
    for path in sorted(corpus.rglob("*.md")):
        body = path.read_text(errors="replace").split("\n---\n", 1)[-1]
        words[path.relative_to(corpus).as_posix()] = set(re.findall(r"(?<= )[a-z]{6,}(?= )", body))
    holders = Counter(word for found in words.values() for word in found)
    plain = (path for path in words if re.fullmatch(r"[a-z0-9/-]+(?<!index)\.md", path))
    notes = [Note(path, min(own)) for path in plain if (own := [w for w in words[path] if holders[w] == 1])]
    chance, vocabulary = random.Random(1), sorted(holders)
    queries = chance.choices(vocabulary, [holders[word] for word in vocabulary], k=count)
    return chance.choices(notes, k=count), queries


async def checked(client: Client, call: Call, right: Callable[[str], object]) -> float:
    began = time.perf_counter()
    result = await client.call_tool(*call)
    took = time.perf_counter() - began
    text = "".join(getattr(block, "text", "") for block in result.content)
    if result.is_error or not right(text):
        raise SystemExit(f"a wrong reply to {call}: {text[:400]}")
    return took * 1000


def has_hits(text: str) -> bool:
    return "permalink" in text and "No results" not in text


async def started(program: Program, note: Note) -> float:
    began = time.perf_counter()
    async with program.client() as client:
        await client.list_tools()
        await checked(client, program.read(note), lambda text: note.word in text)
        return time.perf_counter() - began


async def idle_memory(program: Program) -> float:
    """Once its start-up work is over: after five seconds, and one in which it used next to no CPU."""
    (process,) = (
        one for one in psutil.Process().children() if one.environ().get("HOME") == str(program.home)
    )
    await asyncio.sleep(5)
    process.cpu_percent()
    while await asyncio.sleep(1, True) and process.cpu_percent() > 5:
        pass
    return sum(one.memory_info().rss for one in (process, *process.children(recursive=True))) / 2**20


def writes(count: int, queries: list[str]) -> Iterator[tuple[str, str, str]]:
    for number in range(count):
        word = f"quokka{number:04}"
        yield (
            f"Field note {number}",
            f"# Notes\n\n{' '.join(queries[:120])}\n\n- [fact] Saw {word} #field\n",
            word,
        )


async def over_mcp(
    programs: list[Program], figures: list[dict[str, list[float]]], corpus: Path, calls: int
) -> None:
    notes, queries = sample(corpus, calls)
    for note in notes[:5]:
        for program, found in zip(programs, figures, strict=True):
            found["start"].append(await started(program, note))
    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(program.client()) for program in programs]
        sides = list(zip(programs, clients, figures, strict=True))
        for program, client, found in sides:
            await client.list_tools()
            found["memory"].append(await idle_memory(program))
        for turn in range(0, calls, 20):
            for program, client, found in sides:
                for note, query in zip(notes[turn : turn + 20], queries[turn : turn + 20], strict=True):
                    found["read"].append(
                        await checked(client, program.read(note), lambda t, n=note: n.word in t)
                    )
                    found["search"].append(await checked(client, program.search(query), has_hits))
        # Not in turns: the peer goes on working for a while after each write.
        for program, client, found in sides:
            for title, content, word in writes(calls // 4, queries):
                found["write"].append(await checked(client, program.write(title, content), bool))
                await checked(client, program.search(word), lambda text, title=title: title in text)


def measure(corpus: Path, peer: str | None, calls: int = 200) -> dict[str, list[float]]:
    """Medians by key of TARGETS: ours, then the peer's."""
    with tempfile.TemporaryDirectory() as scratch:
        if corpus.is_file():
            shutil.unpack_archive(corpus, Path(scratch, "corpus"), filter="data")
            (corpus,) = Path(scratch, "corpus").iterdir()
        programs: list[Program] = [
            Crystalline([sys.executable, "-m", "crystalline_web"], corpus, Path(scratch, "ours"))
        ]
        programs += [BasicMemory([peer], corpus, Path(scratch, "peer"))] if peer else []
        figures: list[dict[str, list[float]]] = [{key: [] for key in TARGETS} for _ in programs]
        for program, found in zip(programs, figures, strict=True):
            found["index"].append(program.index())
        for _ in range(5):
            for program, found in zip(programs, figures, strict=True):
                found["sync"].append(program.sync())
        asyncio.run(over_mcp(programs, figures, corpus, calls))
    return {key: [median(found[key]) for found in figures] for key in TARGETS}


def table(medians: dict[str, list[float]]) -> str:
    lines = ["| Work | Crystalline | basic-memory | Ratio | Target |", "|---|---|---|---|---|"]
    for key, (label, unit, target) in TARGETS.items():
        ours, *peer = medians[key]
        theirs = f"{peer[0]:.3g} {unit} | {peer[0] / ours:.1f}x" if peer else "- | -"
        lines.append(f"| {label} | {ours:.3g} {unit} | {theirs} | {target}x |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--peer", help="the basic-memory command; without it, only Crystalline is timed")
    parser.add_argument("--calls", type=int, default=200)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    medians = measure(options.corpus, options.peer, options.calls)
    print(json.dumps(medians) if options.json else table(medians))


if __name__ == "__main__":
    main()
