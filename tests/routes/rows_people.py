"""Signing in, accounts, a domain's settings, and Django admin."""

from django.contrib import admin
from django.urls import get_resolver

from crystalline_web.access.actions import accounts, grants, links
from crystalline_web.access.queries.accounts import issued
from tests.club import PASSWORD
from tests.routes.matrix import COMMITTEE, EDITORS, EVERYONE, SIGNED_IN, VIEWERS, Row

NOT_ADMIN = "chair treasurer runner member guest"
NEW = {"name": "newcomer", "role": "viewer", "reflection": "default"}


def prepare(club):
    accounts.add_account(club.owner, "spare", role="none")
    grants.set_reflection_grant(club.owner, "committee", "spare", "reader")
    return {
        "token": issued(accounts.issue_token(club.owner, "member"))["id"],
        "key": links.hand_over(club.owner, "spare").path.partition("=")[2],
    }


def hide(club):
    grants.set_member(club.owner, "committee", "spare", "viewer")


def for_admin(method, url, **more):
    return Row(method, url, "admin", NOT_ADMIN, **more)


def for_member(method, url, **more):
    return Row(method, url, "admin member", "chair treasurer runner guest", **more)


def for_chair(method, url, **more):
    return Row(method, url, "admin chair", "treasurer", **more)


def django_admin():
    """The same rows for each model that any app registers. No row has the id 0."""
    get_resolver().url_patterns  # noqa: B018
    for model, page in admin.site._registry.items():
        base = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        yield from (for_admin("GET", base + end) for end in ("", "0/", "0/change/", "0/history/"))
        yield for_admin("GET", base + "0/delete/", status=0 if page.has_delete_permission(None) else 403)
        yield for_admin("GET", base + "add/", status=0 if page.has_add_permission(None) else 403)


ROWS = [
    Row("GET", "/login", EVERYONE),
    Row("POST", "/login", EVERYONE, data={"username": "member", "password": PASSWORD}),
    Row("POST", "/logout", EVERYONE),
    Row("GET", "/setup?key=x", EVERYONE, status=404),
    Row("GET", "/password/reset", EVERYONE),
    Row("GET", "/password/new?key={key}", EVERYONE),
    Row("GET", "/profile", SIGNED_IN),
    Row("POST", "/profile", SIGNED_IN, data={"display": "Someone"}),
    Row("GET", "/profile/password", SIGNED_IN),
    for_admin("GET", "/users"),
    for_admin("GET", "/invite"),
    for_admin("POST", "/invite", data=NEW),
    for_admin("GET", "/users/member"),
    for_admin("POST", "/users/member", data=NEW),
    *(for_admin("POST", f"/users/member/{verb}") for verb in ("link", "enable", "disable", "remove")),
    for_member("POST", "/users/member/tokens"),
    for_member("POST", "/users/member/tokens/{token}/rotate"),
    for_member("POST", "/users/member/tokens/{token}/revoke"),
    for_admin("GET", "/domains/new"),
    for_admin("POST", "/domains/new", data={"name": "fresh"}),
    for_admin("GET", "/view-as"),
    for_admin("POST", "/view-as", data={"name": "guest"}),
    Row("POST", "/view-as/stop", EVERYONE),
    for_admin("GET", "/d/club/settings"),
    for_chair("GET", "/d/committee/settings"),
    for_chair("POST", "/d/committee/settings/member", data={"name": "member", "level": "viewer"}),
    for_chair("POST", "/d/committee/settings/grant", data={"name": "guest", "level": "reader"}),
    for_chair("POST", "/d/committee/settings/visibility", data={"visibility": "shared"}),
    for_chair("POST", "/d/committee/settings/owner", data={"name": "treasurer"}),
    Row("GET", "/d/club/readers", EDITORS, "member guest"),
    for_admin("GET", "/d/club/readers?source=sci-fi"),
    Row("GET", "/d/committee/readers", COMMITTEE),
    # Django admin
    *(for_admin("GET", f"/admin/{end}") for end in ("", "access/", "jsi18n/", "access/auditentry/export/")),
    *(for_admin("GET", f"/admin/password_change/{end}") for end in ("", "done/")),
    for_admin("GET", "/admin/autocomplete/?app_label=access&model_name=grant&field_name=account"),
    for_admin("GET", "/admin/r/0/0/", status=404),
    for_admin("GET", "/admin/nothing", status=404),
    for_admin("POST", "/admin/logout/"),
    Row("GET", "/admin/login/", EVERYONE),
    *django_admin(),
    # The API
    Row("GET", "/api/v1/auth/me", EVERYONE),
    Row("POST", "/api/v1/auth/login", EVERYONE, data={"username": "member", "password": PASSWORD}),
    Row("POST", "/api/v1/auth/logout", EVERYONE),
    Row("GET", "/api/v1/auth/setup", EVERYONE),
    Row(
        "POST",
        "/api/v1/auth/setup",
        EVERYONE,
        data={"key": "x", "name": "x", "password": PASSWORD},
        status=404,
    ),
    for_admin("GET", "/api/v1/users"),
    for_admin("POST", "/api/v1/users", data=NEW),
    for_member("GET", "/api/v1/users/member"),
    for_admin("PATCH", "/api/v1/users/member", data={"role": "admin"}),
    for_admin("DELETE", "/api/v1/users/member"),
    for_admin("POST", "/api/v1/users/member/link"),
    Row("GET", "/api/v1/me/mcp-tokens", SIGNED_IN),
    Row("POST", "/api/v1/me/mcp-tokens", SIGNED_IN),
    Row("POST", "/api/v1/me/mcp-tokens/{token}/rotate", "member"),
    Row("DELETE", "/api/v1/me/mcp-tokens/{token}", "member"),
    Row("GET", "/api/v1/domains", SIGNED_IN),
    for_admin("POST", "/api/v1/domains", data={"name": "scratch", "virtual": True}),
    Row("GET", "/api/v1/domains/club", VIEWERS),
    Row("GET", "/api/v1/domains/committee", COMMITTEE),
    for_admin("DELETE", "/api/v1/domains/committee"),
    for_admin("PUT", "/api/v1/domains/club/visibility", data={"private": True}),
    for_chair("PUT", "/api/v1/domains/committee/visibility", data={"visibility": "shared"}),
    for_chair("PUT", "/api/v1/domains/committee/owner", data={"owner": "treasurer"}),
    for_chair("GET", "/api/v1/domains/committee/members"),
    for_chair("PUT", "/api/v1/domains/committee/members/member", data={"level": "viewer"}),
    for_chair("DELETE", "/api/v1/domains/committee/members/treasurer"),
    for_chair("PUT", "/api/v1/domains/committee/reflection-collaborators/guest", data={"level": "reader"}),
    for_admin("DELETE", "/api/v1/domains/club/reflection-collaborators/guest"),
]
