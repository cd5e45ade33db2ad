"""Who reads this?"""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from crystalline_web.access.middleware import Request
from crystalline_web.access.queries import readers as queries
from crystalline_web.fluid import addresses
from reflection.audience.queries import yeses
from reflection.audience.views.tabs import PAGE_SIZE, frame


@require_safe
def readers(request: Request, domain: str) -> HttpResponse:
    """With `path`, also whom that page's sections reach. With `source`, who is in the way of that domain."""
    caller, source = request.caller, request.GET.get("source", "")
    context = frame(request, domain) | queries.overview(caller, domain)
    context["viewed"] = addresses.in_domain(domain)
    if path := request.GET.get("path"):
        context["page_title"], context["reach"] = yeses.reach(caller, domain, path)
        context |= {"path": path, "page_yeses": yeses.listed(caller, domain, path)}
        context["viewed"] = addresses.page(domain, path)
    if source or context["may_name"]:
        accounts, github = (
            queries.in_the_way(caller, domain, source) if source else queries.readers(caller, domain)
        )
        context |= {
            "page": Paginator(accounts, PAGE_SIZE).get_page(request.GET.get("page")),
            "github": github,
        }
    return render(request, "audience/readers.html", context | {"source": source})
