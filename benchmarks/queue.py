"""The reflect queue, the Review and the evolve queue, called in the process with every check on.

    python -m benchmarks.queue CORPUS [--engrams 10000 --pages 1000 --domains 1 --open 0.1]

CORPUS is a folder of markdown files, or an archive of one. It is multiplied to --engrams. Each page has five
sections with two sources each. --open is the share of pages with an item: a person's change, a changed source
or a waiting thread, in turn. "After a write" first changes a page and an engram of the domain.
"""

import argparse
import random
import re
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.library import add_domain, instance, timed, variant

MANIFEST = "---\nreflection: on\n---\n\n## Scope\n\n- Docs\n\n## When to Use\n\n- Always\n"
THREAD = (
    "# Threads\n\n## t-{number:08x}\n\n```yaml\nsection: a0000001\nstatus: open\n```\n\n"
    "- 2026-05-03T09:00:00Z, comment by member (person): question: Is this still so?\n"
)
ROUNDS = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--engrams", type=int, default=10_000)
    parser.add_argument("--pages", type=int, default=1_000)
    parser.add_argument("--domains", type=int, default=1)
    parser.add_argument("--open", type=float, default=0.1)
    given = parser.parse_args()
    with instance(given.corpus) as (home, texts):
        build(home, texts, given)
        measure()


def build(home: Path, texts: dict[str, str], given: argparse.Namespace) -> None:
    from crystalline_web.access.actions import accounts
    from crystalline_web.access.caller import Caller
    from crystalline_web.engrams.models import Engram
    from reflection import index

    paths = [path for path in texts if Path(path).name not in ("index.md", "log.md")]
    paragraphs = re.findall(r"\n\n([A-Z][^\n{<]{200,500})\n\n", "".join(texts.values()))
    rng, numbers = random.Random(1), count()
    for place in range(given.domains):
        own = (divmod(next(numbers), len(paths)) for _ in range(given.engrams // given.domains))
        files = [(f"{copy}/{paths[at]}", variant(texts[paths[at]], copy)) for copy, at in own]
        domain, _ = add_domain(home, f"d{place}", [*files, ("MANIFEST.md", MANIFEST)])
        engrams = sorted(Engram.objects.filter(domain=domain.id).values_list("permalink", "checksum"))
        (folder := domain.root / "reflections").mkdir(exist_ok=True)
        for number in range(given.pages // given.domains):
            fault = ("change", "source", "thread")[number % 3] if rng.random() < given.open else ""
            (folder / f"{number}.md").write_text(page(rng, number, paragraphs, engrams, fault))
            if fault == "thread":
                (folder / f"{number}.threads.md").write_text(THREAD.format(number=number))
        index.sync(domain)
    accounts.add_account(Caller.owner(), "chair", role="editor")


def page(
    rng: random.Random,
    number: int,
    paragraphs: list[str],
    engrams: list[Any],
    fault: str,
    foreign: Any = None,
) -> str:
    """`foreign` is the record of a source in another domain, for the last section."""
    from crystalline_web.markup.frontmatter import dump
    from crystalline_web.markup.sections import digest

    body = f"# Page {number}\n\n"
    records: dict[str, Any] = {"_top": {"reflected": digest(body)}}
    for part in range(5):
        key, heading, text = f"a{part:07d}", f"## Part {part}\n", f"\n{rng.choice(paragraphs)}\n\n"
        sources = [{"engram": name, "checksum": checksum} for name, checksum in rng.sample(engrams, 2)]
        sources += [foreign] if foreign and part == 4 else []
        records[key] = {"sources": sources, "reflected": digest(heading + text)}
        if part == 1 and fault == "source":
            sources[0]["checksum"] = digest("as it was")
        body += f"{heading}<!-- r:{key} -->\n{text}" + "A member's addition.\n\n" * (
            part == 1 and fault == "change"
        )
    return f"---\n{dump({'reflection': records})}---\n{body}"


def measure() -> None:
    from django.test import Client

    from crystalline_web.access.caller import Caller, Session
    from crystalline_web.accounts.models import Account
    from crystalline_web.mcp import calls, describing

    def agent() -> Caller:
        return Caller.named("chair", "mcp", Session())

    def reflect(_: object) -> Any:
        return calls.result(agent(), "reflect", domains=["d0"])

    def writes() -> Any:
        for number in range(ROUNDS):
            calls.result(agent(), "write_engram", domain="d0", title=f"Note {next(notes)}", content="Text.")
            calls.result(agent(), "write_reflection", domain="d0", path="new.md", markdown=f"# {number}\n")
            yield number

    def get(url: str) -> None:
        assert client.get(url, HTTP_HOST="localhost").status_code == 200

    notes, client = count(), Client()
    client.force_login(Account.objects.get(username="chair"), "django.contrib.auth.backends.ModelBackend")
    timed("reflect, with the first call", reflect, range(2))
    print("items in the domain:", reflect(0)["kinds"])
    timed("reflect", reflect, range(ROUNDS))
    timed("reflect, after a write", reflect, writes())
    timed("Review of the domain", get, ["/d/d0/reflection/review"] * ROUNDS)
    get("/review")
    timed("Review of all domains", get, ["/review"] * ROUNDS)
    timed("Review of all, after a write", lambda _: get("/review"), writes())
    timed("Review's count in the sidebar", get, ["/review/count"] * ROUNDS)
    timed("a session's instructions", lambda _: describing.instructions(agent()), range(ROUNDS))
    timed("evolve_engrams", lambda _: calls.result(agent(), "evolve_engrams", domains=["d0"]), range(5))


if __name__ == "__main__":
    main()
