"""An instance as a team runs it: PostgreSQL, Redis, `serve`, web processes, workers and beat, on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from glob import glob
from pathlib import Path

import httpx2
import psycopg
import pytest
import redis

from tests.processes import COMMAND, crystalline, eventually

CELERY = [sys.executable, "-m", "celery", "-A", "crystalline_web"]
# Debian keeps PostgreSQL's server programs off PATH.
_SEARCHED = os.pathsep.join([os.environ["PATH"], *sorted(glob("/usr/lib/postgresql/*/bin"), reverse=True)])
PROGRAMS = {name: shutil.which(name, path=_SEARCHED) for name in ("initdb", "postgres", "redis-server")}


def require_programs():
    if missing := [name for name, found in PROGRAMS.items() if not found]:
        reason = f"the team stack needs PostgreSQL and Redis; not installed: {', '.join(missing)}"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _answers(ask, failure):
    with suppress(failure):
        return ask() or True
    return False


class Stack(ExitStack):
    """Every process has a home of its own. They share the configuration and the state, as on a volume."""

    def __init__(self, folder, github=None):
        super().__init__()
        self.folder, self.github = folder, github
        self.shared = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        self.shared |= {"XDG_CONFIG_HOME": str(folder / "config"), "XDG_STATE_HOME": str(folder / "state")}
        if github:
            self.shared["CRYSTALLINE_GITHUB_API_URL"] = github.api_url

    def environment(self, name):
        (home := self.folder / "homes" / name).mkdir(parents=True, exist_ok=True)
        return self.shared | {"HOME": str(home)}

    def start(self, name, command, **options):
        """In a session of its own, so that stopping it stops what it started."""
        options = {"env": self.environment(name), "cwd": self.folder / "homes" / name} | options
        with (self.folder / f"{name}.log").open("a") as log:
            process = subprocess.Popen(
                command, **{"stdout": log} | options, stderr=log, start_new_session=True
            )
        self.callback(self.kill, process)
        return process

    def kill(self, process):
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()

    def logs(self):
        return "".join(f"--- {path.name}\n{path.read_text()}" for path in sorted(self.folder.glob("*.log")))

    def command(self, *arguments, stdin=""):
        done = crystalline("--json", *map(str, arguments), env=self.environment("shell"), stdin=stdin)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def start_postgres(self):
        data, port = Path(self.enter_context(tempfile.TemporaryDirectory())), free_port()
        options = {"cwd": data}
        if os.geteuid() == 0:
            # PostgreSQL will not run as root.
            shutil.chown(data, "nobody")
            options["user"] = "nobody"
        initdb = [
            PROGRAMS["initdb"],
            "--no-sync",
            "--auth=trust",
            "--username=crystalline",
            "-E",
            "UTF8",
            data,
        ]
        assert self.start("initdb", initdb, **options).wait() == 0, self.logs()
        listen = ["-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        server = self.start("postgres", [PROGRAMS["postgres"], "-D", data, *listen], **options)
        # Its immediate shutdown, which unlike a kill gives back the shared memory.
        self.callback(lambda: server.send_signal(signal.SIGQUIT) or server.wait())
        url = self.shared["DATABASE_URL"] = f"postgres://crystalline@127.0.0.1:{port}/postgres"
        eventually(lambda: _answers(lambda: psycopg.connect(url).close(), psycopg.OperationalError))

    def start_redis(self):
        """Again on the same port, and empty, after `kill(stack.redis)`."""
        url = self.shared.setdefault("REDIS_URL", f"redis://127.0.0.1:{free_port()}")
        listen = ["--bind", "127.0.0.1", "--port", url.rpartition(":")[2], "--save", ""]
        self.redis = self.start("redis", [PROGRAMS["redis-server"], *listen])
        with redis.Redis.from_url(url) as client:
            eventually(lambda: _answers(client.ping, redis.ConnectionError))

    def start_worker(self, name="worker"):
        return self.start(name, [*CELERY, "worker", "--concurrency", "2", "--hostname", name])

    def start_beat(self):
        return self.start("beat", [*CELERY, "beat"])

    def start_server(self, name="serve", *options):
        """Gives what it announced: its `url`, and perhaps the link for the first admin's `setup`."""
        command = [*COMMAND, "serve", "--json", "--http", "127.0.0.1:0", *options]
        line = self.start(name, command, stdout=subprocess.PIPE).stdout.readline()
        assert line, self.logs()
        announced = json.loads(line)
        health = f"{announced['url']}/healthz"
        eventually(lambda: httpx2.get(health, trust_env=False, timeout=60).status_code == 200)
        return announced

    def set_app(self, url):
        """Gives the problems that are left."""
        # It needs Django, which the load benchmark starts only once this stack has a database.
        from tests.fake_github.club import WEBHOOK

        app = self.github.app
        app.webhook_url = url + WEBHOOK
        (key := self.folder / "app.pem").write_text(app.private_key)
        self.command("config", "set", "service.public_url", url)
        given = ("--app-id", app.id, "--private-key", key, "--client-secret", "-", "--webhook-secret", "-")
        return self.command(
            "github", "app", "set", *given, stdin=f"{app.client_secret}\n{app.webhook_secret}\n"
        )["problems"]
