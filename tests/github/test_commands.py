"""Setting GitHub up from the command line, and being told what is missing."""

import io
import json

import pytest

from crystalline_web import config
from crystalline_web.cli.root import run
from crystalline_web.github import credentials
from tests.fake_github.club import WEBHOOK, repositories


@pytest.fixture
def command(db, github, capsys, monkeypatch):
    def command(*arguments, stdin="", code=0):
        monkeypatch.setattr("sys.stdin", io.StringIO(stdin))
        exited, printed = run(list(map(str, arguments))), "".join(capsys.readouterr())
        assert exited == code, printed
        assert not any(secret in printed for secret in [*github.issued, github.app.client_secret])
        return printed

    return command


@pytest.fixture
def key(github, tmp_path):
    (path := tmp_path / "app.pem").write_text(github.app.private_key)
    return path


def test_a_laptop_connects_adds_a_domain_and_shares(command, github, tmp_path):
    books, _ = repositories(github)
    add = ("domain", "add", "club", tmp_path / "club", "--origin", "chair/book-club/club")
    assert "connect github" in command(*add, code=1)
    assert "does not accept" in command("connect", "github", stdin="ghp_wrong\n", code=1)
    assert "Connected as treasurer" in command(
        "connect", "github", stdin=github.personal_token("treasurer") + "\r\n"
    )
    command(*add)
    (tmp_path / "club/new.md").write_text("# New\n")
    assert "added     new.md" in command("origin", "status")
    assert "/pull/1" in command("origin", "share", "club", "--title", "A note")
    books.merge(1)
    assert json.loads(command("origin", "update", "--json"))["domains"][0]["changes"] == []
    github.fail()
    assert "503" in command("origin", "update", code=1)
    assert "503" in command("status")


def test_an_app_that_github_does_not_know_is_not_kept(command, key):
    assert "has no App 1 with this private key" in command(
        "github", "app", "set", "--app-id", 1, "--private-key", key, code=1
    )
    assert (config.load().get("github.app_id"), credentials.load().private_key) == (None, "")


def test_each_missing_thing_is_named_until_none_is(command, github, key, tmp_path):
    app, everything = github.app, dict(github.app.permissions)
    app.permissions = {"metadata": "read", "contents": "read"}
    app.events.remove("member")
    said = command("github", "app", "set", "--app-id", app.id, "--private-key", key)
    for missing in (
        "Contents",
        "Pull requests",
        "event member",
        "--client-secret",
        "--webhook-secret",
        "service.public_url",
    ):
        assert missing in said

    secrets = f"{app.client_secret}\n{app.webhook_secret}\n"
    command("github", "app", "set", "--client-secret", "-", "--webhook-secret", "-", stdin=secrets)
    command("config", "set", "service.public_url", "http://127.0.0.1:1")
    github.user("club", "Organization")
    repository = github.repository("club/books", {"a.md": "# A\n"})
    command("domain", "add", "books", tmp_path / "books", "--origin", "club/books")
    app.events.append("member")
    app.events.remove("membership")
    said = command("doctor", code=1)
    for missing in ("Members (read)", "event membership", f"must be http://127.0.0.1:1{WEBHOOK}"):
        assert missing in said

    app.events.append("membership")
    app.webhook_url, app.accepted, app.permissions = (
        f"http://127.0.0.1:1{WEBHOOK}",
        app.permissions,
        everything,
    )
    assert "yet to accept the organisation permission Members" in command("github", "app", "status", code=1)
    app.accepted, repository.installed = None, False
    assert "App is not installed" in command("github", "app", "status", code=1)
    repository.installed, app.suspended = True, True
    assert "suspended" in command("github", "app", "status", code=1)
    app.suspended = False
    assert "club/books: private" in command("github", "app", "status")
