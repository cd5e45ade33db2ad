"""Django admin and Fluid's forms write through the actions, and ask before a change that costs something."""

import csv
import io

import pytest

from crystalline_web.access.actions import accounts, grants, leases
from crystalline_web.access.caller import Caller, Session
from crystalline_web.access.models import AuditEntry, Grant
from crystalline_web.accounts.models import Account, Token
from crystalline_web.errors import Unauthenticated

ACCOUNTS, GRANTS, DOMAINS = "/admin/accounts/account/", "/admin/access/grant/", "/admin/domains/domain/"


@pytest.fixture
def admin(club):
    return club.client("admin")


def pk(name):
    snapshot = Caller.owner().snapshot
    return (snapshot.account(name) or snapshot.domains[name]).id


def confirm(client, asked):
    """Send the page that asks, as a browser would."""
    fields = {"accepted": asked.context["impact"].digest}
    for key, value in asked.context["fields"]:
        fields.setdefault(key, []).append(value)
    return client.post(asked.request["PATH_INFO"], fields)


def last():
    entry = AuditEntry.objects.latest("pk")
    return entry.actor, entry.door, entry.action, entry.subject


def test_an_account_is_added_and_changed(club, admin):
    fields = {"username": "Newcomer", "role": "viewer", "is_active": "on"}
    assert admin.post(ACCOUNTS + "add/", fields).status_code == 302
    assert last() == ("admin", "admin", "account.add", "newcomer")
    admin.post(f"{ACCOUNTS}{pk('newcomer')}/change/", fields | {"role": "editor"})
    assert last() == ("admin", "admin", "account.role", "newcomer")
    assert club.person("newcomer").writable_domain("club")


def test_a_refusal_comes_back_in_the_form_with_what_was_typed(admin):
    page = admin.post(
        f"{ACCOUNTS}{pk('admin')}/change/", {"role": "viewer", "display": "Typed", "is_active": "on"}
    )
    assert "Admin is the only admin" in page.text
    assert 'value="Typed"' in page.text
    assert Account.objects.values_list("role", "display").get(username="admin") == ("admin", "")


def test_bulk_actions_are_all_or_nothing(club, admin):
    admin.post(ACCOUNTS, {"action": "disable", "_selected_action": [pk("admin"), pk("member"), pk("chair")]})
    assert not Account.objects.filter(is_active=False)
    admin.post(
        ACCOUNTS,
        {"action": "delete_selected", "post": "yes", "_selected_action": [pk("member"), pk("runner")]},
    )
    assert AuditEntry.objects.filter(action="account.remove", door="admin").count() == 2
    assert club.owner.snapshot.account("member") is None


def test_a_grant_that_costs_a_run_a_domain_is_confirmed_first(club, admin):
    fields = {"domain": pk("sci-fi"), "account": "Guest", "level": "none", "reflection": "reader"}
    asked = admin.post(GRANTS + "add/", fields)
    assert "a run here no longer reads club" in asked.text
    assert not Grant.objects.filter(domain=pk("sci-fi"))
    assert confirm(admin, asked).status_code == 302
    assert last() == ("admin", "admin", "grant.set", "guest")
    admin.post(f"{GRANTS}{Grant.objects.get(domain=pk('sci-fi')).pk}/delete/", {"post": "yes"})
    assert last() == ("admin", "admin", "grant.remove", "guest")


def test_a_confirmation_is_for_what_was_shown(club, admin):
    asked = admin.post("/d/committee/settings/visibility", {"visibility": "shared"})
    accounts.add_account(club.owner, "late")
    again = confirm(admin, asked)
    assert "Something changed since you were asked" in again.text
    assert not club.person("member").may_open("committee")
    confirm(admin, again)
    assert club.person("member").may_open("committee")


def test_a_domain_gets_another_owner(club, admin):
    page = f"{DOMAINS}{pk('committee')}/change/"
    assert 'value="chair"' in admin.get(page).text
    admin.post(page, {"private": "on", "owner": "treasurer"})
    assert last() == ("admin", "admin", "domain.transfer", "treasurer")


def test_domains_in_bulk(club, admin):
    asked = admin.post(DOMAINS, {"action": "make_private", "_selected_action": [pk("club"), pk("sci-fi")]})
    assert "Readers who lose access" in asked.text
    confirm(admin, asked)
    assert club.person("member").engram_domains == []
    admin.post(f"{DOMAINS}{pk('club')}/delete/", {"post": "yes"})
    assert list(club.owner.snapshot.domains) == ["sci-fi", "committee"]
    assert Grant.objects.filter(domain__name="club")


def test_a_token_and_a_lease_end_at_once(club, admin):
    token = admin.post("/admin/accounts/token/add/", {"account": "runner", "label": "cron"}).context["token"]
    lease = leases.take_lease(Caller.bearer(token, "api", Session()), "club", "reflect")
    admin.post(f"/admin/access/lease/{lease.id}/delete/", {"post": "yes"})
    admin.post(f"/admin/accounts/token/{Token.objects.get().pk}/delete/", {"post": "yes"})
    for secret in (token, lease.credential):
        with pytest.raises(Unauthenticated):
            Caller.bearer(secret, "mcp", Session())


def test_the_export_follows_the_filters(admin):
    export = (
        admin.get("/admin/access/auditentry/export/?action=account.add&q=er").getvalue().decode("utf-8-sig")
    )
    assert [row["subject"] for row in csv.DictReader(io.StringIO(export))][:2] == ["runner", "guest"]
    assert "domain.add" not in export
    assert admin.get("/admin/access/auditentry/export/?colour=1").status_code == 422


def test_a_manager_is_told_nothing_of_domains_they_cannot_open(club, admin):
    accounts.add_account(club.owner, "clerk", role="none")
    grants.set_member(club.owner, "committee", "clerk", "manager")
    fields = {"name": "clerk", "remove": "1"}
    assert "now reads club" in admin.post("/d/committee/settings/member", fields).text
    page = club.client("clerk").post("/d/committee/settings/member", fields)
    assert [one.text for one in page.context["impact"].findings] == ["clerk (engrams and pages)"]


def test_view_as_reads_as_the_other_changes_nothing_and_is_logged(club, admin):
    admin.post("/view-as", {"name": "member"})
    assert admin.get("/d/committee/readers").status_code == 404
    assert AuditEntry.objects.latest("pk").detail == {"path": "/d/committee/readers"}
    assert last() == ("admin", "browser", "view_as.read", "member")
    assert admin.get("/admin/").status_code == 403
    for path in ("/users/member/tokens", "/profile", "/api/v1/me/mcp-tokens", "/view-as"):
        assert admin.post(path, {"name": "chair"}).status_code == 403
    admin.post("/view-as/stop")
    assert (last()[2], admin.get("/admin/").status_code) == ("view_as.stop", 200)


def test_view_as_ends_with_the_admins_role(club, admin):
    admin.post("/view-as", {"name": "chair"})
    accounts.set_role(club.owner, "admin", "viewer")
    assert admin.get("/d/committee/readers").status_code == 404
