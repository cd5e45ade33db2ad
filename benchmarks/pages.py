"""A cached 10 KB page, signed in, beside django-wiki; and Fluid's other screens.

    python -m benchmarks.pages CORPUS [--peer PATH/TO/python] [--seconds 5] [--json]

CORPUS is a folder of markdown files, or an archive of one. It becomes a domain, and the page is made of its
paragraphs and cites its notes. The peer's Python has `wiki` and `gunicorn`. Each side is one process, loaded
in turns by `wrk`. With `--seconds 0` no server is started, and only the calls within this process are timed.
"""

import argparse
import json
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.request import ProxyHandler, Request, build_opener

from benchmarks import library

PAGE = "/d/docs/reflection/page.md"
LAST_WORDS = "Nothing follows this line."
SCREENS = {
    "10 KB page": PAGE,
    "page with 500 threads": "/d/docs/reflection/busy.md",
    "home": "/",
    "search": "/search?q=template+look",
    "Review": "/review",
    "engram browser": "/d/docs/engrams",
    "editor": "/d/docs/reflection-edit/page.md",
    "history": "/d/docs/reflection-history/page.md",
}
TARGET = 3
_ROUNDS = 3


class Site(NamedTuple):
    url: str
    cookie: str


def ten_kilobytes(texts: dict[str, str]) -> tuple[str, dict[str, list[str]]]:
    """Ten sections of the corpus's own paragraphs, and the notes that each is taken from."""
    found = ((path, re.search(r"\n\n([A-Z][^\n{<]{200,500})\n\n", text)) for path, text in texts.items())
    paragraphs = ((path, match[1]) for path, match in found if match and not path.endswith("index.md"))
    markdown, sources = "# Page\n", {}
    for number in range(1, 11):
        markdown += f"\n## Part {number}\n"
        while len(markdown) < 1024 * number:
            path, paragraph = next(paragraphs)
            markdown += f"\n{paragraph}\n"
            sources.setdefault(f"Part {number}", []).append(path)
    return f"{markdown}\n{LAST_WORDS}\n", sources


def set_up(home: Path, texts: dict[str, str]) -> tuple[str, dict[str, str]]:
    """Gives the page's markdown, and a session cookie for a member and for a curator."""
    from crystalline_web.access.actions import accounts
    from crystalline_web.access.caller import Caller
    from reflection import index
    from reflection.actions.write import Edit, write_page

    manifest = (
        "MANIFEST.md",
        "---\nreflection: on\n---\n\n## Scope\n\n- Docs\n\n## When to Use\n\n- Always\n",
    )
    domain, _ = library.add_domain(home, "docs", [*texts.items(), manifest])
    markdown, sources = ten_kilobytes(texts)
    for path in ("page.md", "busy.md"):
        write_page(Caller.owner(), "docs", path, Edit(markdown, sources=sources))
    for number in range(48):
        write_page(Caller.owner(), "docs", f"guides/{number}.md", Edit(f"# Guide {number}\n"))
    (home / "docs/reflections/busy.threads.md").write_text("# Threads\n" + "".join(map(thread, range(500))))
    index.sync(domain)
    cookies = {}
    for name, role in (("member", "viewer"), ("chair", "editor")):
        accounts.add_account(Caller.owner(), name, role=role)
        cookies[name] = library.session_cookie(name)
    return markdown, cookies


def thread(number: int) -> str:
    head = f"\n## t-{number:08x}\n\n```yaml\nheading: Part {number % 10 + 1}\nquote: e\nstatus: open\n```\n\n"
    said = "- 2026-05-03T09:00:00Z, comment by {} (person): question: Is point {} still *right*?\n"
    return head + said.format("member", number) + said.format("chair", number)


def in_process(cookies: dict[str, str]) -> None:
    from django.core.wsgi import get_wsgi_application
    from django.test import RequestFactory

    application = get_wsgi_application()

    def call(environ: dict[str, object]) -> None:
        response = application(dict(environ), lambda *_: None)
        assert response.status_code == 200, environ["PATH_INFO"]
        response.close()

    for label, url in SCREENS.items():
        cookie = cookies["chair" if label in ("Review", "editor") else "member"]
        environ = RequestFactory().get(url, HTTP_HOST="127.0.0.1", HTTP_COOKIE=cookie).environ
        call(environ)
        library.timed(label, call, [environ] * (500 if url == PAGE else 30))


@contextmanager
def running(command: list[str], path: str, cookie: str, folder: Path) -> Iterator[Site]:
    """`command` ends with the option that takes an address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with (folder / "servers.log").open("a") as log:
        process = subprocess.Popen([*command, address], cwd=folder, stdout=log, stderr=log)
    try:
        site = Site(f"http://{address}{path}", cookie)
        deadline = time.monotonic() + 120
        while not shows_the_page(site):
            if process.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(
                    f"{command[0]} does not serve the page:\n{Path(log.name).read_text()[-2000:]}"
                )
            time.sleep(0.2)
        yield site
    finally:
        process.terminate()
        process.wait()


def shows_the_page(site: Site) -> bool:
    try:
        with build_opener(ProxyHandler({})).open(
            Request(site.url, headers={"Cookie": site.cookie})
        ) as answer:
            return LAST_WORDS.encode() in answer.read()
    except OSError:
        return False


def loaded(site: Site, connections: int, seconds: int) -> tuple[float, float]:
    found = wrk(site.url, site.cookie, connections, seconds)
    if not shows_the_page(site):
        raise SystemExit(f"wrong replies from {site.url}")
    return found


def wrk(url: str, cookie: str, connections: int, seconds: int) -> tuple[float, float]:
    """The median in milliseconds, and the requests per second."""
    options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--latency", "-H", f"Cookie: {cookie}"]
    report = subprocess.run(["wrk", *options, url], capture_output=True, text=True, check=True).stdout
    middle, rate = (
        re.search(r"50%\s+([\d.]+)(us|ms|s)", report),
        re.search(r"Requests/sec:\s+([\d.]+)", report),
    )
    if "Non-2xx" in report or not (middle and rate):
        raise SystemExit(f"wrong replies from {url}:\n{report}")
    return float(middle[1]) * {"us": 0.001, "ms": 1, "s": 1000}[middle[2]], float(rate[1])


def over_http(
    home: Path, markdown: str, cookie: str, peer: str | None, seconds: int
) -> dict[str, dict[str, float]]:
    with ExitStack() as stack:
        serve = [sys.executable, "-m", "crystalline_web", "serve", "--http"]
        sites = {"crystalline": stack.enter_context(running(serve, PAGE, cookie, home))}
        if peer:
            script = Path(__file__).with_name("wiki_site.py")
            (home / "page.md").write_text(markdown, encoding="utf-8")
            # -P keeps this folder's modules from standing in for the peer's packages.
            session = subprocess.check_output([peer, "-P", script, "page.md"], cwd=home, text=True).strip()
            gunicorn = [peer, "-m", "gunicorn", "--pythonpath", str(script.parent), "wiki_site", "--bind"]
            sites["django-wiki"] = stack.enter_context(
                running(gunicorn, "/page/", f"{session}; {library.CSRF_COOKIE}", home)
            )
        rounds: dict[str, list[tuple[float, float]]] = {name: [] for name in sites}
        for _ in range(_ROUNDS):
            for name, site in sites.items():
                rounds[name].append((loaded(site, 1, seconds)[0], loaded(site, 8, seconds)[1]))
    return {
        name: dict(zip(("ms", "per_second"), map(median, zip(*found, strict=True)), strict=True))
        for name, found in rounds.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--peer", type=os.path.abspath, help="without it, only Crystalline is timed")
    parser.add_argument("--seconds", type=int, default=5)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with library.instance(options.corpus) as (home, texts):
        markdown, cookies = set_up(home, texts)
        with redirect_stdout(sys.stderr if options.json else sys.stdout):
            in_process(cookies)
        figures = (
            over_http(home, markdown, cookies["member"], options.peer, options.seconds)
            if options.seconds
            else {}
        )
    if options.json:
        print(json.dumps(figures))
        return
    for name, found in figures.items():
        print(f"{name:<12} 1 connection {found['ms']:6.2f} ms   8 connections {found['per_second']:6.0f}/s")
    if theirs := figures.get("django-wiki"):
        ours = figures["crystalline"]
        ratios = theirs["ms"] / ours["ms"], ours["per_second"] / theirs["per_second"]
        print("{:.1f}x and {:.1f}x; the target is {}x".format(*ratios, TARGET))


if __name__ == "__main__":
    main()
