"""The git cache against real repositories."""

import subprocess
import sys
import threading

import psutil
import pytest

from crystalline_web import config
from crystalline_web.github import client
from crystalline_web.github.errors import GitHubError, PushRejected
from crystalline_web.github.git import Commit, blob_sha

PUSHER = """
from crystalline_web.github import client, git
with client.reach("chair/club").clone("test") as clone:
    clone.push(clone.commit(None, git.Commit("Mine", {"b.md": b"b"})), "other")
"""


@pytest.fixture
def repository(github, app):
    return github.repository("chair/club", {"a.md": "one\n", "link": ("120000", "a.md")})


@pytest.fixture
def clone(repository):
    with client.reach(repository.name).clone("test") as clone:
        yield clone


def test_a_fetch_gives_ordinary_files_alone(clone):
    tree = clone.tree(clone.fetch("main"))
    assert list(tree) == ["a.md"]
    assert clone.blobs([tree["a.md"].sha, "0" * 39 + "1"]) == {blob_sha(b"one\n"): b"one\n"}
    assert clone.fetch("absent") is None


def test_any_name_and_any_bytes_arrive_and_history_tells_them_back(clone, repository):
    odd = {'予算 "x".md': b"\0\xff\r\n", "-rf/:a b.md": b"data 3\ndone\n"}
    head = clone.commit(
        None, Commit("First", odd), Commit("Empty", {}), Commit("Last", {"-rf/:a b.md": None})
    )
    clone.push(head, "other")
    assert repository.files("other") == {'予算 "x".md': b"\0\xff\r\n"}
    history = clone.history(clone.fetch("other", history=True))
    assert [(commit.message, set(commit.changes)) for commit in history] == [
        ("First", set(odd)),
        ("Empty", set()),
        ("Last", {"-rf/:a b.md"}),
    ]
    assert clone.commit(None, *history) == head


def test_a_branch_that_moved_is_not_overwritten(clone, repository):
    seen = clone.fetch("main")
    mine = clone.commit(seen, Commit("Mine", {"a.md": b"mine"}))
    repository.commit({"a.md": "theirs"})
    for replacing in (None, seen):
        with pytest.raises(PushRejected):
            clone.push(mine, "main", replacing=replacing)
    assert repository.read("a.md") == b"theirs"


@pytest.mark.parametrize("damage", ["shallow.lock", "objects", "HEAD"])
def test_a_damaged_cache_mends_itself(repository, damage):
    remote = client.reach(repository.name)
    with remote.clone("test") as clone:
        clone.fetch("main")
    [cache] = (config.state_dir() / "git").glob("*-test")
    for path in list(cache.glob("objects/??/*")) if damage == "objects" else [cache / damage]:
        path.unlink(missing_ok=True)
        path.write_bytes(b"")
    repository.commit({"a.md": "two\n"})
    with remote.clone("test") as clone:
        assert clone.tree(clone.fetch("main"))["a.md"].sha == blob_sha(b"two\n")


def test_the_token_is_in_no_argument_url_file_or_error(github, clone):
    commands = []
    github.intercept = lambda request: commands.extend(
        child.cmdline() for child in psutil.Process().children(recursive=True)
    )
    clone.push(clone.commit(clone.fetch("main"), Commit("Mine", {"b.md": b"b"})), "main")
    [token] = github.issued
    github.fail(status=403, message=token)
    with pytest.raises(GitHubError) as failure:
        clone.fetch("main")
    assert any("push" in command for command in commands)
    stored = [path.read_bytes() for path in config.state_dir().rglob("*") if path.is_file()]
    urls = [(request.path, request.query) for request in github.requests]
    for form in (token, clone._basic):
        assert form not in str([commands, stored, urls, failure.value])


def test_a_push_that_outlives_its_process_keeps_the_next_one_waiting(github, repository):
    pushing, may_end = threading.Event(), threading.Event()
    github.intercept = lambda request: request.is_push and (pushing.set(), may_end.wait(30))
    worker = subprocess.Popen([sys.executable, "-c", PUSHER])
    try:
        assert pushing.wait(60)
    finally:
        worker.kill()
        worker.wait()
    threading.Timer(0.5, may_end.set).start()
    with client.reach(repository.name).clone("test"):
        assert repository.paths("other") == ["b.md"]
