"""Error pages. A hidden thing and a missing one get the same page.

An error can come before the middleware that sets `request.htmx`, so these read the header.
"""

import sys

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django_htmx.http import HttpResponseClientRedirect

from crystalline_web.access.caller import Caller
from crystalline_web.access.middleware import Request
from crystalline_web.errors import NotFound, Refusal, Unauthenticated, Unavailable
from crystalline_web.outages import as_unavailable

HEADINGS = {
    403: "You may not do that",
    404: "Nothing here",
    409: "Something changed meanwhile",
    413: "That is too large",
    503: "Not available just now",
}


def sentence(message: str) -> str:
    """A refusal's message as it stands on a screen."""
    return message[:1].upper() + message[1:] + ("" if message.endswith((".", "?", "!")) else ".")


def _shut_out(caller: Caller) -> bool:
    return not caller.identified and not caller.snapshot.anonymous


def admitted(request: Request) -> Caller:
    """For a screen that spans domains, and would merely be empty for someone who has to sign in."""
    if _shut_out(request.caller):
        raise Unauthenticated("sign in first")
    return request.caller


def signed_in(request: Request) -> Caller:
    if not request.caller.identified:
        raise Unauthenticated("sign in first")
    return request.caller


def refused(request: Request, refusal: Refusal) -> HttpResponse:
    try:
        shut_out = _shut_out(request.caller)
    except Unavailable:
        return _bare(503, HEADINGS[503], sentence(refusal.message))
    if isinstance(refusal, Unauthenticated) or (shut_out and isinstance(refusal, NotFound)):
        return _sign_in(request)
    return _page(request, refusal.status, sentence(refusal.message))


def _sign_in(request: HttpRequest) -> HttpResponse:
    if "HX-Request" in request.headers:
        return HttpResponseClientRedirect(redirect_to_login("/").url)
    return redirect_to_login(request.get_full_path() if request.method == "GET" else "/")


def _page(request: HttpRequest, status: int, message: str) -> HttpResponse:
    if "HX-Request" in request.headers:
        return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8")
    context = {"status": status, "heading": HEADINGS.get(status, "That did not work"), "message": message}
    return render(request, "error.html", context, status=status)


def _bare(status: int, heading: str, message: str) -> HttpResponse:
    """For when the request, or the database behind the navigation, cannot be relied on."""
    context = {"status": status, "heading": heading, "message": message, "frame": "solo.html"}
    return HttpResponse(render_to_string("error.html", context), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _bare(400, "That did not work", "The request was too large, malformed, or for another host.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _page(request, 403, "Your account does not have that right.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _page(request, 404, "There is no page at this address.")


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the exception, whether a view or a middleware raised it."""
    if outage := as_unavailable(sys.exception()):
        if "HX-Request" in request.headers:
            return _page(request, outage.status, sentence(outage.message))
        return _bare(outage.status, HEADINGS[outage.status], sentence(outage.message))
    return _bare(500, "Something went wrong", "The fault is the server's, and its log has the details.")


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return _page(request, 403, "This form has expired. Go back, reload the page and send it again.")
