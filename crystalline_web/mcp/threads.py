"""Running the ORM and the disk from the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

# Threads that stay, because each keeps its connection to the database.
_pool = ThreadPoolExecutor(8, thread_name_prefix="mcp")


async def in_thread[Result](work: Callable[[], Result]) -> Result:
    return await asyncio.get_running_loop().run_in_executor(_pool, _as_request, work)


def _as_request[Result](work: Callable[[], Result]) -> Result:
    connection.close_if_unusable_or_obsolete()
    return work()
