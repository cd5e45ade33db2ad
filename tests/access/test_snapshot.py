"""What was worked out about the readers is kept until they change, and no longer."""

import time

import pytest

from crystalline_web.access import epoch, impact
from crystalline_web.access.actions import grants, leases, repositories
from crystalline_web.access.actions.repositories import Listed
from crystalline_web.access.caller import Caller, Session
from crystalline_web.domains.models import Domain, Repository
from crystalline_web.errors import Unauthenticated


def test_a_lease_holds_at_once_and_keeps_what_was_worked_out(club, django_assert_num_queries):
    def fresh():
        with django_assert_num_queries(4):
            snapshot = Caller.owner().snapshot
        assert snapshot.memo is memo
        return snapshot

    chair = club.person("chair")
    memo = chair.snapshot.memo
    taken = leases.take_lease(chair, "club", "reflect")
    (first,) = fresh().leases
    assert not club.agent("chair").may_open("committee")
    leases.renew_lease(chair, "club", "reflect", taken.token)
    assert fresh().leases[0].expires_at > first.expires_at
    leases.release_lease(chair, "club", "reflect", taken.token)
    assert fresh().leases == ()
    assert club.agent("chair").may_open("committee")
    with pytest.raises(Unauthenticated):
        Caller.bearer(taken.credential, "mcp", Session())


def test_only_an_answer_with_news_drops_what_was_worked_out(club):
    def is_news(**changed):
        memo, now = club.owner.snapshot.memo, time.time()
        answer.update(changed)
        repositories.record_repository(row.pk, asked_at=now, **answer)
        assert club.owner.snapshot.heard[row.pk].seen_at == now
        return club.owner.snapshot.memo is not memo

    row = Repository.objects.create(host="github.com", name="club/books")
    Domain.objects.filter(name="club").update(repository=row)
    epoch.bump()
    answer = {"github_id": 7, "name": "club/books", "visibility": "private", "collaborators": None}
    assert is_news() and not is_news()
    assert is_news(collaborators=[]) and not is_news()
    assert is_news(collaborators=[Listed(1, "ann", "viewer")]) and not is_news()
    assert is_news(visibility="public") and is_news(github_id=8) and is_news(name="club/novels")
    assert club.owner.domain("club").repo.name.endswith("club/novels")

    before = club.owner.snapshot
    repositories.doubt_repositories([row.pk])
    after = club.owner.snapshot
    assert after.memo is before.memo and after.heard[row.pk].doubted_at > before.heard[row.pk].doubted_at


def test_a_change_that_is_only_tried_out_costs_the_readers_nothing(club):
    before = club.owner.snapshot
    for name in ("member", "guest", "member"):
        impact.rehearse(
            club.owner, lambda one, name=name: grants.set_member(one, "committee", name, "viewer")
        )
        assert club.owner.snapshot is before
        assert not club.person(name).may_open("committee")
