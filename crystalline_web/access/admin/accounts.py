"""Accounts and tokens."""

from typing import Any, cast

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from crystalline_web.access.actions import accounts as actions
from crystalline_web.access.actions.editing import edit_account
from crystalline_web.access.admin.base import ThroughActions
from crystalline_web.access.caller import Caller
from crystalline_web.access.middleware import Request
from crystalline_web.access.views.profile import show_token
from crystalline_web.accounts.models import Account, Role, Token


def _bulk(name: str, description: str, **fields: Any) -> Any:
    @admin.action(description=description, permissions=["change"])
    def action(modeladmin: ThroughActions, request: HttpRequest, queryset: Any) -> None:
        chosen = list(queryset)
        modeladmin.apply_to_each(
            request, chosen, lambda caller, row: edit_account(caller, row.username, **fields)
        )
        modeladmin.message_user(
            request, f"Changed {', '.join(map(str, chosen[:10]))}{'…' * (len(chosen) > 10)}."
        )

    action.__name__ = name
    return action


@admin.register(Account)
class AccountAdmin(ThroughActions):
    erasing = "its grants and tokens go with it"
    list_display = ["username", "display", "email", "role", "reflection", "is_active", "last_login"]
    list_filter = ["role", "reflection", "is_active", ("github_id", admin.EmptyFieldListFilter)]
    search_fields = ["username", "display", "email", "github_login"]
    ordering = ["username"]
    fields = ["username", "display", "email", "role", "reflection", "is_active", "github_id", "github_login"]
    actions = [
        _bulk("enable", "Enable selected accounts", enabled=True),
        _bulk("disable", "Disable selected accounts", enabled=False),
        *(
            _bulk(f"make_{role}", f"Give selected accounts the role {role}", role=role)
            for role in Role.values
        ),
    ]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["username"] if obj else []

    def view_on_site(self, obj: Account) -> str:
        """Its password link, its tokens and View as are in Fluid."""
        return reverse("user", args=[obj.username])

    def write(self, caller: Caller, row: Account, form: forms.ModelForm[Account]) -> None:
        fields = {key: getattr(row, key) for key in ("display", "email", "role")}
        fields["reflection"] = row.reflection or "default"
        if row.pk is None:
            added = actions.add_account(caller, row.username, **fields)
            row.pk, row.username = added.pk, added.username
        if {"github_id", "github_login"} & set(form.changed_data):
            actions.link_github(
                caller, row.username, row.github_id, row.github_login if row.github_id else ""
            )
        edit_account(caller, row.username, enabled=row.is_active, **fields)

    def erase(self, caller: Caller, row: Account) -> None:
        actions.remove_account(caller, row.username)


@admin.register(Token)
class TokenAdmin(ThroughActions):
    changes_access = False
    list_display = ["__str__", "account", "label", "created_at"]
    list_filter = ["account__role", "created_at"]
    list_select_related = ["account"]
    search_fields = ["account__username", "label"]
    fields = ["account", "label"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def write(self, caller: Caller, row: Token, form: forms.ModelForm[Token]) -> None:
        vars(row)["secret"] = actions.issue_token(caller, row.account.username, row.label)

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> HttpResponse:
        return show_token(cast(Request, request), obj.account.username, obj.secret)

    def erase(self, caller: Caller, row: Token) -> None:
        actions.revoke_token(caller, row.account.username, row.pk)
