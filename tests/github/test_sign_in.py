"""Signing in with GitHub, linking, and the waiting list."""

import pytest
from django.contrib.auth import get_user

from crystalline_web.access.actions import accounts
from crystalline_web.accounts.models import Account
from crystalline_web.errors import Conflict, Forbidden, NotFound
from crystalline_web.github import queries
from crystalline_web.github.actions import people


def sign_in(team, login, client=None, onward="/d/club"):
    client = client or team.client("visitor")
    begun = client.post("/login/github/", {"next": onward})
    assert begun.url.startswith(f"{team.github.url}/login/oauth/authorize?")
    client.landed = client.get(team.github.authorize(begun.url, login)).url
    return client


def signed_in_as(client):
    return get_user(client).get_username()


def waiting(team):
    return [one["login"] for one in queries.waiting(team.owner)]


def test_a_linked_user_signs_in_whatever_their_login_is_now(team):
    team.github.user("member").login = "renamed"
    client = sign_in(team, "member")
    assert (signed_in_as(client), client.landed) == ("member", "/d/club")
    assert Account.objects.get(username="member").github_login == "renamed"
    assert team.github.issued[-1] not in str(dict(client.session))
    assert sign_in(team, "member", onward="https://elsewhere.example/").landed == "/"


def test_a_collaborator_on_a_shared_domain_becomes_a_viewer_and_never_a_namesake(team):
    team.add("club")
    for login in ("Newcomer", "admin", "owner"):
        team.github.add_collaborator(team.books, login, "admin", silently=True)
    names = [signed_in_as(sign_in(team, login)) for login in ("Newcomer", "admin", "owner")]
    assert names == ["newcomer", "admin-github", "owner-github"]
    assert {account.role for account in Account.objects.filter(username__in=names)} == {"viewer"}


def test_anyone_else_waits(team):
    team.books.visibility = "public"
    team.add("club", "committee")
    accounts.set_profile(team.owner, "admin", display="", email="admin@example.com")
    team.github.user("stranger").email = "admin@example.com"
    team.github.add_collaborator(team.committee, "auditor")
    team.github.add_collaborator(team.books, "former")
    team.work()
    team.github.remove_collaborator(team.books, "former", silently=True)
    for login in ("stranger", "auditor", "former"):
        client = sign_in(team, login)
        assert (signed_in_as(client), client.landed) == ("", "/github/waiting")
    assert waiting(team) == ["stranger", "auditor", "former"]
    assert Account.objects.count() == 6


def test_nobody_new_is_admitted_on_a_list_that_cannot_be_confirmed(team):
    team.github.add_collaborator(team.books, "newcomer", silently=True)
    team.add("club").github.fail(lambda request: "collaborators" in request.path)
    assert signed_in_as(sign_in(team, "newcomer")) == ""
    team.github.recover()
    assert signed_in_as(sign_in(team, "newcomer")) == "newcomer"
    assert waiting(team) == []


def test_an_admin_admits_or_dismisses(team):
    for login in ("one", "two", "three"):
        sign_in(team, login)
    with pytest.raises(Forbidden):
        people.admit(team.person("chair"), "one")
    admin = team.client("admin")
    admin.post(f"/github/waiting/{team.github.user('one').id}/admit", {"role": "editor"})
    admin.post(f"/github/waiting/{team.github.user('two').id}/dismiss")
    people.admit(team.owner, "THREE", account="guest")
    assert waiting(team) == []
    assert get_user(sign_in(team, "one")).role == "editor"
    assert [signed_in_as(sign_in(team, login)) for login in ("two", "three")] == ["", "guest"]


def test_a_disabled_account_stays_out(team):
    accounts.set_enabled(team.owner, "member", False)
    assert signed_in_as(sign_in(team, "member")) == ""


def test_a_signed_in_account_links_and_unlinks(team):
    guest = team.client("guest")
    sign_in(team, "chair", guest)
    assert (signed_in_as(guest), queries.own_login(team.person("guest"))) == ("guest", "")
    sign_in(team, "friend", guest)
    sign_in(team, "another", guest)
    assert queries.own_login(team.person("guest")) == "friend"
    assert signed_in_as(sign_in(team, "friend")) == "guest"
    guest.post("/github/unlink")
    assert signed_in_as(sign_in(team, "friend")) == ""


def test_nobody_unlinks_their_only_way_in(team):
    sign_in(team, "one")
    people.admit(team.owner, "one")
    with pytest.raises(Conflict, match="set a password"):
        people.unlink(team.person("one"), "one")


def test_an_admin_links_an_agents_account(team):
    accounts.add_account(team.owner, "agent")
    bot = team.github.user("club-bot")
    with pytest.raises(Forbidden):
        people.link(team.person("chair"), "agent", "club-bot")
    with pytest.raises(NotFound):
        people.link(team.person("admin"), "agent", "nobody")
    people.link(team.person("admin"), "agent", "@Club-Bot")
    assert Account.objects.get(username="agent").github_id == bot.id


def test_a_callback_counts_once_and_only_in_the_browser_that_began_it(team):
    first, second = team.client("visitor"), team.client("guest")
    callback = team.github.authorize(first.post("/login/github/").url, "stranger")
    assert second.get(callback).url == "/profile"
    assert queries.own_login(team.person("guest")) == ""
    assert [first.get(callback).url for _ in range(2)] == ["/github/waiting", "/login"]


def test_an_outage_during_sign_in_is_a_message(team):
    team.github.fail()
    client = sign_in(team, "member")
    assert "GitHub did not confirm" in client.get(client.landed).text
