"""Access follows the repositories: by webhook, by poll, and through GitHub's bad days."""

import hashlib
import hmac
import time
from urllib.parse import urlencode

import pytest

from crystalline_web import config
from crystalline_web.access import rule
from crystalline_web.access.actions import domains
from crystalline_web.access.facts import Right
from crystalline_web.errors import Conflict
from crystalline_web.github import credentials
from crystalline_web.github.actions import repositories
from crystalline_web.jobs import actions as jobs
from crystalline_web.jobs.models import Job
from tests.fake_github import FakeGitHub


@pytest.fixture
def club(team):
    team.add("committee").work()
    return team


def right(club, name):
    caller = club.person(name)
    return caller.right(caller.snapshot.domains["committee"])


def is_fresh(club):
    domain = club.owner.snapshot.domains["committee"]
    return not rule.stale_repos(club.owner.snapshot, domain, domain, time.time(), asking=True)


def test_a_webhook_opens_and_closes_at_once(club):
    assert (right(club, "treasurer"), right(club, "member")) == (Right.EDITOR, Right.NONE)
    assert club.github.add_collaborator(club.committee, "member", "write") == 202
    club.github.remove_collaborator(club.committee, "treasurer")
    assert not is_fresh(club)
    club.work()
    assert is_fresh(club)
    assert (right(club, "treasurer"), right(club, "member")) == (Right.NONE, Right.EDITOR)


def test_a_lost_webhook_is_made_up_for_within_five_minutes(club):
    club.github.remove_collaborator(club.committee, "treasurer", silently=True)
    jobs.schedule_periodic()
    club.github.requests.clear()
    club.work()
    assert not club.github.requests
    club.wait(250)
    club.work()
    assert right(club, "treasurer") == Right.NONE


def test_a_late_or_repeated_webhook_says_nothing_by_itself(club):
    late = club.github.webhook("member-added", club.committee, member=club.github.user("member").json())
    for _ in range(2):
        assert club.github.deliver(*late) == 202
    assert Job.objects.filter(name="github.readers").count() == 1
    club.work()
    assert right(club, "member") == Right.NONE


def test_an_event_without_a_repository_concerns_them_all_and_anothers_concerns_none(club):
    club.github.announce("repository-publicized", club.books)
    assert is_fresh(club)
    club.committee.teams[club.github.user("member")] = "read"
    club.github.announce("membership-added")
    club.work()
    assert right(club, "member") == Right.VIEWER


def signed(club, body, secret=None, **headers):
    secret = club.github.app.webhook_secret if secret is None else secret
    signature = "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    given = {"Content-Type": "application/json", "X-GitHub-Event": "member", "X-Hub-Signature-256": signature}
    return club.deliver(body, given | headers).status_code


def test_only_a_signed_webhook_counts(club):
    assert signed(club, b"{}", "wrong") == signed(club, b"{}", **{"X-Hub-Signature-256": "é"}) == 403
    assert signed(club, b"[") == signed(club, b"[]") == 422
    assert is_fresh(club)
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert signed(club, urlencode({"payload": '{"a": 1}'}).encode(), **form) == 202
    assert not is_fresh(club)
    credentials.store(webhook_secret="")
    assert signed(club, b"{}", "") == 403


def test_an_outage_takes_nothing_away_for_an_hour_and_ends_by_itself(club):
    jobs.schedule_periodic()
    club.github.fail()
    club.wait(3600)
    club.work()
    assert (right(club, "treasurer"), is_fresh(club)) == (Right.EDITOR, False)
    club.wait(400)
    assert right(club, "treasurer") == Right.NONE
    club.github.recover()
    club.work()
    assert (right(club, "treasurer"), is_fresh(club)) == (Right.EDITOR, True)


def test_a_rate_limit_sets_the_next_try(club):
    club.github.fail(status=403, retry_after=900)
    club.github.add_collaborator(club.committee, "member")
    club.work()
    assert Job.objects.get(name="github.readers").due_at == pytest.approx(time.time() + 900, abs=10)


def test_a_failing_second_page_keeps_the_last_list_and_still_tells_the_visibility(club):
    club.committee.direct = {
        club.github.user(f"reader-{n}"): "read" for n in range(120)
    } | club.committee.direct
    club.committee.visibility = "public"
    club.github.fail(lambda request: request.query.get("page") == "2")
    club.github.announce("repository-publicized", club.committee)
    club.work()
    repo = club.owner.snapshot.domains["committee"].repo
    assert (repo.public, len(repo.collaborators), right(club, "treasurer")) == (True, 2, Right.EDITOR)


def test_a_renamed_repository_is_followed_past_the_reuse_of_its_name(club):
    club.github.rename(club.committee, "board")
    club.github.repository("chair/club-committee", people={"member": "admin"})
    club.github.announce("repository-renamed", club.committee)
    club.work()
    assert club.owner.snapshot.domains["committee"].repo.name == "chair/board"
    assert (right(club, "treasurer"), right(club, "member")) == (Right.EDITOR, Right.NONE)


def test_a_private_domains_repository_stays_private_under_a_new_name(club):
    domains.remove_domain(club.owner, "committee")
    club.github.rename(club.committee, "board")
    club.add("board", origin="chair/board")
    assert club.owner.domain("board").private
    assert not club.person("member").may_open("board")


def test_a_login_that_changes_hands_gives_nothing(club):
    club.github.remove_collaborator(club.committee, "treasurer", silently=True)
    del club.github.users["treasurer"]
    club.github.add_collaborator(club.committee, "treasurer", "admin")
    club.work()
    assert right(club, "treasurer") == Right.NONE


def test_the_ids_of_another_host_are_not_ours(club, tmp_path):
    with FakeGitHub(tmp_path / "other") as other:
        config.store("github.api_url", other.api_url)
        with pytest.raises(Conflict, match="other people's"):
            repositories.refresh(club.owner.snapshot.domains["committee"].repo.id)
        assert right(club, "treasurer") == Right.NONE
        assert not other.requests
