"""Harnesses that hang, fork and fail, leases that are lost, and supervisors that are killed."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from crystalline_web import config, doctor, status_file
from crystalline_web.access import epoch
from crystalline_web.access.actions import accounts, leases
from crystalline_web.access.models import Lease
from crystalline_web.jobs import actions as jobs
from crystalline_web.serve import background
from reflection.runs import actions, diagnosis, due, keeper, queries, tasks
from reflection.runs.models import Run
from tests.processes import COMMAND, crystalline, eventually, shared_environment
from tests.runs.scene import REPORT, alive, ask, begun, reflected, run, shell


@pytest.fixture
def club(transactional_db, club):
    ask(reflected(club))
    return club


@pytest.fixture
def pids(tmp_path):
    (path := tmp_path / "pids").touch()
    return path


def hanging(pids, then="wait"):
    """It leaves a child, and an orphan in a session of its own with an empty environment."""
    escape = "import os; os.fork() and os._exit(0); os.setsid(); print(os.getpid(), flush=True); "
    escape += 'os.execve("/bin/sleep", ["sleep", "90"], {})'
    shell(
        f"echo $$ >> {pids}; sleep 90 & echo $! >> {pids}; {sys.executable} -S -c '{escape}' >> {pids}; "
        f"until [ $(wc -l < {pids}) -ge 3 ]; do sleep 0.02; done; {then}"
    )
    return lambda: len(pids.read_text().split()) >= 3


def state(club):
    return queries.status(club.person("runner"), "club", "reflect")


def let_leases_go_stale():
    with epoch.held():
        Lease.objects.update(expires_at=time.time() - 1)
        epoch.bump()


def test_what_a_run_leaves_is_not_due_until_it_changes(club, pids):
    shell(f"echo $$ >> {pids}; {REPORT}")
    assert [run(club)["outcome"] for _ in range(2)] == ["done", "nothing_due"]
    assert (len(pids.read_text().split()), Run.objects.count(), state(club)["left"]) == (1, 1, 1)
    assert run(club, force=True)["outcome"] == "done"
    ask(club, "And the sequels?")
    assert (state(club)["due"], run(club)["items"], state(club)["left"]) == (1, 1, 2)


def test_a_hung_harness_is_stopped_though_it_ignores_the_request(club, pids):
    shell(f"trap '' TERM; echo $$ >> {pids}; sleep 90 & echo $! >> {pids}; wait")
    began, result = time.monotonic(), run(club, timeout=1.5)
    assert (result["outcome"], "time limit" in result["note"]) == ("failed", True)
    assert pids.read_text() and not alive(pids) and not Lease.objects.exists()
    assert time.monotonic() - began < keeper.GRACE_SECONDS + 20


def test_a_harness_that_forks_and_exits_leaves_nothing_behind(club, pids):
    started = hanging(pids, REPORT)
    assert run(club)["outcome"] == "done"
    assert started() and not alive(pids)


def test_a_killed_keeper_leaves_nothing_behind(club, pids):
    started = hanging(pids, "sleep 2.5; kill -9 $PPID; wait")
    assert run(club)["outcome"] == "failed"
    assert started() and not alive(pids)


def test_a_lost_lease_stops_the_harness(club, pids):
    started = hanging(pids)

    def an_admin_ends_it():
        if started() and (lease := Lease.objects.first()):
            leases.break_lease(club.person("admin"), lease.pk)

    result = run(club, stop=an_admin_ends_it)
    assert (result["outcome"], Run.objects.get().outcome, alive(pids)) == ("expired", "expired", [])


def test_the_lease_is_renewed_while_the_run_goes(club):
    home, held, _, _ = begun(club)
    Lease.objects.update(expires_at=time.time() + 200)
    home.beat(held, "So far, so good.")
    assert Lease.objects.get().expires_at > time.time() + 290
    assert Run.objects.get().log == "So far, so good."


def test_of_two_runners_at_once_one_starts_an_agent(club, pids):
    shell(f"echo $$ >> {pids}; sleep 0.5; {REPORT}")

    def runner(_):
        try:
            return run(club)["outcome"]
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(runner, range(2))) == ["done", "lease_held"]
    assert len(pids.read_text().split()) == 1


def test_a_runner_that_comes_too_late_starts_nothing(club):
    home, held, _, _ = begun(club)
    home.finish(held, "done", "", "", True)
    assert Run.objects.get(number=begun(club)[2]).outcome == "nothing_due"
    assert not Lease.objects.exists() and state(club)["left"] == 1


def test_failures_back_off(club):
    waits = []
    for script in (
        "exit 3",
        "echo I forgot my three lines",
        "printf 'Done: 0\nLeft for a person: 0\nErrors: 1'",
    ):
        shell(script)
        assert run(club, force=True)["outcome"] == "failed"
        waits.append(round(state(club)["retry_in_secs"] / 60))
    assert (waits, run(club)["outcome"]) == ([5, 10, 20], "backing_off")
    assert due.retry_at(Run(failures=99, ended_at=0)) == 6 * 3600
    shell(REPORT)
    assert (run(club, force=True)["outcome"], state(club)["retry_in_secs"]) == ("done", 0)


def supervisor(*arguments):
    command = [*COMMAND, "reflect", *arguments, "--domain", "club"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(command, env=shared_environment(), **pipes)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=["signalled", "killed"])
def test_the_harness_goes_with_its_supervisor(club, pids, number):
    started = hanging(pids)
    with supervisor("run") as process:
        try:
            eventually(started)
            assert [(one.domain, one.readable) for one in status_file.read().runs] == [("club", ("club",))]
        finally:
            process.send_signal(number)
            process.communicate()
    eventually(lambda: not alive(pids))
    if number == signal.SIGTERM:
        assert (process.returncode, Run.objects.get().outcome) == (2, "failed")
        assert not Lease.objects.exists() and not status_file.read().runs
        return
    assert state(club)["state"] == "running"
    let_leases_go_stale()
    assert queries.listed(club.person("chair"), "club")["runs"][0]["outcome"] == "expired"
    tasks.start_due()
    assert (Run.objects.get().outcome, state(club)["state"]) == ("expired", "due")


def test_a_takeover_records_the_old_run_as_expired(club):
    begun(club)
    let_leases_go_stale()
    begun(club, "chair")
    assert list(Run.objects.order_by("id").values_list("outcome", flat=True)) == ["expired", "running"]


def test_watch_survives_an_error_and_a_failure(club):
    config.store("runs.command", "no-such-harness")
    with supervisor("watch", "--interval", "1") as process:
        try:
            assert "not on PATH" in process.stdout.readline()
            shell("exit 1")
            assert "failed" in process.stdout.readline()
            shell(REPORT)
            Run.objects.update(ended_at=0)
            eventually(Run.objects.filter(outcome="done").exists)
        finally:
            process.terminate()
            process.stdout.read()
    assert process.returncode == 0


def test_exit_codes(club):
    shell(REPORT)
    planned = crystalline("reflect", "run", "--dry-run")
    assert (planned.returncode, "would start" in planned.stdout, Run.objects.count()) == (0, True, 0)
    run(club)
    assert crystalline("reflect", "status", "--domain", "club").returncode == 1
    unknown = crystalline("evolve", "prompt", "--domain", "nonesuch")
    assert (unknown.returncode, unknown.stderr) == (2, "error: there is no domain named 'nonesuch'\n")


def test_the_schedule_waits_for_an_account_that_curates(club):
    def errors():
        tasks.start_due()
        jobs.run_due(strict=True)
        return " ".join(one.text for one in diagnosis.findings(doctor.Scope()) if one.level == "error")

    shell(REPORT)
    config.store("runs.reflect", "club")
    config.store("runs.evolve", "club")
    assert "until runs.account" in errors()
    config.store("runs.account", "member")
    assert "member does not curate" in errors()
    assert not Run.objects.exists()
    config.store("runs.account", "runner")
    assert errors() == errors() == ""
    assert sorted(Run.objects.values_list("loop", "account", "outcome")) == [
        ("evolve", "runner", "done"),
        ("reflect", "runner", "done"),
    ]
    accounts.set_role(club.owner, "runner", "viewer")
    assert "runner does not curate" in errors()


def test_an_agents_process_leaves_scheduled_runs_to_a_server(club):
    shell(REPORT)
    config.store("runs.reflect", "club")
    config.store("runs.account", "runner")
    tasks.start_due()
    background._run_jobs_unless_served()
    assert not Run.objects.exists() and ("runs.run", "reflect club") in jobs.due(long=True)


def test_old_runs_are_pruned_but_the_last(club):
    shell(REPORT)
    run(club)
    last = run(club, force=True)["run"]
    Run.objects.update(ended_at=0)
    actions.prune()
    assert [one.number for one in Run.objects.all()] == [last]
