"""The `serve` process."""

import asyncio
import json
import logging
import os
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from crystalline_web import config
from crystalline_web.access.actions import accounts
from crystalline_web.jobs import actions as jobs
from crystalline_web.jobs.models import Job
from crystalline_web.serve import addresses, instance, logs
from crystalline_web.serve.shedding import CLOSE_EVERY
from crystalline_web.serve.turns import InTurn
from tests.processes import crystalline, eventually, shared_environment

LEASE = "/api/v1/domains/club/leases/reflect"


def test_a_first_start_needs_nothing_and_ends_cleanly(serve):
    server = serve(env=dict(os.environ))
    assert server.http.get("/healthz").json() == {"status": "ok"}
    assert server.announced["setup"].startswith(f"{server.url}/setup?key=")
    assert server.stop() == 0
    assert server.log == ""


def test_one_port_serves_every_door(serve, club):
    token = accounts.issue_token(club.owner, "chair")
    bearer = {"Authorization": f"Bearer {token}"}
    server = serve("--log-level", "debug")
    assert server.announced["setup"] is None

    chunked = iter([b'{"runner": ', b'"in pieces"}'])
    assert server.http.post(f"{LEASE}?secret=hush", content=chunked, headers=bearer).status_code == 200
    with socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2]))) as raw:
        raw.sendall(b"POST /login HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999999\r\n\r\n")
        assert raw.recv(100).startswith(b"HTTP/1.1 413")

    assert server.http.post("/mcp", json={}).status_code == 401
    assert server.http.post("/mcp", json={}, headers=bearer | {"Host": "elsewhere.test"}).status_code == 421
    foreign = bearer | {"Origin": "http://elsewhere.test"}
    assert server.http.post("/mcp", json={}, headers=foreign).status_code == 403
    assert server.http.get("/api/v1/openapi.json", headers={"Host": "elsewhere.test"}).status_code == 400

    # Work that another process left as a row is found by the sweep.
    for name in jobs.declared():
        jobs.enqueue(name)
    asked = time.time()
    eventually(lambda: not Job.objects.filter(due_at__lte=asked).exists())

    assert server.stop() == 0
    entries = [json.loads(line) for line in server.log.splitlines()]
    assert (LEASE, 200) in [(one.get("path"), one.get("status")) for one in entries]
    assert token not in server.log and "hush" not in server.log


def test_web_processes_share_a_port_and_have_no_mcp(serve, club):
    server = serve("--web-only", "--workers", "2", "--read-only")
    bearer = {"Authorization": f"Bearer {accounts.issue_token(club.owner, 'chair')}"}
    assert server.http.post(LEASE, headers=bearer).json()["detail"] == "this server is read-only"
    assert server.http.post("/mcp", json={}, headers=bearer).status_code == 404
    answers = [server.http.get("/login") for _ in range(CLOSE_EVERY)]
    assert {one.status_code for one in answers} == {200}
    assert [one.headers.get("connection") for one in answers].count("close") == 1
    assert server.stop() == 0


def test_another_key_is_refused_until_it_is_adopted(serve):
    instance.check_key()
    env = shared_environment()
    (config.state_dir() / "secret.key").write_text("another key " * 6)
    refused = crystalline("serve", "--http", "127.0.0.1:0", env=env)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert refused.stderr.startswith("error: this database belongs to another secret key")
    assert serve("--adopt-key", "--web-only", env=env).http.get("/healthz").status_code == 200


def test_a_taken_port_is_one_plain_message():
    with addresses.listen("127.0.0.1:0") as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        refused = crystalline("serve", "--http", address, env=dict(os.environ))
    assert refused.returncode == 1
    assert refused.stderr.startswith(f"error: cannot listen on {address}: address already in use;")


def test_host_names_follow_the_address():
    assert addresses.host_names("192.0.2.7:80") == ["192.0.2.7"]
    assert addresses.host_names("[2001:db8::7]:80") == ["[2001:db8::7]"]
    everywhere = addresses.host_names("0.0.0.0:80")
    assert {socket.gethostname(), "127.0.0.1"} <= set(everywhere) and "*" not in everywhere
    assert addresses.url("[::]:80") == "http://127.0.0.1:80"


@pytest.mark.parametrize("logger", ["crystalline_web.jobs", "celery.app.trace", "django.request"])
def test_a_log_line_holds_no_text_of_an_error_and_no_secret(logger):
    try:
        raise KeyError("the zebra fund")
    except KeyError as error:
        values = (error, "cmt_" + "x" * 40, "postgres://club:hunter2@db/club")
        record = logging.LogRecord(logger, logging.ERROR, "", 0, "failed: %r %s %s", values, sys.exc_info())
    entry = logs.entry(record)
    assert entry["error"] == "KeyError" and "test_serve.py" in entry["frames"][0]
    assert not any(secret in json.dumps(entry) for secret in ("zebra", "xxxx", "hunter2"))


def test_a_slow_request_keeps_no_other_from_its_turn():
    async def story():
        released, order = asyncio.Event(), []

        async def application(scope, _receive, _send):
            await released.wait() if scope == "slow" else released.set()
            order.append(scope)

        door = InTurn(application)
        await asyncio.wait_for(asyncio.gather(door("slow", None, None), door("quick", None, None)), 30)
        return order

    with ThreadPoolExecutor() as pool:
        assert pool.submit(asyncio.run, story()).result() == ["quick", "slow"]
