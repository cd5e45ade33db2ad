"""The backup's screen, for curators."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from crystalline_web.access.middleware import Request
from crystalline_web.errors import Unavailable
from crystalline_web.fluid.editing import form_view
from crystalline_web.fluid.errors import sentence
from reflection.backup import queries
from reflection.backup.actions import purge as purging
from reflection.backup.actions import push
from reflection.backup.actions import restore as restoring


@require_safe
def status(request: Request, domain: str) -> HttpResponse:
    context = queries.status(request.caller, domain)
    manages = request.caller.manages(request.caller.page_domain(domain))
    return render(request, "backup/status.html", context | {"manages": manages})


@require_POST
def now(request: Request, domain: str) -> HttpResponse:
    try:
        push.back_up_now(request.caller, domain)
        messages.success(request, "The backup is up to date.")
    except Unavailable as refusal:
        messages.error(request, sentence(refusal.message))
    return redirect("backup", domain)


@require_POST
def restore(request: Request, domain: str) -> HttpResponse:
    answer = restoring.restore(request.caller, domain)
    messages.success(
        request, f"Pages restored: {answer['pages']:,}." if answer["restored"] else "Nothing was missing."
    )
    return redirect("backup", domain)


@form_view
def purge(request: Request, domain: str, path: str) -> HttpResponse:
    if request.method != "POST":
        purging.check(request.caller, domain, [path])
        return render(
            request, "backup/purge.html", {"domain": domain, "path": path, "notice": purging.WHAT_MAY_REMAIN}
        )
    answer = purging.purge(request.caller, domain, [path])
    said = (
        "is out of the branch’s history. GitHub may still keep the old commits."
        if answer["versions"]
        else "is in no commit of the branch."
    )
    messages.success(request, f"{path} {said}")
    return redirect("backup", domain)
