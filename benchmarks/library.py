"""A throwaway instance over copies of a corpus, for the benchmarks that call the code directly."""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles
from typing import Any

CSRF_TOKEN = "a" * 32
# A browser has had one since it signed in.
CSRF_COOKIE = f"csrftoken={CSRF_TOKEN}"


@contextmanager
def instance(corpus: Path) -> Iterator[tuple[Path, dict[str, str]]]:
    """Starts Django in a new home. Gives that home, and the corpus's texts by path."""
    with tempfile.TemporaryDirectory(prefix="crystalline-benchmark-") as folder:
        start(Path(folder))
        yield Path(folder), read_corpus(corpus)


def start(home: Path) -> None:
    """Starts Django on the instance in this home, whatever the environment says of another."""
    from crystalline_web import boot

    for name in [name for name in os.environ if name.startswith(("XDG_", "CRYSTALLINE_", "REDIS_URL"))]:
        del os.environ[name]
    os.environ.update(HOME=str(home), DATABASE_URL=os.environ.get("BENCHMARK_DATABASE_URL", ""))
    boot.start()


def read_corpus(corpus: Path) -> dict[str, str]:
    with tempfile.TemporaryDirectory(prefix="crystalline-corpus-") as folder:
        if corpus.is_file():
            shutil.unpack_archive(corpus, corpus := Path(folder), filter="data")
        paths = sorted(corpus.rglob("*.md"))
        return {path.relative_to(corpus).as_posix(): path.read_bytes().decode() for path in paths}


def session_cookie(name: str) -> str:
    """The Cookie header of a browser in which this account has signed in."""
    from django.test import Client

    from crystalline_web.accounts.models import Account

    client = Client()
    client.force_login(Account.objects.get(username=name), "django.contrib.auth.backends.ModelBackend")
    return f"fluid_session={client.cookies['fluid_session'].value}; {CSRF_COOKIE}"


def variant(text: str, number: int) -> str:
    """The text with about every fifth word respelled, so that copies share words but no passage."""
    if not number:
        return text
    suffix = "".join(chr(ord("a") + int(digit)) for digit in str(number))
    head, fence, body = text.rpartition("\n---\n")
    return head + fence + re.sub(r"((?:\w+\W+){4}\w+)", rf"\1q{suffix}", body)


def add_domain(home: Path, name: str, texts: Iterable[tuple[str, str]]) -> tuple[Any, float]:
    """The domain, and the seconds that registering and indexing it took."""
    from crystalline_web.access.actions import domains
    from crystalline_web.access.caller import Caller

    for path, text in texts:
        (home / name / path).parent.mkdir(parents=True, exist_ok=True)
        (home / name / path).write_bytes(text.encode())
    began = time.perf_counter()
    return domains.add_domain(Caller.owner(), name, home / name), time.perf_counter() - began


def timed(label: str, work: Callable[[Any], object], inputs: Iterable[Any]) -> None:
    """Prints the median and the 95th percentile, and the median of the processor's time alone."""
    wall, busy = [], []
    for given in inputs:
        began, began_busy = time.perf_counter(), time.process_time()
        work(given)
        busy.append((time.process_time() - began_busy) * 1000)
        wall.append((time.perf_counter() - began) * 1000)
    slow = quantiles(wall, n=20, method="inclusive")[-1]
    print(
        f"{label:<36} median {median(wall):8.2f} ms   p95 {slow:8.2f} ms   cpu {median(busy):8.2f} ms",
        flush=True,
    )
