"""What the client makes of GitHub's answers, good and bad."""

import logging
import time

import pytest

from crystalline_web import config
from crystalline_web.errors import Invalid
from crystalline_web.github import client, credentials, readers, rest
from crystalline_web.github.errors import GitHubError


def fetch(name="chair/club", github_id=None):
    return readers.fetch(client.reach(name, github_id))


def levels(found):
    return {person.login: person.level for person in found.people}


def crowd(count):
    return {f"member-{number}": "read" for number in range(count)}


@pytest.mark.parametrize(
    ("api_url", "web_url"),
    [
        ("https://api.github.com", "https://github.com"),
        ("https://git.example.com/api/v3", "https://git.example.com"),
        ("https://api.example.com/api/v3", "https://api.example.com"),
        ("https://api.club.ghe.com", "https://club.ghe.com"),
    ],
)
def test_the_web_address_follows_from_the_api(api_url, web_url):
    assert credentials.Credentials(api_url).web_url == web_url


def test_secrets_stay_with_their_host_and_their_owner(github):
    credentials.store(token="ghp_one")
    assert (config.state_dir() / "github.json").stat().st_mode & 0o777 == 0o600
    assert credentials.load().token == "ghp_one"
    assert "ghp_one" not in repr(credentials.load())
    config.store("github.api_url", "http://127.0.0.1:1/api/v3")
    assert credentials.load().token == ""


@pytest.mark.parametrize(
    "saved",
    [str, lambda key: key.replace("\n", "\r\n"), lambda key: key.replace("\n", "\\n"), "\ufeff{}".format],
)
def test_the_key_is_read_as_people_save_it(github, saved):
    credentials.store(private_key=saved(github.app.private_key))
    config.store("github.app_id", github.app.id)
    assert client.as_app(credentials.load()).get("/app").value["id"] == github.app.id


def test_a_wrong_key_is_named_and_not_echoed():
    with pytest.raises(Invalid, match="private key is not") as refusal:
        credentials.signing_key("secret nonsense")
    assert "nonsense" not in str(refusal.value)


def test_roles_map_to_levels_by_their_flags(github, app):
    roles = ["admin", "maintain", "write", "triage", "read", "librarian"]
    github.repository("chair/club", people={role: role for role in roles})
    assert levels(fetch()) == {
        "chair": "manager",
        "admin": "manager",
        "maintain": "manager",
        "write": "editor",
        "librarian": "editor",
        "triage": "viewer",
        "read": "viewer",
    }


@pytest.mark.parametrize("visibility", ["public", "private", "internal"])
def test_visibility(github, app, visibility):
    github.repository("chair/club", visibility=visibility)
    assert fetch().visibility == visibility


def test_public_on_a_host_in_private_mode_is_not_everyone(github, app):
    github.repository("chair/club", visibility="public")
    github.private_mode = True
    assert fetch().visibility == "internal"


def test_every_page_is_read_and_an_unchanged_list_costs_no_quota(github, app):
    github.repository("chair/club", people=crowd(130))
    assert len(fetch().people) == 131
    github.requests.clear()
    assert len(fetch().people) == 131
    assert {request.status for request in github.requests} == {304}


def test_a_newcomer_behind_a_full_unchanged_page_is_found(github, app):
    repository = github.repository("chair/club", people=crowd(99))
    fetch()
    github.add_collaborator(repository, "newcomer", silently=True)
    assert "newcomer" in levels(fetch())


def test_nobody_is_skipped_when_someone_leaves_between_pages(github, app):
    repository = github.repository("chair/club", people=crowd(130))
    github.intercept = lambda request: (
        request.query.get("page") == "2" and repository.direct.pop(github.user("member-0"), None)
    )
    assert set(levels(fetch())) == {"chair", *crowd(130)} - {"member-0"}


def test_a_failing_second_page_gives_no_list(github, app):
    github.repository("chair/club", people=crowd(130))
    github.fail(lambda request: request.query.get("page") == "2", 502)
    assert fetch().people is None
    assert fetch().failure.answer == 502


def test_an_organisation_needs_the_members_permission(github, app):
    github.user("club", "Organization")
    github.repository("club/books").teams[github.user("member")] = "read"
    app.accepted = {"metadata": "read", "contents": "write"}
    assert fetch("club/books").people is None
    assert "Members (read)" in fetch("club/books").gap
    app.accepted = None
    assert levels(fetch("club/books")) == {"member": "viewer"}


def test_forks_make_the_list_a_lower_bound(github, app):
    github.repository("chair/club", forks=1)
    assert fetch().visibility == "forked"


def test_a_rename_is_followed_and_a_reused_name_is_not(github, app):
    original = github.repository("chair/club")
    github.rename(original, "book-club")
    assert client.reach("chair/club").name == "chair/book-club"
    github.repository("chair/club", visibility="public")
    assert client.reach("chair/club", original.id).name == "chair/book-club"
    github.repositories.remove(original)
    with pytest.raises(GitHubError, match="another repository"):
        client.reach("chair/club", original.id)


def test_one_token_serves_until_github_ends_it(github, app):
    github.repository("chair/club")
    fetch(), fetch()
    assert len(github.issued) == 1
    github.tokens.clear()
    assert levels(fetch()) == {"chair": "manager"}


@pytest.mark.parametrize(
    ("status", "headers", "wait"),
    [
        (403, lambda: {"x_ratelimit_remaining": 0, "x_ratelimit_reset": int(time.time()) + 600}, 600),
        (403, lambda: {"retry_after": 30}, 30),
        (429, dict, 60),
    ],
)
def test_a_rate_limit_is_obeyed_without_sleeping(github, app, status, headers, wait):
    github.repository("chair/club")
    github.fail(status=status, **headers())
    for _ in range(2):
        with pytest.raises(GitHubError, match="rate limit") as failure:
            fetch()
        assert failure.value.retry_after == pytest.approx(wait, abs=5)
    assert len(github.requests) == 1


def test_a_slow_github_is_given_up_on(github, app, monkeypatch):
    monkeypatch.setattr(rest, "TIMEOUT_SECS", 1)
    github.intercept = lambda request: time.sleep(1.5)
    with pytest.raises(GitHubError, match="did not answer"):
        fetch()


def test_without_the_app_the_token_asks(github):
    github.repository("chair/club", people={"member": "read", "treasurer": "write"})
    with pytest.raises(GitHubError, match="connect github"):
        fetch()
    credentials.store(token=github.personal_token("treasurer"))
    assert set(levels(fetch())) == {"chair", "member", "treasurer"}
    credentials.store(token=github.personal_token("member"))
    assert fetch().people is None


@pytest.mark.parametrize("scopes", ["repo", None])
def test_a_token_that_may_not_see_teams_gives_no_list(github, scopes):
    github.user("club", "Organization")
    github.repository("club/books", people={"chair": "admin"})
    credentials.store(token=github.personal_token("chair", scopes))
    assert fetch("club/books").people is None


def test_no_token_reaches_the_log(github, app, caplog):
    github.repository("chair/club")
    with caplog.at_level(logging.DEBUG), caplog.at_level(logging.DEBUG, "github"):
        fetch()
    assert github.issued[0] not in caplog.text
