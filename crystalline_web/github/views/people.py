"""Signing in with GitHub, linking, and the waiting list."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST, require_safe
lazy from social_core.exceptions import AuthCanceled, SocialAuthBaseException
lazy from social_django import views

from crystalline_web.access.middleware import Request
from crystalline_web.errors import NotFound, Refusal
from crystalline_web.fluid.errors import sentence
from crystalline_web.github import credentials, queries
from crystalline_web.github.actions import people
lazy from crystalline_web.github import diagnosis


@require_POST
def begin(request: Request, backend: str) -> HttpResponse:
    return _exchange(views.auth, request, backend)


@require_GET
def complete(request: Request, backend: str) -> HttpResponse:
    return _exchange(views.complete, request, backend)


def _exchange(view: Callable[..., Any], request: Request, backend: str) -> HttpResponse:
    """Whatever goes wrong leads back to where it began, with a reason that repeats nothing of GitHub's."""
    if not credentials.load().offers_sign_in:
        raise NotFound("this server offers no sign-in with GitHub")
    try:
        response: HttpResponse = view(request, backend)
        return response
    except Refusal as refusal:
        messages.error(request, sentence(refusal.message))
    except AuthCanceled:
        messages.info(request, "You did not authorise it on GitHub, so nothing has changed.")
    except SocialAuthBaseException:
        messages.error(request, "GitHub did not confirm who you are. Please try again.")
    return redirect("/profile" if request.user.is_authenticated else "/login")


@require_safe
def waiting(request: Request) -> HttpResponse:
    return render(request, "github/waiting.html")


@require_POST
def unlink(request: Request) -> HttpResponse:
    people.unlink(request.caller, request.POST.get("account", request.caller.name).strip())
    messages.success(request, "The account is no longer linked to GitHub.")
    return redirect("github" if "account" in request.POST else "/profile")


@require_safe
def overview(request: Request) -> HttpResponse:
    return render(request, "github/overview.html", queries.overview(request.caller))


@require_POST
def check(request: Request) -> HttpResponse:
    problems = diagnosis.examine(request.caller)["problems"]
    return render(
        request,
        "github/overview.html",
        queries.overview(request.caller) | {"problems": problems, "checked": True},
    )


@require_POST
def link(request: Request) -> HttpResponse:
    account = request.POST.get("account", "").strip()
    user = people.link(request.caller, account, request.POST.get("login", ""))
    messages.success(request, f"{account} is linked to {user.login} on GitHub.")
    return redirect("github")


@require_POST
def admit(request: Request, github_id: int) -> HttpResponse:
    given = request.POST
    name = people.admit(
        request.caller,
        f"#{github_id}",
        role=given.get("role", "viewer"),
        account=given.get("account", "").strip(),
    )
    messages.success(request, f"They can now sign in with GitHub, as {name}.")
    return redirect("github")


@require_POST
def dismiss(request: Request, github_id: int) -> HttpResponse:
    people.dismiss(request.caller, f"#{github_id}")
    return redirect("github")
