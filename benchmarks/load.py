"""200 readers and 20 writing agents at once, on loopback. It fails on any error, and on any lost write.

    python -m benchmarks.load [--seconds 300] [--team] [--web 2] [--workers 1] [--json]

Without --team it is one `crystalline serve` on SQLite. With it there are PostgreSQL, Redis, beat, --workers
Celery workers, and --web processes behind one port. Each reader is a browser session that reads and searches.
Each agent is an MCP session with its own token, which writes new engrams and adds to an engram, a page and a
thread that all of them share. Nobody pauses between requests. Afterwards the files must hold each
acknowledged write exactly once, and the index each new engram.
"""

import argparse
import asyncio
import json
import os
import random
import re
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable
from itertools import count
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import httpx2

from benchmarks import library, pages, queue
from tests.agents import over_http, said
from tests.processes import eventually
from tests.team.stack import Stack

WORDS = ["shelf", "paperback", "meeting", "library", "budget", "sequel", "chapter", "evening", "ledger"]
SEEDED = 200
# Where the writes of each kind must be afterwards.
FILES = {"engram": "new/*.md", "edit": "ledger.md", "page": "reflections/log-book.md"}
FILES |= {"thread": "reflections/0.threads.md"}


class Tally:
    def __init__(self, seconds: float) -> None:
        self.began = time.monotonic()
        self.until = self.began + seconds
        self.times: dict[str, list[float]] = defaultdict(list)
        self.errors: Counter[str] = Counter()
        self.written: dict[str, list[str]] = defaultdict(list)

    @property
    def running(self) -> bool:
        return time.monotonic() < self.until

    async def timed(self, kind: str, request: Awaitable[object]) -> bool:
        began = time.perf_counter()
        try:
            await request
        except Exception as error:
            self.errors[f"{kind}: {error!r:.200}"] += 1
            return False
        self.times[kind].append(1000 * (time.perf_counter() - began))
        return True


def seed(stack: Stack, readers: int, writers: int) -> tuple[list[str], list[str], str]:
    """Gives the readers' cookies, the agents' tokens, and the thread that they share."""
    from crystalline_web import boot

    for name in [name for name in os.environ if name.startswith(("XDG_", "CRYSTALLINE_"))]:
        del os.environ[name]
    os.environ.update({"DATABASE_URL": "", "REDIS_URL": ""} | stack.environment("seed"))
    boot.start()
    from crystalline_web.access.actions import accounts
    from crystalline_web.access.caller import Caller
    from reflection.actions.threads import open_thread
    from reflection.actions.write import Edit, write_page

    rng, owner = random.Random(1), Caller.owner
    texts = [f"# Note {number}\n\n{' '.join(rng.choices(WORDS, k=300))}\n" for number in range(SEEDED)]
    files = [(f"{number}.md", text) for number, text in enumerate(texts)]
    library.add_domain(
        stack.folder, "club", [*files, ("ledger.md", "# Ledger\n"), ("MANIFEST.md", queue.MANIFEST)]
    )
    for number, text in enumerate(texts[:20]):
        write_page(owner(), "club", f"{number}.md", Edit(text, sources={"_top": [str(number)]}))
    write_page(owner(), "club", "log-book.md", Edit("# Log book\n\n## Entries\n\nNone yet.\n"))
    thread = open_thread(owner(), "club", "0.md", "question: Who is here?").thread.id
    members, agents = [f"member{n}" for n in range(readers)], [f"agent{n}" for n in range(writers)]
    for name in members + agents:
        accounts.add_account(owner(), name, role="viewer" if name in members else "editor")
    return (
        list(map(library.session_cookie, members)),
        [accounts.issue_token(owner(), n) for n in agents],
        thread,
    )


async def read(tally: Tally, url: str, cookie: str, number: int) -> None:
    async def get(path: str, expected: str) -> None:
        answer = await browser.get(url + path)
        assert answer.status_code == 200, answer.status_code
        assert expected in answer.text, f"a wrong reply to {path}"

    rng = random.Random(number)
    # Plain HTTP: loading the certificates for each of 200 clients would only take time.
    async with httpx2.AsyncClient(
        headers={"Cookie": cookie}, trust_env=False, verify=False, timeout=60
    ) as browser:
        while tally.running:
            page, engram, word = rng.randrange(20), rng.randrange(SEEDED), rng.choice(WORDS)
            choices = [
                ("read a page", f"/d/club/reflection/{page}.md", f"Note {page}"),
                ("read the page being written", "/d/club/reflection/log-book.md", "Entries"),
                ("read an engram", f"/d/club/e/{engram}", f"Note {engram}"),
                ("search", f"/search?q={word}", f"<mark>{word}"),
            ]
            [(kind, path, expected)] = rng.choices(choices, [6, 1, 2, 1])
            await tally.timed(kind, get(path, expected))


async def write(tally: Tally, url: str, token: str, number: int, thread: str) -> None:
    async with over_http(url, token) as agent:
        for turn in count(number):
            if not tally.running:
                return
            mark = f"mark{number}x{turn}x"
            added = {"operation": "append", "content": f"Seen {mark}."}
            kind, tool, arguments = [
                ("engram", "write_engram", {"title": f"N{number} {turn}", "content": mark, "folder": "new"}),
                ("edit", "edit_engram", {"identifier": "ledger"} | added),
                ("page", "write_reflection", {"path": "log-book.md"} | added),
                ("thread", "discuss", {"thread": thread, "text": mark}),
            ][turn % 4]
            if await tally.timed(f"write: {kind}", said(agent, tool, domain="club", **arguments)):
                tally.written[kind].append(mark)


async def crowd(tally: Tally, url: str, web: str, cookies: list[str], tokens: list[str], thread: str) -> None:
    await asyncio.gather(
        *(write(tally, url, token, number, thread) for number, token in enumerate(tokens)),
        *(read(tally, web, cookie, number) for number, cookie in enumerate(cookies)),
    )


def lost(tally: Tally, root: Path) -> list[str]:
    from crystalline_web.access.caller import Caller
    from crystalline_web.mcp import calls

    missing = []
    for kind, pattern in FILES.items():
        there = Counter(re.findall(r"mark\d+x\d+x", "".join(path.read_text() for path in root.glob(pattern))))
        missing += [f"{kind} {mark}: {there[mark]} times" for mark in tally.written[kind] if there[mark] != 1]
    for mark in tally.written["engram"]:
        if calls.result(Caller.owner(), "search_engrams", query=mark)["total"] != 1:
            missing.append(f"engram {mark}: not found by search")
    return missing


def measure(stack: Stack, given: argparse.Namespace) -> dict[str, Any]:
    if given.team:
        stack.start_postgres()
        stack.start_redis()
    cookies, tokens, thread = seed(stack, given.readers, given.writers)
    url = web = stack.start_server()["url"]
    if given.team:
        stack.start_beat()
        for number in range(given.workers):
            stack.start_worker(f"worker{number}")
        web = stack.start_server("web", "--web-only", "--workers", str(given.web))["url"]
    tally = Tally(given.seconds)
    asyncio.run(crowd(tally, url, web, cookies, tokens, thread))
    seconds = time.monotonic() - tally.began
    logged = [
        line for line in stack.logs().splitlines() if re.search(r'(?i:"level": ?"error")|Traceback', line)
    ]
    tally.errors.update(f"logged: {line:.600}" for line in logged)
    tally.errors.update(f"no write of the kind {kind} was made" for kind in FILES if not tally.written[kind])
    rows = {
        kind: [
            len(times),
            len(times) / seconds,
            median(times),
            quantiles(times * 2, n=20, method="inclusive")[-1],
        ]
        for kind, times in sorted(tally.times.items())
    }
    found = {"rows": rows, "errors": dict(tally.errors), "lost": lost(tally, stack.folder / "club")}
    return found | {"pages": pages_alone(f"{web}/d/club/reflection/1.md", cookies[0]), "jobs": jobs_alone()}


def pages_alone(url: str, cookie: str) -> float:
    """A second. wrk, unlike the crowd, leaves the cores to the servers."""
    return pages.wrk(url, cookie, 32, 10)[1]


def jobs_alone() -> float:
    """A second, of the jobs that mail each account its news, all due at once."""
    from django.db import transaction

    from crystalline_web.accounts.models import Account
    from crystalline_web.jobs.actions import enqueue
    from crystalline_web.jobs.models import Job
    from reflection.inbox.tasks import MAIL

    with transaction.atomic():
        for pk in Account.objects.values_list("id", flat=True):
            enqueue(MAIL, str(pk))
    waiting = Job.objects.filter(name=MAIL).exclude(key="")
    asked = waiting.count()
    eventually(lambda: waiting.count() < asked, 120)
    began, left = time.monotonic(), waiting.count()
    eventually(lambda: not waiting.exists(), 120)
    return left / (time.monotonic() - began)


def show(found: dict[str, Any]) -> None:
    print("| Work | Requests | A second | Median, ms | p95, ms |\n" + "|---" * 5 + "|")
    for kind, figures in found["rows"].items():
        print("| {} | {} | {:.1f} | {:.0f} | {:.0f} |".format(kind, *figures))
    rate = sum(figures[1] for figures in found["rows"].values())
    errors = sum(found["errors"].values())
    print(f"\n{rate:.0f} requests a second, {errors} errors, {len(found['lost'])} lost writes")
    print(f"Afterwards, each alone: {found['pages']:.0f} pages a second, {found['jobs']:.0f} jobs a second")
    for line in [*(f"{times} x {error}" for error, times in found["errors"].items()), *found["lost"]][:20]:
        print(line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--readers", type=int, default=200)
    parser.add_argument("--writers", type=int, default=20)
    parser.add_argument("--team", action="store_true")
    parser.add_argument("--web", type=int, default=2, help="web processes, with --team")
    parser.add_argument("--workers", type=int, default=1, help="Celery workers, with --team")
    parser.add_argument("--json", action="store_true")
    given = parser.parse_args()
    if not 0 < given.seconds <= 3600:
        parser.error("--seconds is from 1 to 3600")
    # So that the stack is stopped then too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="crystalline-load-") as folder, Stack(Path(folder)) as stack:
        found = measure(stack, given)
    if given.json:
        print(json.dumps(found))
    else:
        show(found)
    sys.exit(bool(found["errors"] or found["lost"]))


if __name__ == "__main__":
    main()
