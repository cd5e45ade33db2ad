"""A domain's visibility, members and Reflection grants."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from crystalline_web.access import impact
from crystalline_web.access.actions import domains, grants
from crystalline_web.access.middleware import Request
from crystalline_web.access.queries import accounts
from crystalline_web.access.queries import domains as queries
from crystalline_web.access.views.confirming import carry_out
from reflection.audience.views.tabs import frame


@require_safe
def members(request: Request, domain: str) -> HttpResponse:
    context = frame(request, domain) | {"names": accounts.names(request.caller)}
    context |= {"member_levels": ("viewer", "editor", "manager"), "grant_levels": ("reader", "contributor")}
    return render(request, "audience/members.html", context | queries.members(request.caller, domain))


def _carry_out(
    request: Request, domain: str, change: impact.Change, question: str, *, always: bool = False
) -> HttpResponse:
    request.caller.managed_domain(domain)
    back = reverse("domain-settings", args=[domain])
    response = carry_out(request, change, question, "The change is saved.", back, always=always)
    # Whoever has just given their place away cannot go back there.
    after = request.caller.refreshed()
    return response if after.manages(after.snapshot.domains[domain]) else redirect("/")


@require_POST
def member(request: Request, domain: str) -> HttpResponse:
    name, level = request.POST.get("name", ""), request.POST.get("level", "")
    if "remove" in request.POST:
        question = f"Remove {name} from {domain}?"
        return _carry_out(
            request, domain, lambda caller: grants.remove_member(caller, domain, name), question, always=True
        )
    question = f"Make {name} a member of {domain} at the level {level}?"
    return _carry_out(
        request, domain, lambda caller: grants.set_member(caller, domain, name, level), question
    )


@require_POST
def grant(request: Request, domain: str) -> HttpResponse:
    name, level = request.POST.get("name", ""), request.POST.get("level", "")
    if "remove" in request.POST:
        question = f"Take away the grant of {name} on {domain}?"
        return _carry_out(
            request,
            domain,
            lambda caller: grants.remove_reflection_grant(caller, domain, name),
            question,
            always=True,
        )
    question = f"Make {name} a {level} of the pages of {domain}?"
    return _carry_out(
        request, domain, lambda caller: grants.set_reflection_grant(caller, domain, name, level), question
    )


@require_POST
def visibility(request: Request, domain: str) -> HttpResponse:
    word = request.POST.get("visibility", "")
    return _carry_out(
        request,
        domain,
        lambda caller: domains.set_visibility(caller, domain, private=domains.is_private(word)),
        f"Make {domain} {word}?",
        always=True,
    )


@require_POST
def owner(request: Request, domain: str) -> HttpResponse:
    name = request.POST.get("name", "")
    return _carry_out(
        request,
        domain,
        lambda caller: domains.transfer(caller, domain, name),
        f"Give {domain} to {name}?",
        always=True,
    )
