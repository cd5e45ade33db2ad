"""Discovery, open to everyone."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import conditional_page, require_safe

from crystalline_web.fluid.addresses import site
from provisioning import bundled, discovery


def _public(response: HttpResponse) -> HttpResponse:
    """Never served stale: after an upgrade, a cached index would carry the wrong digests."""
    response["Cache-Control"] = "public, no-cache"
    response["Access-Control-Allow-Origin"] = "*"
    return response


@require_safe
@conditional_page
def index(_request: HttpRequest) -> HttpResponse:
    return _public(JsonResponse(discovery.index()))


@require_safe
@conditional_page
def skill(_request: HttpRequest, name: str) -> HttpResponse:
    if name not in bundled.PUBLISHED:
        # The client is a program, which the sign-in page would only confuse.
        return HttpResponse("There is no such skill.\n", content_type="text/plain", status=404)
    return _public(HttpResponse(bundled.load(name).data, content_type="text/markdown; charset=utf-8"))


@require_safe
@conditional_page
def catalog(request: HttpRequest) -> HttpResponse:
    return _public(JsonResponse(discovery.catalog(site(request)), content_type=discovery.CATALOG_TYPE))


@require_safe
def robots(request: HttpRequest) -> HttpResponse:
    return _public(HttpResponse(discovery.robots(site(request)), content_type="text/plain; charset=utf-8"))
