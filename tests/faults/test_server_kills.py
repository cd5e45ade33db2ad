"""The real server and the real command are killed while they write. What they acknowledged is there."""

import json
import random
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx2

from crystalline_web.access.actions import accounts
from crystalline_web.engrams import index
from crystalline_web.mcp import calls
from tests.faults.forks import KILLS
from tests.faults.scene import PAGE, problems
from tests.processes import COMMAND, shared_environment

API = "/api/v1/domains/club"


def whole(name):
    return f"{name}begins {'spice ' * 500}{name}ends"


def check_whole(club):
    for path in club.path("club", "").rglob("k*.md"):
        assert whole(path.stem) in path.read_text()
    assert problems() == []


def test_a_killed_server(club, serve):
    club.put("club", "reflections/held.md", PAGE)
    chair, member = (
        {"Authorization": f"Bearer {accounts.issue_token(club.owner, name)}"} for name in ("chair", "member")
    )
    chance, numbers, acknowledged, writing = random.Random(1), count(), {}, threading.Event()

    def write_until_killed(server, pages):
        with suppress(httpx2.TransportError):
            while name := f"k{next(numbers)}":
                if pages:
                    url, body = f"{API}/reflections/{name}.md", {"markdown": whole(name), "create": True}
                    answer = server.http.put(url, json=body, headers=chair)
                else:
                    url, body = f"{API}/engrams/{name}", {"title": name, "content": whole(name)}
                    answer = server.http.post(f"{API}/engrams", json=body, headers=chair)
                assert answer.is_success, answer.text
                acknowledged[name] = url
                writing.set()

    for kill in range(turns := 1 + (KILLS or 1)):
        server = serve()
        while acknowledged:
            name, url = acknowledged.popitem()
            assert whole(name) in server.http.get(url, headers=member).text
        held = server.http.get(f"{API}/reflections/held.md", headers=member).text
        assert "reprint" in held and "walrus" not in held
        assert '"level": "error"' not in server.log
        if kill < turns - 1:
            writing.clear()
            with ThreadPoolExecutor() as pool:
                writers = [pool.submit(write_until_killed, server, pages) for pages in (True, False) * 2]
                wrote = writing.wait(60)
                time.sleep(chance.uniform(0, 0.3))
                server.process.kill()
            assert [one.result() for one in writers] and wrote
    check_whole(club)


def test_a_killed_command(transactional_db, club):
    chance, numbers, environment = random.Random(1), count(), shared_environment()

    def write(seconds):
        """Whether it was killed. It may have acknowledged the write even so."""
        arguments = {"domain": "club", "title": (name := f"k{next(numbers)}"), "content": whole(name)}
        command = [*COMMAND, "tool", "write_engram", json.dumps(arguments)]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
            with suppress(subprocess.TimeoutExpired):
                process.wait(seconds)
            process.kill()
            said = process.stdout.read()
        index.sync()
        found = calls.result(club.agent("member"), "search_engrams", query=f"{name}ends")["total"]
        assert found == club.path("club", f"{name}.md").exists() >= bool(said)
        assert process.returncode <= 0
        return process.returncode < 0

    began = time.monotonic()
    assert not write(120)
    seconds, kills = time.monotonic() - began, 0
    while kills < (KILLS or 1):
        # Most of a command's life is spent in imports.
        kills += write(chance.uniform(0.6 * seconds, seconds))
        seconds *= 0.995
    check_whole(club)
