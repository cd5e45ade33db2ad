"""Reading: a domain's pages, one page, its files, and where its links lead."""

from collections import Counter

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

from crystalline_web import files as hashes
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts, PageRight
from crystalline_web.access.middleware import Request
from crystalline_web.engrams.downloads import file_response
from crystalline_web.engrams.queries import lookup
from crystalline_web.engrams.queries.reading import read_manifest
from crystalline_web.engrams.views.reading import folders_above
from crystalline_web.errors import NotFound
from crystalline_web.fluid import addresses
from crystalline_web.fluid.editing import number
from crystalline_web.markup import links
from crystalline_web.markup.html.addresses import heading_id
from reflection import folder
from reflection.format import paths
from reflection.queries import around, files, pages
from reflection.views import article, threads

_PER_PAGE = 100


@require_safe
def domain_home(request: Request, domain: str) -> HttpResponse:
    facts = request.caller.page_domain(domain)
    engrams_only = request.caller.right(facts) and not folder.is_served(facts)
    return redirect(addresses.in_domain(domain, "engrams" if engrams_only else "reflection"))


@require_safe
def overview(request: Request, domain: str) -> HttpResponse:
    caller, inside, page = (
        request.caller,
        request.GET.get("folder", "").strip("/"),
        number(request.GET.get("page")),
    )
    prefix = inside and f"{inside}/"
    below = [
        (one.path.removeprefix(prefix), one)
        for one in pages.tree(caller, domain)
        if one.path.startswith(prefix)
    ]
    own = [one for rest, one in below if "/" not in rest and not paths.is_pact(one.path)]
    counts = Counter(rest.partition("/")[0] for rest, _ in below if "/" in rest)
    facts = caller.page_domain(domain)
    deeper = [one for rest, one in below if "/" in rest]
    context = {
        "domain": domain,
        "private": facts.private,
        "scope": read_manifest(caller, domain)["scope"] if caller.right(facts) else [],
        "folder": inside,
        "name": inside.rpartition("/")[2],
        "above": folders_above(inside),
        "folders": [(name, prefix + name, count) for name, count in sorted(counts.items())],
        "pages": sorted(own, key=lambda one: one.title.casefold())[(page - 1) * _PER_PAGE :][:_PER_PAGE],
        "page": page,
        "more": page * _PER_PAGE < len(own),
        "deeper": sorted(deeper, key=lambda one: -one.changed_at)[:8],
        "pact": next((one for _, one in below if paths.is_pact(one.path)), None),
        "may_edit": caller.page_right(facts) >= PageRight.EDIT and not caller.snapshot.read_only,
        "curates": caller.page_right(facts) == PageRight.CURATE,
    }
    return render(request, "reflection/overview.html", context)


@require_safe
def reader(request: Request, domain: str, page: str) -> HttpResponse:
    """With `since`, it answers 204 for as long as the caller would see the same."""
    caller = request.caller
    if not paths.is_page(page):
        return _not_a_page(caller, domain, page)
    try:
        view = pages.read_page(caller, domain, page)
    except NotFound:
        if moved := pages.moved_to(caller, domain, page):
            return redirect(addresses.page(domain, moved))
        raise
    frame = article.Frame.of(caller, view)
    html, outline = article.article(caller, view, frame)
    version = hashes.sha256(html.encode())[:16]
    if request.GET.get("since") == version:
        return HttpResponse(status=204)
    context = {"page": view, "frame": frame, "article": html, "version": version}
    context["bar"] = article.bar(frame, outline)
    context["composers"] = threads.composers() if frame.may_comment else ""
    return render(request, "reflection/page.html", context)


def _not_a_page(caller: Caller, domain: str, path: str) -> HttpResponse:
    if path.lower().startswith(paths.ASSETS):
        return file_response(path, files.read_file(caller, domain, path))
    if found := around.page_named(caller, domain, path):
        return redirect(addresses.page(domain, found.path))
    raise NotFound(f"there is no page {path!r} in {domain}")


@require_safe
@vary_on_headers("HX-Request")
def backlinks(request: Request, domain: str, page: str) -> HttpResponse:
    context = {"linking": around.backlinks(request.caller, domain, page), "domain": domain, "path": page}
    fragment = "#links" if request.htmx else ""
    return render(request, f"reflection/backlinks.html{fragment}", context)


@require_safe
def follow(request: Request, domain: str) -> HttpResponse:
    """A wikilink is resolved here, for whoever follows it, so that a page's HTML is the same for all."""
    caller, written = request.caller, request.GET.get("to", "")
    facts, (name, target) = caller.page_domain(domain), links.split_domain(written)
    heading = written.partition("#")[2]
    fragment = heading and f"#{heading_id(heading)}"
    if name and target.lower().startswith(paths.ASSETS):
        return redirect(addresses.in_domain(name, "files", target))
    for engram in lookup.resolve(caller, [(facts, written)]).values():
        return redirect(addresses.engram(engram.domain.name, engram.permalink) + fragment)
    reflecting = {one.name for one in pages.reflecting(caller)}
    for home, wanted in ((name, target), (domain, written)):
        if home in reflecting and (page := around.page_named(caller, home, wanted.partition("#")[0])):
            return redirect(addresses.page(home, page.path) + fragment)
    raise NotFound(f"the link {written!r} leads to nothing that you can open")


def citing_pages(caller: Caller, domain: DomainFacts, permalink: str) -> SafeString | None:
    citing = pages.citing(caller, domain.name, permalink)
    return (
        render_to_string("reflection/citing.html", {"citing": citing, "domain": domain.name})
        if citing
        else None
    )
