"""Real `crystalline` processes, on the test's own home and database."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from urllib.parse import quote

import httpx2
import pytest
from django.conf import settings
from django.db import connection

from crystalline_web import config

# Each process would otherwise compile the whole project again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

COMMAND = [sys.executable, "-m", "crystalline_web"]


def shared_environment():
    """What a process needs to see this test's committed rows, and to accept its sessions."""
    (config.state_dir() / "secret.key").write_text(settings.SECRET_KEY)
    name = connection.settings_dict["NAME"]
    if connection.vendor == "sqlite":
        return os.environ | {"DATABASE_URL": f"sqlite:///{name}"}
    server, _, query = os.environ["TEST_DATABASE_URL"].partition("?")
    return os.environ | {"DATABASE_URL": f"{server.rpartition('/')[0]}/{quote(name)}?{query}"}


def crystalline(*arguments, env=None, stdin=""):
    """One command, to its end."""
    options = {"capture_output": True, "text": True, "timeout": 120}
    return subprocess.run([*COMMAND, *arguments], env=env or shared_environment(), input=stdin, **options)


def eventually(check, seconds=30):
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


class Server:
    """`crystalline serve` on a free port, ready and indexed once this returns."""

    def __init__(self, log_file, *options, env):
        self._log_file = log_file
        with log_file.open("w") as log:
            # The tests' own process needs this for Playwright. In a server it would hide faults.
            env = {name: value for name, value in env.items() if name != "DJANGO_ALLOW_ASYNC_UNSAFE"}
            command = [*COMMAND, "serve", "--json", "--http", "127.0.0.1:0", *options]
            self.process = subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=log, text=True)
        try:
            line = self.process.stdout.readline()
            assert line, self.log
        except BaseException:
            self.stop()
            raise
        self.announced = json.loads(line)
        self.url = self.announced["url"]
        self.http = httpx2.Client(base_url=self.url, trust_env=False, timeout=60)

    @property
    def log(self):
        return self._log_file.read_text()

    def stop(self):
        """By SIGTERM. Gives the exit code."""
        self.process.terminate()
        try:
            return self.process.wait(40)
        finally:
            self.process.kill()
            self.process.stdout.close()


@pytest.fixture
def serve(transactional_db, tmp_path):
    """`serve(*options, env=None)` starts a Server, which is stopped with the test.

    The cast's passwords are hashed too cheaply for it to accept. Sign in with a token, or with the cookies
    of `club.client(name)`.
    """
    with ExitStack() as running:

        def start(*options, env=None):
            log_file = tmp_path / f"serve-{time.monotonic_ns()}.log"
            server = Server(log_file, *options, env=env or shared_environment())
            running.callback(server.stop)
            running.callback(server.http.close)
            return server

        yield start
