"""A domain's yeses."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from crystalline_web.access.middleware import Request
from crystalline_web.errors import NotFound
from crystalline_web.fluid.editing import form_view
from reflection.actions import sharing
from reflection.audience.queries import yeses as queries
from reflection.audience.views.tabs import PAGE_SIZE, frame


@require_safe
def yeses(request: Request, domain: str) -> HttpResponse:
    page = Paginator(queries.listed(request.caller, domain), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "audience/yeses.html", frame(request, domain) | {"page": page})


@form_view
def take_back(request: Request, domain: str, yes: int) -> HttpResponse:
    if request.method == "POST":
        sharing.take_back(request.caller, domain, yes)
        messages.success(request, "The yes is taken back. What only it released is in the Review now.")
        return redirect("domain-yeses", domain)
    if (
        found := next((one for one in queries.listed(request.caller, domain) if one.id == yes), None)
    ) is None:
        raise NotFound(f"there is no yes {yes} in {domain}")
    return render(request, "audience/take_back.html", frame(request, domain) | {"yes": found})
