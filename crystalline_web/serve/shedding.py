"""Sharing connections among the processes on one port."""

from itertools import cycle

from starlette.types import ASGIApp, Message, Receive, Scope, Send

CLOSE_EVERY = 16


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
