"""Recording what a run read and wrote, each piece with what decides who may read it later."""

import json
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from crystalline_web import files
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import sql
from crystalline_web.mcp import registry
from crystalline_web.mcp.calls import Answer
from reflection.format import paths
from reflection.format.content import Section, Trace
from reflection.judge import Judge
from reflection.models import FileLink, Page
from reflection.projection import Seen
from reflection.queries.pages import seen_pages
from reflection.runs import redaction
from reflection.runs.models import Outcome, Run, Step
from reflection.store import Stored

KEPT_CHARACTERS = 20_000

# Without a domain to keep to, these still name the domain of all that they answer. Any other tool is then
# taken to have drawn on every domain that the run reads.
_NAMING = frozenset(
    [
        "search_engrams",
        "recent_activity",
        "list_domains",
        "read_engram",
        "build_context",
        "reflect",
        "evolve_engrams",
        "skills",
    ]
)
_ON_PAGES = frozenset(["reflect", "read_reflection", "write_reflection", "discuss"])


class Origin(NamedTuple):
    """Where the text of a step may come from. Domains go by id, since a name can be given again."""

    # Those whose engrams it may hold, and those whose pages.
    engrams: list[int] = []
    pages: list[int] = []
    # The domain, page and trace of each text on those pages that draws on another domain.
    traces: list[tuple[int, int, Trace]] = []


def live_runs(caller: Caller) -> QuerySet[Run]:
    """The run whose credential the caller signed in with, if any."""
    credential = caller.session.credential if caller.session else ""
    return Run.objects.filter(credential=credential, outcome=Outcome.RUNNING)


def record_call(caller: Caller, tool: str, arguments: Mapping[str, Any], answer: Answer) -> None:
    if not (run := live_runs(caller).only("readable").first()):
        return
    asked, answered = _spelled(dict(arguments)), _spelled(answer.data)
    known = registry.tools().get(tool)
    listing = tool == "discuss" and "threads" in answer.data
    writes = bool(known and known.effect != "reads" and not answer.refusal and not listing)
    changes_engrams = writes and tool not in _ON_PAGES
    content = {"arguments": _kept(asked), "answer": _kept(answered)}
    readable = {*run.readable, *(domain.id for domain in caller.engram_domains)}
    origin = _origin(caller, tool, arguments, answer, f"{asked}\n{answered}")
    with transaction.atomic():
        Run.objects.filter(pk=run.pk).update(readable=sorted(readable))
        Step.objects.create(
            run=run,
            at=time.time(),
            tool=redaction.text(tool)[:64] or "?",
            outcome=answer.refusal.code if answer.refusal else "ok",
            wrote=answer.data.get("path", "") if changes_engrams and isinstance(answer.data, dict) else "",
            origin=origin._asdict(),
            digest=_digest(tool, asked, answered),
            content=content | {"about": _about(arguments), "writes": writes},
        )


def _spelled(data: Any) -> str:
    clean = redaction.value(data)
    return clean if isinstance(clean, str) else json.dumps(clean, ensure_ascii=False, indent=2, default=str)


def _kept(text: str) -> str:
    rest = len(text) - KEPT_CHARACTERS
    return text if rest <= 0 else f"{text[:KEPT_CHARACTERS]}\n… and {rest:,} more characters"


def _about(arguments: Mapping[str, Any]) -> str:
    keys = ("action", "path", "identifier", "title", "anchor", "query", "thread", "uri")
    return redaction.text(" ".join(str(arguments[key]) for key in keys if arguments.get(key)))[:120]


def _digest(*parts: str) -> str:
    return files.sha256("\n".join(parts).encode(errors="replace"))


def _origin(caller: Caller, tool: str, arguments: Mapping[str, Any], answer: Answer, said: str) -> Origin:
    confined = answer.refusal or tool in _NAMING or arguments.get("domain")
    names = {word.rstrip(".") for word in re.findall(r"[\w.-]+", said.replace("\\n", " ").casefold())}

    def among(domains: Iterable[DomainFacts]) -> list[int]:
        return [one.id for one in domains if not confined or one.name.casefold().rstrip(".") in names]

    if tool not in _ON_PAGES:
        return Origin(among(caller.engram_domains))
    pages = among(caller.page_domains)
    touched = {sql.storable(path) for path in _paths([dict(arguments), answer.data])}
    return Origin(among(caller.engram_domains), pages, list(_traces(caller, pages, touched)))


def _paths(data: Any) -> Iterator[str]:
    if isinstance(data, dict):
        for key, held in data.items():
            if key in ("path", "to", "asset") and isinstance(held, str):
                yield held
            yield from _paths(held)
    elif isinstance(data, list):
        for held in data:
            yield from _paths(held)


def _traces(caller: Caller, domains: list[int], touched: set[str]) -> Iterator[tuple[int, int, Trace]]:
    """All that the run sees of the pages that the call names, and the texts that link the files it names."""
    rows = Page.objects.filter(domain__in=domains, gone=False).values_list("id", "path")
    for seen in seen_pages(caller, {pk for pk, path in rows if path in touched}):
        yield from ((seen.domain.id, seen.page.id, one) for one in seen.content.traces if seen.shows(one))
    named = {spelling.lower() for path in touched for spelling in (path, paths.ASSETS + path)}
    links = FileLink.objects.filter(domain__in=domains).values_list("domain", "page", "file", "trace")
    for domain, page, file, stored in links:
        if file in named and (trace := Trace.load(stored)).draws_on:
            judge = Judge(caller.snapshot, caller.snapshot.domains_by_id[domain], page, [trace.key])
            yield from [(domain, page, trace)] * judge.shows(caller, page, trace)


def record_change(caller: Caller, domain: DomainFacts, before: Stored | None, after: Stored | None) -> None:
    """Under the write lock. Each text keeps its trace, and is withheld later as it would be on the page."""
    if not (page := after or before) or not (run := live_runs(caller).only("id").first()):
        return
    old, new = (Seen(caller, domain, one).sections if one else {} for one in (before, after))
    pairs = ((old.get(key), new.get(key)) for key in new | old)
    sections = [[_side(was), _side(now)] for was, now in pairs if _text(was) != _text(now)]
    moved_from = before.path if before and after and before.path != after.path else ""
    if sections or moved_from:
        what = "moved" if moved_from else "changed" if before and after else "created" if after else "deleted"
        content = {"page": page.id, "path": page.path, "from": moved_from, "what": what, "sections": sections}
        Step.objects.create(run=run, at=time.time(), digest=_digest(json.dumps(content)), content=content)


def _text(section: Section | None) -> str:
    return section.text.strip() if section else ""


def _side(section: Section | None) -> dict[str, Any]:
    section = section or Section("")
    return {"heading": redaction.text(section.heading), "text": redaction.text(_text(section))} | {
        "trace": section.trace
    }


def seal(run: Run) -> str:
    return _digest(*Step.objects.filter(run=run).order_by("id").values_list("digest", flat=True), run.log)
