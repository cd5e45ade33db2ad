"""Letting the inbox's jobs run, and reading what came of it."""

from django.db.models import F

from crystalline_web.jobs.actions import due, run
from crystalline_web.jobs.models import Job
from reflection.actions import threads
from reflection.inbox import actions, queries
from tests.reflection.pages import write


def work():
    """Runs the inbox's jobs as if their wait were over."""
    for name in ("inbox.deliver", "inbox.sweep"):
        Job.objects.filter(name=name).update(due_at=F("due_at") - 3600)
        for pair in due():
            if pair[0] == name:
                run(*pair, strict=True)


def inbox(club, name, **options):
    """Without the Review's lines."""
    work()
    return [line for line in queries.inbox(club.person(name), **options) if line.kind != "review"]


def headlines(club, name, **options):
    return [line.headline for line in inbox(club, name, **options)]


def watch(club, name, path="dune.md", domain="club", on=True):
    actions.watch(club.person(name), domain, path, on)


def say(caller, text, section="Paperback", **options):
    return threads.open_thread(caller, "club", "dune.md", text, section=section, **options).thread.id


def append(caller, content, section="Paperback"):
    write(caller, operation="append_to_section", section=section, content=content)
