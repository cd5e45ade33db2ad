"""The admin's screens: accounts, invitations, new domains and View as."""

from typing import Any
from urllib.parse import quote

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from crystalline_web import mail
from crystalline_web.access.actions import accounts as actions
from crystalline_web.access.actions import domains, links, viewing
from crystalline_web.access.actions.editing import edit_account
from crystalline_web.access.middleware import VIEWING, Request, own_caller
from crystalline_web.access.queries import accounts as queries
from crystalline_web.access.queries import readers
from crystalline_web.access.views import forms
from crystalline_web.access.views.confirming import asking, carry_out
from crystalline_web.fluid.addresses import site
from crystalline_web.fluid.editing import done, form_view, onward

PAGE_SIZE = 50


@require_safe
def listing(request: Request) -> HttpResponse:
    search = request.GET.get("q", "")
    total = queries.count(request.caller, search)
    page = Paginator(range(total), PAGE_SIZE).get_page(request.GET.get("page"))
    rows = queries.accounts(request.caller, search, offset=(page.number - 1) * PAGE_SIZE, limit=PAGE_SIZE)
    return render(request, "accounts/users.html", {"accounts": rows, "page": page, "search": search})


@form_view
def invite(request: Request) -> HttpResponse:
    request.caller.require_admin()

    def add(name: str, **fields: str) -> HttpResponse:
        question = f"Add {name} with the role {fields['role']}?"
        page = asking(request, lambda caller: actions.add_account(caller, name, **fields), question, "/users")
        return page or _link_page(
            request, actions.account_name(name), bool(fields["email"]) and mail.configured()
        )

    form = forms.Invitation(forms.posted(request))
    return forms.accepted(form, add) or render(
        request, "accounts/invite.html", {"form": form, "mails": mail.configured()}
    )


@require_POST
def link(request: Request, name: str) -> HttpResponse:
    return _link_page(request, name, "mail" in request.POST)


def _link_page(request: Request, name: str, mailed: bool) -> HttpResponse:
    made = links.hand_over(request.caller, name, mail=mailed)
    context = {"account": queries.account(request.caller.refreshed(), name), "mailed": mailed, "link": made}
    return render(request, "accounts/link.html", context | {"url": site(request) + made.path})


@form_view
def account(request: Request, name: str) -> HttpResponse:
    request.caller.require_admin()
    found = queries.account(request.caller, name)

    def save(**fields: Any) -> HttpResponse:
        question = f"Save these changes to {name}?"
        if page := asking(
            request, lambda caller: edit_account(caller, name, **fields), question, request.path
        ):
            return page
        return done(request, f"The account {name} is saved.", _page_of(name))

    form = forms.Rights(forms.posted(request), initial=found)
    context = {
        "account": found,
        "form": form,
        "tokens": queries.tokens(request.caller, name),
        "domains": readers.domains_of(request.caller, name),
        "mails": mail.configured(),
    }
    return forms.accepted(form, save) or render(request, "accounts/user.html", context)


def _page_of(name: str) -> str:
    return f"/users/{quote(name)}"


@require_POST
def switch(request: Request, name: str, enabled: bool) -> HttpResponse:
    request.caller.require_admin()
    word = "enable" if enabled else "disable"
    return carry_out(
        request,
        lambda caller: actions.set_enabled(caller, name, enabled),
        f"{word.title()} {name}?",
        f"The account {name} is {word}d.",
        _page_of(name),
    )


@require_POST
def remove(request: Request, name: str) -> HttpResponse:
    request.caller.require_admin()
    return carry_out(
        request,
        lambda caller: actions.remove_account(caller, name),
        f"Remove {name} for good, with its grants and tokens?",
        f"The account {name} is removed.",
        _page_of(name),
        always=True,
        then="/users",
    )


@form_view
def new_domain(request: Request) -> HttpResponse:
    request.caller.require_admin()

    def add(name: str, origin: str, private: bool) -> HttpResponse:
        domains.add_domain(request.caller, name, origin=domains.origin_of(origin), private=private)
        return done(request, f"The domain {name} is added.", f"/d/{quote(name)}/settings")

    form = forms.NewDomain(forms.posted(request))
    return forms.accepted(form, add) or render(request, "access/new_domain.html", {"form": form})


@form_view
def view_as(request: Request) -> HttpResponse:
    request.caller.require_admin()

    def start(name: str) -> HttpResponse:
        request.session[VIEWING] = viewing.start(request.caller, name)
        return redirect(onward(request))

    form = forms.ViewAs(forms.posted(request))
    context = {"form": form, "next": onward(request), "names": queries.names(request.caller)}
    return forms.accepted(form, start) or render(request, "access/view_as.html", context)


@require_POST
def stop_viewing(request: Request) -> HttpResponse:
    if (reader := request.session.pop(VIEWING, None)) is not None:
        viewing.stop(own_caller(request), reader)
    return redirect(onward(request))
