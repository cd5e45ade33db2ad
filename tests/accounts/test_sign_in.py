import re
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.sessions.models import Session
from django.db.models import F
from django.test import Client
from django.utils import timezone

from crystalline_web import config
from crystalline_web.access.actions import accounts, links
from crystalline_web.access.caller import Caller
from crystalline_web.access.tasks import forget_expired_sessions
from crystalline_web.accounts.models import Account, PasswordLink
from crystalline_web.jobs.actions import run_due
from tests.club import PASSWORD

NEW = {"password": "a brand new one", "again": "a brand new one"}


def sign_in(name, password=PASSWORD, address="192.0.2.1", client=None, **more):
    return (client or Client()).post(
        "/login", {"username": name, "password": password, **more}, REMOTE_ADDR=address
    )


def who(client):
    return client.get("/api/v1/auth/me").json()["name"]


@pytest.fixture
def mails(mailoutbox):
    config.store("email.host", "smtp.example.org")
    config.store("email.from", "kb@example.org")
    config.store("service.public_url", "https://kb.example.org")
    return mailoutbox


def test_sign_in_and_out(club, client):
    assert sign_in(" Member ", client=client, next="/profile").url == "/profile"
    assert who(client) == "member"
    assert client.get("/logout").status_code == 405
    client.post("/logout")
    assert who(client) is None


def test_next_stays_on_this_site(club):
    for target in ["https://example.org/", "//example.org", "/\\example.org", "/a\nb", "login"]:
        assert sign_in("member", next=target).url == "/", target


def test_every_failure_reads_the_same(club):
    accounts.set_enabled(club.owner, "runner", False)
    for answer in (sign_in("member", "wrong"), sign_in("nobody"), sign_in("runner")):
        assert b"That name and password do not match an account." in answer.content


def test_one_throttle_covers_the_form_the_api_and_the_admin(club, client):
    for spelling in ("admin", "ADMIN", " admin", "ａdmin"):
        assert sign_in(spelling, "wrong").status_code == 200
    body = {"username": "admin", "password": "wrong"}
    assert (
        client.post("/api/v1/auth/login", body, "application/json", REMOTE_ADDR="192.0.2.1").status_code
        == 429
    )
    assert sign_in("admin").status_code == 429
    client.post("/admin/login/", {"username": "admin", "password": PASSWORD})
    assert who(client) is None
    assert "wrong" not in str(list(AccessAttempt.objects.values()))
    # Neither the admin elsewhere nor a colleague behind the same address is shut out.
    assert sign_in("admin", address="192.0.2.2").status_code == sign_in("member").status_code == 302
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=16))
    assert sign_in("admin").status_code == 302


def test_many_names_from_one_network_are_throttled(club):
    for number in range(13):
        sign_in(f"name{number}", "wrong", address=f"2001:db8::{number:x}")
    assert sign_in("member", address="2001:db8::ffff").status_code == 302
    AccessAttempt.objects.update(failures_since_start=4)
    assert sign_in("member", address="2001:db8::ffff").status_code == 429
    assert sign_in("member", address="2001:db8:1::1").status_code == 302


def test_the_throttle_costs_other_requests_no_query(club, django_assert_num_queries):
    client = club.client("member")
    who(client)
    with django_assert_num_queries(2):
        who(client)


def test_the_first_admin_needs_the_printed_link_and_it_works_once(db, client):
    path, fields = links.setup_path(), {"name": "admin", **NEW}
    assert client.post("/setup", fields).status_code == client.post(path[:-1], fields).status_code == 404
    assert b"too short" in client.post(path, fields | {"password": "a", "again": "a"}).content
    assert client.post(path, fields).status_code == 302
    assert (who(client), links.setup_path()) == ("admin", None)
    accounts.remove_account(Caller.owner(), "admin")
    assert Client().post(path, fields).status_code == 404


def test_an_invitation_works_once_and_a_new_one_replaces_it(club, client):
    admin = club.client("admin")
    pages = (
        admin.post("/invite", {"name": "Reader", "role": "viewer", "reflection": "default"}),
        admin.post("/users/reader/link"),
    )
    first, second = (re.search(r"/password/new\?key=[\w-]+", page.text)[0] for page in pages)
    assert client.get(first).status_code == 404
    assert b"differ" in client.post(second, NEW | {"again": "a typing slip"}).content
    client.post(second, NEW)
    assert who(client) == "reader"
    assert Client().get(second).status_code == 404


@pytest.mark.parametrize(
    "end",
    [
        lambda club: PasswordLink.objects.update(expires_at=timezone.now()),
        lambda club: accounts.set_password(club.owner, "member", "set by an admin"),
        lambda club: [accounts.set_enabled(club.owner, "member", state) for state in (False, True)],
    ],
)
def test_what_ends_a_link(club, client, end):
    path = links.hand_over(club.owner, "member").path
    end(club)
    assert client.post(path, NEW).status_code == 404


def test_a_reset_by_email_tells_nothing_and_ends_sessions_and_lock_outs(club, client, mails):
    accounts.set_profile(club.owner, "member", display="", email="member@example.org")
    elsewhere = club.client("member")
    for _ in range(5):
        sign_in("member", "wrong")
    for asked in ("nobody@example.org", "chair", "Member@Example.org", "member"):
        assert client.post("/password/reset", {"name_or_email": asked}).url == "/login"
        run_due(strict=True)
    (mail,) = mails
    assert mail.to == ["member@example.org"]
    client.post(re.search(r"https://kb.example.org(/password\S+)", mail.body)[1], NEW)
    assert (who(client), who(elsewhere)) == ("member", None)
    assert sign_in("member", NEW["password"]).status_code == 302


def test_an_invitation_is_mailed_where_it_can_be(club, mails):
    fields = {"name": "reader", "role": "viewer", "reflection": "default", "email": "reader@example.org"}
    club.client("admin").post("/invite", fields)
    run_due(strict=True)
    assert links.holder(re.search(r"key=(\S+)", mails[0].body)[1]).username == "reader"


def test_a_new_password_or_address_takes_the_current_password(club):
    client = club.client("member")
    client.post("/profile/password", NEW | {"current": "a guess at it"})
    client.post("/profile", {"email": "thief@example.org"})
    account = Account.objects.get(username="member")
    assert (account.check_password(PASSWORD), account.email) == (True, "")
    assert not re.search("guess|brand", str(list(AccessAttempt.objects.values())))
    client.post("/profile/password", NEW | {"current": PASSWORD})
    assert who(client) == "member"
    assert sign_in("member", NEW["password"]).status_code == 302


def test_expired_sessions_are_cleared_away(club):
    club.client("member")
    Session.objects.update(expire_date=timezone.now())
    kept = club.client("chair")
    forget_expired_sessions("")
    assert (Session.objects.count(), who(kept)) == (1, "chair")
