"""The screens that span domains: home and search."""

from html import escape
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.safestring import SafeString
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

from crystalline_web.access.caller import Caller
from crystalline_web.access.middleware import Request
from crystalline_web.engrams import fulltext
from crystalline_web.engrams.queries import listing, reading
from crystalline_web.fluid import addresses
from crystalline_web.fluid.editing import number
from crystalline_web.fluid.errors import admitted
from crystalline_web.markup.sections import TOP
from reflection.format import paths, threadfile
from reflection.queries import around, pages, typing_ahead, waiting

_HITS = 8
# The sidebar has them all.
_DOMAINS = 24


@require_safe
def home(request: Request) -> HttpResponse:
    caller = admitted(request)
    answered = [
        (
            title,
            placed,
            caller.snapshot.display_name(last.author),
            threadfile.label_of(last.text).subject,
            last.at,
        )
        for title, placed in around.answered(caller)[:8]
        if (last := placed.thread.entries[-1])
    ]
    domains = [
        one
        if one["right"] == "pages"
        else one | {"scope": reading.read_manifest(caller, one["name"])["scope"]}
        for one in listing.list_domains(caller, include_routing=True, limit=_DOMAINS)["domains"]
    ]
    context = {
        "domains": domains,
        "pages": [one for one in pages.recent(caller, 30) if not paths.is_pact(one.path)][:8],
        "engrams": listing.recent(caller, timeframe="30d", limit=5, counted=False)["engrams"],
        "answered": answered,
        "to_review": waiting.count(caller) if caller.curates_any else 0,
    }
    return render(request, "reflection/home.html", context)


@require_safe
@vary_on_headers("HX-Request")
def search(request: Request) -> HttpResponse:
    caller, text, page = (
        admitted(request),
        request.GET.get("q", "").strip(),
        max(number(request.GET.get("page")), 1),
    )
    context: dict[str, Any] = {"q": text, "page": page}
    if text:
        context |= _hits(caller, text, page)
    else:
        context["recent"] = [one for one in pages.recent(caller, 20) if not paths.is_pact(one.path)][:6]
    return render(request, "reflection/search.html" + "#results" * bool(request.htmx), context)


def _total(total: int) -> str:
    return f"{min(total, typing_ahead.COUNTED):,}" + "+" * (total > typing_ahead.COUNTED)


def _hits(caller: Caller, text: str, page: int) -> dict[str, Any]:
    query, sections, engrams = typing_ahead.everywhere(caller, text, page, _HITS)

    def marked(shown: str) -> SafeString:
        pieces = fulltext.marked(shown, query)
        return SafeString(
            "".join([f"<mark>{escape(one)}</mark>" if hit else escape(one) for one, hit in pieces])
        )

    in_pages = [
        {
            "url": addresses.page(hit.domain, hit.path) + f"#s-{hit.section}" * (hit.section != TOP),
            "title": marked(" › ".join(filter(None, [hit.title, hit.heading]))),
            "snippet": marked(hit.snippet),
            "domain": hit.domain,
        }
        for hit in sections.hits
    ]
    in_engrams = [
        hit
        | {"url": addresses.engram(hit["domain"], hit["permalink"])}
        | {"title": marked(hit["title"]), "snippet": marked(hit["snippet"])}
        for hit in engrams["hits"]
    ]
    groups = [
        ("Pages", "document-text", _total(sections.total), in_pages),
        ("Engrams", "square-3-stack-3d", _total(engrams["total"]), in_engrams),
    ]
    return {
        "groups": [group for group in groups if group[3]],
        "more": page * _HITS < max(sections.total, engrams["total"]),
    }
