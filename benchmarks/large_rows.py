"""What `benchmarks.large` times. Views and API reads come from the URL table, so a new one is not missed."""

import json
import random
import re
import secrets
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import library
from benchmarks.large_instance import PRIVATE, SHARED

READ, SCAN = 50, 1000
# These need GitHub, a mailed link, a run, or a kind of item that the instance does not have.
# `benchmarks.everything` times them.
_UNTIMED = re.compile(
    r"^\^|^admin/|^bundles|github|/origin|/changes|/backup|^setup|auth/setup|^password/|<int:|/files/"
    r"|assets/|-file/|-mend/|suggestions/<|^api/v1/$|^export\.zip|v1/resource|v1/connection"
)
_QUERIES = {
    "search": "?q=template",
    "reflection-sources": "?q=template",
    "reflection-share": "?section=a0000004",
    "reflection-remove-source": "?section=a0000004",
    "reflection-comment": "?section=a0000004",
    "suggest": "?section=a0000004",
    "history": "?path=1.md",
    "reflection-restore": "?version=1",
    "go": "?to=Page",
    "graph": f"?anchor=crystalline://{SHARED}/manifest",
}


class Row(NamedTuple):
    label: str
    work: Callable[[int], object]
    # Milliseconds at the 95th percentile.
    target: int = 0
    # Not timed.
    before: Callable[[int], object] = bool
    around: Callable[[], AbstractContextManager[object]] = nullcontext
    once: bool = False


def rows(texts: dict[str, str]) -> Iterator[Row]:
    from crystalline_web.engrams.models import Engram

    used = Counter(word for text in texts.values() for word in set(re.findall(r"\b[a-z]{5,}\b", text)))
    rng = random.Random(1)
    words = rng.choices(list(used), list(used.values()), k=100)
    shared = (
        Engram.objects.filter(domain__private=False).order_by("id").values_list("domain__name", "permalink")
    )
    engrams = [shared[place] for place in rng.sample(range(min(shared.count(), 5000)), 100)]
    yield from _main(words, engrams)
    yield from _views(Engram.objects.filter(domain__name=SHARED).earliest("id").permalink)
    yield from _tools(words, engrams)
    yield from _writes(words)
    yield from _access()
    yield from _jobs()
    yield from _commands()


@cache
def _browser(who: str) -> Any:
    from django.test import Client

    headers = {"host": "127.0.0.1", "cookie": library.session_cookie(who)}
    return Client(headers=headers)


def _status(who: str, method: str, url: str, data: object = None) -> int:
    response = _browser(who).generic(method, url, json.dumps(data) if data else "", "application/json")
    response.getvalue()
    return int(response.status_code)


def send(who: str, method: str, url: str, data: object = None) -> None:
    assert (status := _status(who, method, url, data)) < 400, (who, method, url, status)


def call(who: str, tool: str, /, **arguments: Any) -> Any:
    from crystalline_web.access.caller import Caller, Session
    from crystalline_web.mcp import calls

    return calls.result(Caller.named(who, "mcp", Session()), tool, **arguments)


def _main(words: list[str], engrams: list[tuple[str, str]]) -> Iterator[Row]:
    """Those with a target. Each call asks for another page, engram or word, the common words most often."""
    from django.db.models import Count

    from crystalline_web.access.actions import leases
    from crystalline_web.access.caller import Caller
    from reflection.models import Citation

    def get(label: str, who: str, url: Callable[[int], str], before: Callable[[int], object] = bool) -> Row:
        return Row(label, lambda n: send(who, "GET", url(n)), READ, before)

    def write(number: int) -> None:
        call("chair", "write_reflection", domain=SHARED, path="scratch.md", markdown=f"# {number}\n")

    def engram(number: int) -> None:
        call("chair", "write_engram", domain=SHARED, title="Scratch", content=str(number), overwrite=True)

    cited = Citation.objects.filter(source=SHARED).values("engram").annotate(times=Count("id"))
    named = {"domain": SHARED, "identifier": cited.latest("times", "engram")["engram"]}

    def source(number: int) -> None:
        call("chair", "edit_engram", **named, operation="append", content=str(number))

    def lease(_: int) -> None:
        taken = leases.take_lease(Caller.owner(), SHARED, "evolve")
        leases.release_lease(Caller.owner(), SHARED, "evolve", taken.token)

    yield get("read: a page", "member", lambda n: f"/d/{engrams[n][0]}/reflection/{n % 10}.md")
    yield get("read: the 10 KB page", "member", lambda _: f"/d/{SHARED}/reflection/page.md")
    yield get("read: the page with 500 threads", "member", lambda _: f"/d/{SHARED}/reflection/busy.md")
    yield get("read: an engram", "member", lambda n: "/d/{}/e/{}".format(*engrams[n]))
    yield Row(
        "read: read_engram",
        lambda n: call("member", "read_engram", domain=engrams[n][0], identifier=engrams[n][1]),
        READ,
    )
    yield Row(
        "read: read_reflection",
        lambda n: call("member", "read_reflection", domain=engrams[n][0], path=f"{n % 10}.md"),
        READ,
    )
    yield get("search: Fluid", "member", lambda n: f"/search?q={words[n]}")
    yield get("search: Fluid, half a word", "member", lambda n: f"/search?q={words[n][: 2 + n % 4]}")
    yield get("search: Fluid, a misspelling", "member", lambda n: f"/search?q=zq{words[n]}")
    yield Row("search: search_engrams", lambda n: call("member", "search_engrams", query=words[n]), READ)
    yield Row(
        "search: search_engrams, two words",
        lambda n: call("member", "search_engrams", query=f"{words[n]} {words[-n]}"),
        READ,
    )
    yield Row(
        "search: read_reflection",
        lambda n: call("member", "read_reflection", domain=SHARED, query=words[n]),
        READ,
    )
    yield get("Review: one domain", "chair", lambda _: "/d/d1/reflection/review")
    yield get("Review: all domains", "chair", lambda _: "/review")
    yield get("Review: all domains, after a write", "chair", lambda _: "/review", write)
    yield get("Review: all domains, after an engram", "chair", lambda _: "/review", engram)
    yield get("Review: all domains, after the most cited engram", "chair", lambda _: "/review", source)
    yield get("Review: all domains, after a lease", "chair", lambda _: "/review", lease)
    yield get("search: Fluid, after a lease", "member", lambda n: f"/search?q={words[n]}", lease)
    yield get("Review: the count in the sidebar", "chair", lambda _: "/review/count")
    yield Row("home, for a member", lambda _: send("member", "GET", "/"))


def _routes(resolver: Any, prefix: str = "") -> Iterator[str]:
    for pattern in resolver.url_patterns:
        route = prefix + str(pattern.pattern)
        yield from _routes(pattern, route) if hasattr(pattern, "url_patterns") else [route]


def _views(permalink: str) -> Iterator[Row]:
    """As the admin, who is shown the most."""
    from django.urls import get_resolver

    values = {"domain": SHARED, "permalink": permalink, "page": "1.md", "path": "1.md", "loop": "reflect"}
    values |= {"name": "member", "thread": "t-00000005", "thread_id": "t-00000005", "action": "answer"}
    for route in dict.fromkeys(_routes(get_resolver())):
        if _UNTIMED.search(route):
            continue
        own = values | {"name": "crystalline"} if "SKILL" in route else values
        url = "/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route).format_map(own)
        url += next((_QUERIES[part] for part in route.split("/") if part in _QUERIES), "")
        label = "GET /" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route)
        if _takes_get(url):
            yield Row(label, partial(_get, url))
    for model in ("accounts/account", "domains/domain", "access/auditentry"):
        yield Row(f"GET /admin/{model}/", partial(_get, f"/admin/{model}/"))


def _get(url: str, _number: int) -> None:
    send("admin", "GET", url)


def _takes_get(url: str) -> bool:
    """A method that no view takes is answered with the list of those that it does, and costs nothing."""
    allowed = _browser("admin").options(url).get("Allow")
    return allowed is None or "GET" in allowed


def _tools(words: list[str], engrams: list[tuple[str, str]]) -> Iterator[Row]:
    here = {"domain": SHARED}
    reads: list[tuple[str, dict[str, Any]]] = [
        ("list_domains", {"include_routing": True}),
        ("search_engrams", {"query": words[0], "domains": [SHARED]}),
        ("build_context", {"anchor": "crystalline://{}/{}".format(*engrams[0]), "depth": 2}),
        ("infer_schema", here | {"type": "engram"}),
        ("read_reflection", here | {"path": "busy.md"}),
        *((name, {}) for name in ("recent_activity", "vocabulary", "skills", "origin_status", "configure")),
        *((name, here) for name in ("browse_domain", "validate_engrams", "read_reflection", "discuss")),
        *((name, {"domains": [SHARED]}) for name in ("reflect", "evolve_engrams")),
        ("reflect", {}),
        ("provision", {"action": "status"}),
    ]
    for name, arguments in reads:
        label = f"tool {name}({', '.join(arguments)})"
        yield Row(
            label, partial(lambda name, arguments, _: call("admin", name, **arguments), name, arguments)
        )


def _writes(words: list[str]) -> Iterator[Row]:
    """Each works on a file of its own, so the instance stays the size it was."""
    text, tool = " ".join(words), partial(call, "chair", domain=SHARED)
    api = f"/api/v1/domains/{SHARED}"

    def engram(_: int = 0) -> None:
        tool("write_engram", title="Scratch", content=f"{text} {secrets.token_hex()}", overwrite=True)

    def page(_: int = 0) -> None:
        markdown = f"# Scratch\n\n## Part\n\n{text} {secrets.token_hex()}\n"
        tool("write_reflection", path="scratch.md", markdown=markdown, sources={"Part": ["manifest"]})

    def move_engram(_: int) -> None:
        tool("move_engram", identifier="Scratch", destination="moved/scratch.md")
        tool("move_engram", identifier="Scratch", destination="scratch.md")

    def move_page(_: int) -> None:
        tool("write_reflection", action="move", path="scratch.md", to="moved.md")
        tool("write_reflection", action="move", path="moved.md", to="scratch.md")

    def attach(_: int) -> None:
        tool("write_attachment", path="assets/scratch.txt", base64="aGk=", overwrite=True)

    append = {"identifier": "Scratch", "operation": "append", "content": "One more line."}
    comment = {"path": "scratch.md", "text": "question: Is this still so?"}
    yield Row("tool write_engram", engram)
    yield Row("tool edit_engram", lambda _: tool("edit_engram", **append), before=engram)
    yield Row("tool move_engram, there and back", move_engram, before=engram)
    yield Row("tool delete_engram", lambda _: tool("delete_engram", identifier="Scratch"), before=engram)
    yield Row("tool write_attachment", attach)
    yield Row(
        "tool read_attachment", lambda _: tool("read_attachment", path="assets/scratch.txt"), before=attach
    )
    yield Row("tool write_reflection", page)
    yield Row("tool write_reflection: move, there and back", move_page, before=page)
    yield Row("tool discuss: open", lambda _: tool("discuss", **comment), before=page)
    yield Row("tool discuss: one of 500 threads", lambda _: tool("discuss", thread="t-00000001", text="Yes."))
    yield Row(
        "POST a thread", lambda _: send("member", "POST", f"{api}/reflection/threads", comment), before=page
    )
    yield Row(
        "tool write_reflection: delete",
        lambda _: tool("write_reflection", action="delete", path="scratch.md"),
        before=page,
    )


def _newcomer(_: int) -> None:
    """The widest change: every text of a shared domain gets a new reader."""
    from crystalline_web.access.actions import accounts
    from crystalline_web.access.caller import Caller

    accounts.add_account(Caller.owner(), f"new-{secrets.token_hex(4)}")


def _access() -> Iterator[Row]:
    from crystalline_web.access import impact
    from crystalline_web.access.actions import grants
    from crystalline_web.access.caller import Caller
    from reflection.tasks import scan

    def member(_: int) -> None:
        grants.set_member(Caller.owner(), PRIVATE, "member0", "viewer")

    def rehearse(_: int) -> None:
        impact.rehearse(
            Caller.owner(), lambda caller: grants.set_reflection_grant(caller, SHARED, "member0", "reader")
        )

    def get(who: str, url: str, _: int) -> None:
        send(who, "GET", url)

    def amid(who: str, url: str, number: int) -> None:
        get(who, url, number)
        member(number)

    page = f"/d/{SHARED}/reflection/page.md"
    yield Row("access: the scan after a new account", lambda _: scan(""), SCAN, _newcomer)
    yield Row("access: the scan after a change of members", lambda _: scan(""), SCAN, member)
    yield Row("access: change a member", member, before=lambda _: scan(""))
    for what, who, url in (
        ("read", "member", page),
        ("search", "member", "/search?q=template"),
        ("Review", "chair", "/review"),
    ):
        yield Row(
            f"access: the first {what} after a change", partial(get, who, url), before=partial(amid, who, url)
        )
    yield Row("access: what a grant would change", rehearse)


def _jobs() -> Iterator[Row]:
    from crystalline_web.engrams import index
    from crystalline_web.jobs.actions import declared, run_due
    from reflection.inbox import review

    yield Row("jobs: all that the rows above left", lambda _: run_due(strict=True))
    for name, job in declared().items():
        if job.every:
            yield Row(f"job {name}", partial(lambda work, _: work(""), job.work))
    yield Row("job inbox.sweep, nothing changed", lambda _: review.sweep())
    yield Row("job inbox.sweep, after a new account", lambda _: review.sweep(), before=_newcomer)
    yield Row("sync, nothing changed", lambda _: index.sync())


def command(words: list[str], _number: int) -> None:
    """A whole process, whose time is not in the CPU column."""
    line = [sys.executable, "-m", "crystalline_web", *words]
    typed = "a password for those that ask"
    done = subprocess.run(line, input=typed, capture_output=True, text=True, cwd=Path.home())
    assert done.returncode == 0, done


def _commands() -> Iterator[Row]:
    for words in (
        "status",
        "domain list",
        "users list",
        "search template",
        f"read {SHARED}:manifest",
        "prompt system",
    ):
        yield Row(f"crystalline {words}", partial(command, words.split()))
