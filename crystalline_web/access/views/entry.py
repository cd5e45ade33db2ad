"""Ways in and out: sign-in, first-run set-up, and links that set a password."""

from django.contrib import auth, messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from crystalline_web import mail
from crystalline_web.access import rule
from crystalline_web.access.actions import links
from crystalline_web.access.middleware import Request
from crystalline_web.access.views import forms
from crystalline_web.accounts import sign_in
from crystalline_web.errors import NotFound
from crystalline_web.fluid.editing import done, form_view, onward
from crystalline_web.fluid.errors import sentence


@form_view
def login(request: Request) -> HttpResponse:
    if request.method != "POST" and request.caller.identified:
        return redirect(onward(request))
    form = forms.SignIn(forms.posted(request))
    if account := forms.accepted(
        form, lambda username, password: sign_in.verified(request, username, password)
    ):
        sign_in.begin_session(request, account)
        return redirect(onward(request))
    context = {"form": form, "next": onward(request), "is_set_up": bool(rule.admins(request.caller.snapshot))}
    status = 429 if getattr(request, "axes_locked_out", False) else 200
    return render(request, "accounts/login.html", context, status=status)


@require_POST
def logout(request: Request) -> HttpResponse:
    auth.logout(request)
    return redirect("/login")


@form_view
def setup(request: Request) -> HttpResponse:
    try:
        links.check_setup_key(key := request.GET.get("key", ""))
    except NotFound as refusal:
        return _dead_link(request, refusal)
    form = forms.SetUp(forms.posted(request))
    if admin := forms.accepted(form, lambda **fields: links.set_up(key, **fields)):
        sign_in.begin_session(request, admin)
        return done(request, "You are this server's admin. Your menu has Add a domain and Accounts.", "/")
    return render(request, "accounts/setup.html", {"form": form})


@form_view
def ask_for_reset(request: Request) -> HttpResponse:
    form = forms.AskForReset(forms.posted(request))
    if forms.accepted(form, links.ask_for_reset):
        messages.info(request, "If that account has an email address, a link is on its way there.")
        return redirect("/login")
    return render(request, "accounts/reset.html", {"form": form, "mails": mail.configured()})


@form_view
def new_password(request: Request) -> HttpResponse:
    try:
        holder = links.holder(key := request.GET.get("key", ""))
    except NotFound as refusal:
        return _dead_link(request, refusal)
    form = forms.NewPassword(forms.posted(request))
    if account := forms.accepted(form, lambda password: links.redeem(key, password)):
        sign_in.begin_session(request, account)
        return done(request, f"Your password is set, and you are signed in as {account}.", "/")
    return render(request, "accounts/new_password.html", {"form": form, "name": holder.username})


def _dead_link(request: Request, refusal: NotFound) -> HttpResponse:
    return render(request, "accounts/dead_link.html", {"message": sentence(refusal.message)}, status=404)
