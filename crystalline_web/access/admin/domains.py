"""Domains, grants, repositories and leases."""

from datetime import UTC, datetime
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from crystalline_web.access.actions import domains, grants, leases
from crystalline_web.access.actions.repositories import fetch_readers
from crystalline_web.access.admin.base import ThroughActions, caller_of
from crystalline_web.access.caller import Caller
from crystalline_web.access.models import Grant, Lease, Level
from crystalline_web.domains.models import Domain, Repository
from crystalline_web.errors import Invalid


def _served(request: HttpRequest) -> list[int]:
    """The rows of a domain that was removed stay, out of sight, until it comes back."""
    return list(caller_of(request).snapshot.domains_by_id)


def _moment(seconds: float) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if seconds else None


@admin.register(Domain)
class DomainAdmin(ThroughActions):
    erasing = "it is no longer served, and its files and grants are kept"
    list_display = ["name", "private", "owner", "repository"]
    list_filter = ["private", ("repository", admin.EmptyFieldListFilter)]
    list_select_related = ["owner", "repository"]
    search_fields = ["name", "owner__username", "repository__name"]
    ordering = ["name"]
    fields = ["name", "private", "owner", "repository"]
    readonly_fields = ["name", "repository"]
    actions = ["make_private", "make_shared"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).filter(pk__in=_served(request))

    def view_on_site(self, obj: Domain) -> str:
        return reverse("domain-settings", args=[obj.name])

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        return redirect("domain-new")

    def write(self, caller: Caller, row: Domain, form: forms.ModelForm[Domain]) -> None:
        owner = row.owner.username if row.owner else None
        if "private" in form.changed_data:
            domains.set_visibility(
                caller, row.name, private=row.private, owner=owner if row.private else None
            )
        elif "owner" in form.changed_data:
            if owner is None:
                raise Invalid("name the account that is to own it")
            domains.transfer(caller, row.name, owner)

    def erase(self, caller: Caller, row: Domain) -> None:
        domains.remove_domain(caller, row.name)

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        """Not tried out first: `config.yaml` cannot be rolled back."""
        for row in queryset:
            self.erase(caller_of(request), row)

    @admin.action(description="Make selected domains private", permissions=["change"])
    def make_private(self, request: HttpRequest, queryset: Any) -> None:
        self._set_visibility(request, queryset, private=True)

    @admin.action(description="Make selected domains shared", permissions=["change"])
    def make_shared(self, request: HttpRequest, queryset: Any) -> None:
        self._set_visibility(request, queryset, private=False)

    def _set_visibility(self, request: HttpRequest, rows: Any, *, private: bool) -> None:
        self.apply_to_each(
            request, rows, lambda caller, row: domains.set_visibility(caller, row.name, private=private)
        )
        self.message_user(request, f"They are {'private' if private else 'shared'}.")


@admin.register(Grant)
class GrantAdmin(ThroughActions):
    list_display = ["__str__", "domain", "account", "level", "reflection"]
    list_filter = ["level", "reflection", ("domain", admin.RelatedOnlyFieldListFilter)]
    list_select_related = ["domain", "account"]
    search_fields = ["domain__name", "account__username"]
    ordering = ["domain__name", "account__username"]
    fields = ["domain", "account", "level", "reflection"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).filter(domain__in=_served(request))

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["domain", "account"] if obj else []

    def write(self, caller: Caller, row: Grant, form: forms.ModelForm[Grant]) -> None:
        pair = row.domain.name, row.account.username
        if "level" in form.changed_data or row.level != Level.NONE:
            grants.set_member(caller, *pair, row.level, row.reflection)
        else:
            grants.set_reflection_grant(caller, *pair, row.reflection)
        row.pk = Grant.objects.get(domain=row.domain, account=row.account).pk

    def erase(self, caller: Caller, row: Grant) -> None:
        remove = grants.remove_reflection_grant if row.level == Level.NONE else grants.remove_member
        remove(caller, row.domain.name, row.account.username)


@admin.register(Repository)
class RepositoryAdmin(ThroughActions):
    list_display = ["__str__", "host", "visibility", "listed", "problem"]
    list_filter = ["visibility", "host"]
    search_fields = ["name", "current_name", "collaborators__login"]
    fields = ["name", "current_name", "host", "github_id", "visibility", "listed", "problem", "readers"]
    actions = ["ask_github"]

    @admin.display(description="collaborators fetched", ordering="listed_at")
    def listed(self, row: Repository) -> datetime | None:
        return _moment(row.listed_at)

    @admin.display(description="collaborators")
    def readers(self, row: Repository) -> str:
        return ", ".join(f"{one.login} ({one.level})" for one in row.collaborators.order_by("login"))

    @admin.action(description="Ask GitHub who reads the selected repositories")
    def ask_github(self, request: HttpRequest, queryset: Any) -> None:
        chosen, served = {row.pk for row in queryset}, caller_of(request).snapshot.domains.values()
        fetch_readers({domain.repo for domain in served if domain.repo and domain.repo.id in chosen})
        self.message_user(request, "GitHub was asked. The list shows when it last answered, or the problem.")


@admin.register(Lease)
class LeaseAdmin(ThroughActions):
    erasing = "the run loses its access at once"
    changes_access = False
    list_display = ["__str__", "holder", "runner", "expires"]
    list_filter = ["loop"]
    list_select_related = ["domain", "account"]
    search_fields = ["domain__name", "account__username", "runner"]
    fields = ["domain", "loop", "holder", "runner", "expires"]

    def holder(self, row: Lease) -> str:
        return str(row.account or "the machine owner")

    @admin.display(ordering="expires_at")
    def expires(self, row: Lease) -> datetime | None:
        return _moment(row.expires_at)

    def erase(self, caller: Caller, row: Lease) -> None:
        leases.break_lease(caller, row.pk)
