"""Counting the open items for the session hook, which has no database."""

from crystalline_web import status_file
from crystalline_web.access.caller import Caller
from crystalline_web.jobs.actions import enqueue, job

COUNT = "queue.count"
# One count serves all the changes of a busy moment.
_GATHER_SECONDS = 5


def count_soon() -> None:
    enqueue(COUNT, delay=_GATHER_SECONDS)


@job(COUNT, every=300)
def count(_key: str = "") -> None:
    from reflection.queue import queries

    counts = queries.counts(Caller.owner("job"))
    status_file.write(open_items=dict.fromkeys(status_file.read().open_items, 0) | counts)
