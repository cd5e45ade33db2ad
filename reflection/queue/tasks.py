"""Counting the open items for the session hook, which has no database."""

import time

from crystalline_web import status_file
from crystalline_web.access.caller import Caller
from crystalline_web.jobs.actions import job
lazy from reflection.queue import queries, revisions

# A folder can go missing without a new revision, so it counts this often in any case.
_ANYWAY_SECONDS = 300
_counted: list[object] = []


@job("queue.count", every=10)
def count(_key: str = "") -> None:
    owner = Caller.owner("job")
    moment = [revisions.current(), owner.snapshot.epoch.readers, time.time() // _ANYWAY_SECONDS]
    if moment != _counted:
        status_file.write(open_items=dict.fromkeys(status_file.read().open_items, 0) | queries.counts(owner))
        _counted[:] = moment
