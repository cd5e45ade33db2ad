"""One's own account: details, password and tokens."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from crystalline_web.access.actions import accounts as actions
from crystalline_web.access.middleware import Request
from crystalline_web.access.queries import accounts as queries
from crystalline_web.access.views import forms
from crystalline_web.accounts import harness_lines, sign_in
from crystalline_web.fluid.addresses import site
from crystalline_web.fluid.editing import done, form_view, onward


def _own(request: Request) -> dict[str, Any]:
    return queries.account(request.caller, request.caller.name)


def _prove(request: Request, own: dict[str, Any], current: str) -> None:
    """A browser left open must not be enough to take the account over."""
    if own["has_password"]:
        sign_in.verified(request, own["name"], current)


@form_view
def profile(request: Request) -> HttpResponse:
    own = _own(request)

    def save(display: str, email: str, current: str = "") -> None:
        if email != own["email"]:
            _prove(request, own, current)
        actions.set_profile(request.caller, own["name"], display=display, email=email)

    form = (forms.OwnDetails if own["has_password"] else forms.Details)(forms.posted(request), initial=own)
    if forms.accepted(form, save):
        return done(request, "Your profile is saved.", "/profile")
    context = {"account": own, "form": form, "tokens": queries.tokens(request.caller, own["name"])}
    return render(request, "accounts/profile.html", context)


@form_view
def password(request: Request) -> HttpResponse:
    own = _own(request)

    def save(password: str, current: str = "") -> None:
        _prove(request, own, current)
        sign_in.begin_session(request, actions.set_password(request.caller, own["name"], password))

    form = (forms.ChangePassword if own["has_password"] else forms.NewPassword)(forms.posted(request))
    if forms.accepted(form, save):
        return done(request, "Your password is changed, and your other browsers are signed out.", "/profile")
    return render(request, "accounts/password.html", {"form": form})


@require_POST
def issue_token(request: Request, name: str) -> HttpResponse:
    return show_token(request, name, actions.issue_token(request.caller, name, request.POST.get("label", "")))


@require_POST
def rotate_token(request: Request, name: str, token: int) -> HttpResponse:
    return show_token(request, name, actions.rotate_token(request.caller, name, token))


def show_token(request: Request, name: str, secret: str) -> HttpResponse:
    """In the answer to the POST itself, so that the token is stored nowhere on its way."""
    lines = harness_lines.for_token(f"{site(request)}/mcp", secret)
    context = {"name": name, "token": secret, "lines": lines, "back": onward(request)}
    return render(request, "accounts/token.html", context)


@require_POST
def revoke_token(request: Request, name: str, token: int) -> HttpResponse:
    actions.revoke_token(request.caller, name, token)
    return done(request, "The token is revoked.", onward(request))
