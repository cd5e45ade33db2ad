"""Browsing and reading engrams."""

import posixpath
import re
from collections.abc import Callable
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.safestring import SafeString
from django.views.decorators.http import require_safe

from crystalline_web import manifest
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts, Right
from crystalline_web.access.middleware import Request
from crystalline_web.engrams.downloads import file_response
from crystalline_web.engrams.queries import attachments, finding, listing, lookup, reading
from crystalline_web.errors import NotFound
from crystalline_web.fluid import addresses, navigation
from crystalline_web.fluid.editing import number
from crystalline_web.markup import html

_PER_PAGE = 100
_TAGS_SHOWN = 40
_OBSERVATION = re.compile(r"(<li>\s*(?:<p>)?)\[([^\[\]<>]{2,40})\] ")
_IN_THE_HEAD = {"title", "permalink", "tags", "type", "status"}

# What higher apps show beside an engram, given its domain and permalink.
asides: navigation.Place[Callable[[Caller, DomainFacts, str], SafeString | None]] = navigation.Place()


def may_edit(caller: Caller, domain: DomainFacts) -> bool:
    """Whether to offer the editor. The action decides."""
    closed = caller.snapshot.read_only or manifest.load(domain.root).read_only
    return caller.right(domain) >= Right.EDITOR and not closed


def folders_above(path: str) -> list[tuple[str, str]]:
    """Each folder's name and path."""
    names = path.split("/")[:-1]
    return [(name, "/".join(names[: at + 1])) for at, name in enumerate(names)]


def with_categories(rendered: str) -> str:
    return _OBSERVATION.sub(r'\1<span class="badge info">\2</span> ', rendered)


@require_safe
def browse(request: Request, domain: str) -> HttpResponse:
    caller, page = request.caller, number(request.GET.get("page"))
    facts, folder, tag = caller.domain(domain), request.GET.get("folder", ""), request.GET.get("tag", "")
    if tag:
        found = finding.search(caller, domains=[domain], tags=[tag], limit=_PER_PAGE, page=page)
        found["engrams"] = found["hits"]
    else:
        found = listing.browse(caller, domain, folder, limit=_PER_PAGE, page=page)
    counts = found.get("folder_counts", {})
    context = {
        "domain": domain,
        "about": reading.read_manifest(caller, domain),
        "folder": folder,
        "name": posixpath.basename(folder),
        "above": folders_above(folder),
        "tag": tag,
        "found": found,
        "folders": [(posixpath.basename(path), path, counts[path]) for path in found.get("folders", ())],
        "more": page * _PER_PAGE < found["total"],
        "tags": listing.vocabulary(caller, domain)["tags"][:_TAGS_SHOWN],
        "problems": [] if folder or tag else listing.problems(caller, [domain]),
        "unavailable": listing.why_unavailable(caller, domain),
        "may_edit": may_edit(caller, facts),
    }
    return render(request, "engrams/browse.html", context)


@require_safe
def engram(request: Request, domain: str, permalink: str) -> HttpResponse:
    caller = request.caller
    facts = caller.domain(domain)
    try:
        found = reading.read(caller, permalink, domain)
    except NotFound:
        for moved in lookup.resolve(caller, [(facts, permalink)]).values():
            return redirect(addresses.engram(moved.domain.name, moved.permalink))
        raise
    if (found["domain"], found["permalink"]) != (domain, permalink):
        return redirect(addresses.engram(found["domain"], found["permalink"]))
    body = html.render(found["body"], addresses.engram_place(domain, found["path"]))
    context = {
        "domain": domain,
        "engram": found,
        "body": with_categories(body.html),
        "has_title": body.html.startswith("<h1"),
        "outline": [heading for heading in body.headings if heading.level in (2, 3)],
        "above": folders_above(found["path"]),
        "properties": [
            (key, said)
            for key, value in found["frontmatter"].items()
            if key not in _IN_THE_HEAD and (said := _plain(value))
        ],
        "asides": asides.collect(caller, facts, permalink),
        "may_edit": may_edit(caller, facts),
    }
    return render(request, "engrams/engram.html", context)


def _plain(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_plain(held)}" for key, held in value.items())
    return ", ".join(map(_plain, value)) if isinstance(value, list) else str("" if value is None else value)


@require_safe
def file(request: Request, domain: str, path: str) -> HttpResponse:
    """Where an engram's relative links lead: to an attachment, or to another engram by its file."""
    facts = request.caller.domain(domain)
    if "/assets/" in f"/{path}":
        found = attachments.read(request.caller, domain, path[f"/{path}".index("/assets/") :])
        return file_response(found.path, found.data)
    for target in lookup.resolve(request.caller, [(facts, path)]).values():
        return redirect(addresses.engram(target.domain.name, target.permalink))
    raise NotFound(f"there is no engram or attachment at {path!r} in {domain}")
