"""Indexing, and each knowledge tool, called in the process as an editor's agent with every check on.

    python -m benchmarks.index CORPUS [--engrams 100000 --domains 200]

CORPUS is a folder of markdown files, or an archive of one. With --engrams it is multiplied, each copy a
little respelled. BENCHMARK_DATABASE_URL names an empty PostgreSQL database to use instead of SQLite.
"""

import argparse
import random
import re
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Any

from benchmarks.library import add_domain, instance, timed, variant


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--engrams", type=int)
    parser.add_argument("--domains", type=int, default=1)
    given = parser.parse_args()
    with instance(given.corpus) as (home, texts):
        build(home, texts, given.engrams or len(texts), given.domains)
        measure(texts)


def build(home: Path, texts: dict[str, str], engrams: int, domains: int) -> None:
    from crystalline_web.access.actions import accounts
    from crystalline_web.access.caller import Caller

    paths, seconds, began_busy = list(texts), 0.0, time.process_time()
    for domain in range(domains):
        numbers = range(domain * engrams // domains, (domain + 1) * engrams // domains)
        copies = ((number // len(paths), paths[number % len(paths)]) for number in numbers)
        files = ((f"{copy}/{path}", variant(texts[path], copy)) for copy, path in copies)
        seconds += add_domain(home, f"d{domain}", files)[1]
    busy = time.process_time() - began_busy
    print(f"first index of {engrams:,} files: {seconds:.2f} s (cpu, with making them: {busy:.2f} s)")
    accounts.add_account(Caller.owner(), "editor", role="editor")


def measure(texts: dict[str, str]) -> None:
    from crystalline_web.access.caller import Caller, Session
    from crystalline_web.engrams import index
    from crystalline_web.engrams.models import Engram
    from crystalline_web.mcp import calls

    def call(name: str, **arguments: Any) -> Any:
        return calls.result(Caller.named("editor", "mcp", Session()), name, **arguments)

    def search(query: str, **options: Any) -> None:
        assert call("search_engrams", query=query, **options)["hits"], query

    rng = random.Random(1)
    engrams = list(Engram.objects.order_by("id").values_list("domain__name", "permalink", "title"))
    sample = rng.sample(engrams, 200)
    addresses = [f"crystalline://{domain}/{permalink}" for domain, permalink, _ in sample]
    bodies = [
        texts[path].rpartition("\n---\n")[2] for path in texts if not path.endswith(("/index.md", "/log.md"))
    ]
    used = Counter(word for text in bodies for word in set(re.findall(r"\b[a-z]{5,}\b", text)))
    ranked = [word for word, _ in used.most_common()]
    notes = [" ".join(rng.sample(ranked, 150)) for _ in range(100)]
    index.sync()
    timed("sync, nothing changed", lambda _: index.sync(), range(3))
    timed("read", lambda url: call("read_engram", identifier=url), addresses)
    timed("search, any word", search, rng.sample(ranked, 200))
    timed("search, the 50 commonest words", search, ranked[:50])
    timed("search, two common words", search, map(" ".join, pairwise(ranked[:50])))
    timed("search, a title", search, [title for *_, title in sample])
    timed("search, a question", search, [f"how do I {word} a site page xylophone" for word in ranked[:50]])
    timed("search, a phrase", search, ['"front matter"', '"the current page"', '"returns the"'] * 3)
    timed("search, no hit", lambda n: call("search_engrams", query=f"xylophone{n}"), range(20))
    timed("search, one domain", lambda word: call("search_engrams", query=word, domains=["d0"]), ranked[:50])
    timed("search, by date", lambda word: search(word, after="2000-01-01"), ranked[:20])
    timed("build_context", lambda url: call("build_context", anchor=url, depth=2), addresses[:50])
    timed("browse_domain", lambda _: call("browse_domain", domain="d0"), range(10))
    for name in ("recent_activity", "list_domains", "vocabulary"):
        timed(name, lambda _, name=name: call(name), range(10))
    timed("write", lambda n: call("write_engram", domain="d0", title=f"N{n}", content=notes[n]), range(100))
    append = {"domain": "d0", "operation": "append", "content": "One more line."}
    timed("edit", lambda n: call("edit_engram", identifier=f"n{n}", **append), range(100))
    timed("move", lambda n: call("move_engram", domain="d0", identifier=f"n{n}", destination="m/"), range(30))
    timed("delete", lambda n: call("delete_engram", domain="d0", identifier=f"N{n}"), range(100))


if __name__ == "__main__":
    main()
