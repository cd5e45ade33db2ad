"""The team stack's own faults: Redis restarts, a worker dies, and two workers want one repository."""

import threading
import time

from reflection.backup import BRANCH
from tests.fake_github.rest import Answer
from tests.processes import eventually


def write(club, domain, name):
    club.api("PUT", f"/domains/{domain}/reflections/{name}.md", markdown=f"# {name}\n", create=True)
    assert name in club.api("GET", f"/domains/{domain}/reflections/{name}.md")["markdown"]
    return f"{domain}/reflections/{name}.md"


def test_work_from_while_redis_was_down_is_done_once_it_is_back(instance):
    instance.kill(instance.redis)
    page = write(instance, "club", "without-redis")
    instance.books.commit({"sci-fi/solaris.md": "# Solaris\n\nThe ocean thinks.\n"})
    assert instance.github.announce("push", instance.books, ref="refs/heads/main") == 202
    instance.start_redis()
    eventually(lambda: page in instance.books.paths(BRANCH), 90)
    eventually(lambda: instance.api("GET", "/search?q=ocean")["hits"])


def test_a_push_that_died_with_its_worker_is_made_by_the_next_and_pushes_take_turns(instance):
    pushing, killed = threading.Event(), threading.Event()

    def hang(request):
        if request.is_push:
            pushing.set()
            killed.wait(60)
            raise Answer(502, "Bad Gateway")

    instance.github.intercept = hang
    page = write(instance, "club", "mid-push")
    assert pushing.wait(60)
    instance.kill(instance.workers.pop())
    instance.github.recover()
    killed.set()
    instance.workers += [instance.start_worker(name) for name in ("second", "third")]
    assert page not in instance.books.paths(BRANCH)
    eventually(lambda: page in instance.books.paths(BRANCH), 90)

    under_way, overlaps = threading.Lock(), []

    def slowly(request):
        if request.is_push:
            overlaps.append(under_way.locked())
            with under_way:
                time.sleep(1.5)

    instance.github.intercept = slowly
    pages = {write(instance, domain, "at-once") for domain in ("club", "sci-fi")}
    eventually(lambda: pages <= set(instance.books.paths(BRANCH)), 90)
    assert overlaps == [False, False]
