"""Who reads this?"""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from crystalline_web.access.middleware import Request
from crystalline_web.access.queries import readers as queries
from reflection.audience.views.tabs import frame

PAGE_SIZE = 50


@require_safe
def readers(request: Request, domain: str) -> HttpResponse:
    """With `source`, all who are in the way of that domain in place of all readers."""
    caller, source = request.caller, request.GET.get("source", "")
    context = frame(request, domain) | queries.overview(caller, domain)
    if source or context["may_name"]:
        accounts, github = (
            queries.in_the_way(caller, domain, source) if source else queries.readers(caller, domain)
        )
        context |= {
            "page": Paginator(accounts, PAGE_SIZE).get_page(request.GET.get("page")),
            "github": github,
        }
    return render(request, "audience/readers.html", context | {"source": source})
