"""Letting requests into Django's threads one after another.

Threads that all have work pass the interpreter's lock around at every query and every file, which costs more
than the requests themselves. So each gets a head start, and only one that takes longer has company.
"""

import asyncio

from starlette.types import ASGIApp, Receive, Scope, Send

HEAD_START_SECONDS = 0.01


class InTurn:
    def __init__(self, application: ASGIApp) -> None:
        self._application, self._turn = application, asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._turn:
            answering = asyncio.ensure_future(self._application(scope, receive, send))
            await asyncio.wait([answering], timeout=HEAD_START_SECONDS)
        await answering
