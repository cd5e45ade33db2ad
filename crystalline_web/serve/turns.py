"""Letting requests into Django's threads one after another, and sharing connections among processes.

Threads that all have work pass the interpreter's lock around at every query and every file, which costs more
than the requests themselves. So each gets a head start, and only one that takes longer has company.
"""

import asyncio
from itertools import cycle

from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEAD_START_SECONDS = 0.01
CLOSE_EVERY = 16


class InTurn:
    def __init__(self, application: ASGIApp) -> None:
        self._application, self._turn = application, asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._turn:
            answering = asyncio.ensure_future(self._application(scope, receive, send))
            await asyncio.wait([answering], timeout=HEAD_START_SECONDS)
        await answering


class Shedding:
    """Closes a connection now and then, so that the least busy process on the port gets its next.

    Whichever process wakes first accepts a whole burst of connections, and would keep them all.
    """

    def __init__(self, application: ASGIApp) -> None:
        self._application, self._countdown = application, cycle(reversed(range(CLOSE_EVERY)))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def closing(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"connection", b"close")]
            await send(message)

        await self._application(scope, receive, send if next(self._countdown) else closing)
