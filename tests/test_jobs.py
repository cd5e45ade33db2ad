import time

import pytest

from crystalline_web.jobs import actions
from crystalline_web.jobs.models import Job


@pytest.fixture
def declare(db, monkeypatch):
    jobs = {}
    monkeypatch.setattr(actions, "_declared", jobs)
    monkeypatch.setattr(actions, "declared", lambda: jobs)
    return actions.job


def test_requests_coalesce_and_one_made_during_a_run_gets_its_own(declare):
    runs = []

    @declare("count")
    def count(key):
        runs.append(key)
        assert not actions.run("count", key)
        if len(runs) == 1:
            actions.enqueue("count", key)

    actions.enqueue("count", "a")
    actions.enqueue("count", "a")
    actions.run_due(strict=True)
    assert runs == ["a", "a"] and not Job.objects.exists()


def test_a_failure_waits_longer_each_time_and_keeps_no_message(declare):
    @declare("fail")
    def fail(_key):
        raise ValueError("a secret")

    actions.enqueue("fail")
    waits = []
    for _ in range(3):
        Job.objects.update(due_at=0)
        actions.run_due()
        waits.append(round(Job.objects.get().due_at - time.time()))
    assert waits == [2, 4, 8] and Job.objects.get().error == "ValueError"


def test_a_periodic_job_comes_round_again_and_a_dead_workers_claim_lapses(declare):
    runs = []
    declare("tick", every=300)(runs.append)
    actions.schedule_periodic()
    Job.objects.update(claimed_until=time.time() + 5)
    actions.run_due()
    assert runs == []
    Job.objects.update(claimed_until=time.time() - 1)
    actions.run_due()
    assert runs == [""] and round(Job.objects.get().due_at - time.time()) == 300
