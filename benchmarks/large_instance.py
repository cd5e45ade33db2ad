"""Building the large instance that `benchmarks.large` times.

Every fifth domain is private, with the chair as its owner and 25 members. A page has five sections with two
sources each, and one page in ten has an open item. Three pages in ten also cite another shared domain, and
one in fifty a private one: half of those get the chair's yes, and the rest stay too wide.
"""

import random
import re
import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks import library, pages, queue

ENGRAMS, PAGES, DOMAINS, ACCOUNTS, THREADS = 100_000, 10_000, 200, 5_000, 500
CAST = {"admin": "admin", "chair": "editor", "member": "viewer"}
# The pages with known content are in the first, and the second is private.
SHARED, PRIVATE = "d0", "d4"


def open_or_build(home: Path, corpus: Path, scale: float) -> None:
    """Starts Django on the instance in `home`."""
    built, begun = home / "built", home / "scale"
    home.mkdir(parents=True, exist_ok=True)
    if not begun.exists():
        if any(home.iterdir()):
            raise SystemExit(f"{home} holds something else; name an empty folder")
        begun.write_text(str(scale))
    if float(begun.read_text()) != scale:
        raise SystemExit(f"the instance in {home} has --scale {begun.read_text()}")
    library.start(home)
    if not built.exists():
        build(home, library.read_corpus(corpus), scale)
        built.touch()


def build(home: Path, texts: dict[str, str], scale: float) -> None:
    from crystalline_web.jobs.actions import run_due

    rng, began = random.Random(1), time.perf_counter()

    def done(what: str) -> None:
        print(
            f"{what}: {time.perf_counter() - began:.0f} s, cpu {time.process_time():.0f} s", file=sys.stderr
        )

    names = [f"d{number}" for number in range(max(5, round(DOMAINS * scale)))]
    _add_engrams(home, texts, names, round(ENGRAMS * scale / len(names)))
    done("engrams indexed")
    _add_people(random.Random(1), names[4::5], max(25, round(ACCOUNTS * scale)))
    to_share = _add_pages(rng, texts, names, max(2, round(PAGES * scale / len(names))))
    _add_known_pages(texts)
    done("pages indexed")
    for name, path in to_share:
        _say_yes(name, path)
    run_due(strict=True)
    done("built")


def _add_engrams(home: Path, texts: dict[str, str], names: list[str], each: int) -> None:
    from crystalline_web.access.caller import Caller
    from crystalline_web.engrams import index

    paths = [path for path in texts if Path(path).name not in ("index.md", "log.md")]
    index.sync()
    there = len(Caller.owner().snapshot.domains)
    for place, name in list(enumerate(names))[there:]:
        own = (divmod(number, len(paths)) for number in range(place * each, (place + 1) * each))
        files = [(f"{copy}/{paths[at]}", library.variant(texts[paths[at]], copy)) for copy, at in own]
        library.add_domain(home, name, [*files, ("MANIFEST.md", queue.MANIFEST)])


def _add_people(rng: random.Random, private: list[str], accounts: int) -> None:
    """In one change of access: thousands of them, one by one, would take longer than all the rest."""
    from crystalline_web.access.actions.change import changing
    from crystalline_web.access.caller import Caller
    from crystalline_web.access.models import Grant
    from crystalline_web.accounts.models import Account
    from crystalline_web.domains.models import Domain

    roles = rng.choices(["viewer", "editor", "none"], [80, 18, 2], k=accounts)
    if Account.objects.exists():
        return
    with changing(Caller.owner()):
        cast = {name: Account.objects.create(username=name, role=role) for name, role in CAST.items()}
        crowd = Account.objects.bulk_create(
            Account(username=f"member{number}", role=role) for number, role in enumerate(roles)
        )
        Domain.objects.filter(name__in=private).update(private=True, owner=cast["chair"])
        Grant.objects.bulk_create(
            Grant(domain=domain, account=account, level=rng.choice(["viewer", "editor"]))
            for domain in Domain.objects.filter(name__in=private)
            for account in rng.sample(crowd, 25)
        )


def _add_pages(
    rng: random.Random, texts: dict[str, str], names: list[str], each: int
) -> list[tuple[str, str]]:
    """Gives the pages that are to get a yes."""
    from crystalline_web.access.caller import Caller
    from crystalline_web.engrams.models import Engram
    from reflection import index

    paragraphs = re.findall(r"\n\n([A-Z][^\n{<]{200,500})\n\n", "".join(texts.values()))
    domains = Caller.owner().snapshot.domains
    rows = Engram.objects.order_by("id").values_list("permalink", "checksum")
    engrams = {name: list(rows.filter(domain=domains[name].id)) for name in names}
    numbers, to_share = count(), []

    def source(name: str, *, private: bool) -> dict[str, Any] | None:
        if not (others := [one for one in names if one != name and domains[one].private == private]):
            return None
        permalink, checksum = rng.choice(engrams[other := rng.choice(others)])
        return {"domain": other, "engram": permalink, "checksum": checksum}

    for name in names:
        (folder := domains[name].root / "reflections").mkdir(exist_ok=True)
        for place, number in zip(range(each), numbers, strict=False):
            fault = ("change", "source", "thread")[number % 3] if number % 10 == 5 else ""
            narrow = number % 50 == 1
            foreign = source(name, private=narrow) if narrow or number % 10 > 6 else None
            (folder / f"{place}.md").write_text(
                queue.page(rng, place, paragraphs, engrams[name], fault, foreign)
            )
            if fault == "thread":
                (folder / f"{place}.threads.md").write_text(queue.THREAD.format(number=number))
            if foreign and number % 100 == 51:
                to_share.append((name, f"{place}.md"))
        index.sync(domains[name])
    return to_share


def _add_known_pages(texts: dict[str, str]) -> None:
    from crystalline_web.access.caller import Caller
    from reflection import index
    from reflection.actions.pages import create_pact
    from reflection.actions.write import Edit, write_page

    domain = Caller.owner().snapshot.domains[SHARED]
    create_pact(Caller.owner(), domain)
    markdown, _ = pages.ten_kilobytes(texts)
    for path in ("page.md", "busy.md"):
        write_page(Caller.owner(), SHARED, path, Edit(markdown))
    threads = "# Threads\n" + "".join(map(pages.thread, range(THREADS)))
    (domain.root / "reflections/busy.threads.md").write_text(threads)
    index.sync(domain)


def _say_yes(name: str, path: str) -> None:
    from crystalline_web.access.caller import Caller
    from crystalline_web.errors import Conflict
    from reflection.actions import sharing

    chair = Caller.named("chair", "browser")
    # An interrupted build may have given it already.
    with suppress(Conflict):
        sharing.disclose(
            chair, name, path, "Part 4", sharing.share_question(chair, name, path, "Part 4").basis
        )
