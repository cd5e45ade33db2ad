"""An MCP server for one local run, on a free loopback port.

So a run needs no running server, and its harness never gets the database's address or this machine's rights.
"""

import asyncio
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from crystalline_web.errors import Unavailable
from crystalline_web.mcp.http import Endpoint


@contextmanager
def serving(credential: str) -> Iterator[str]:
    """Gives its URL. It lets in this one credential and nothing else."""
    indexed, ready = threading.Event(), threading.Event()
    indexed.set()
    endpoint, wanted = Endpoint(indexed), f"Bearer {credential}".encode()

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        given = Headers(scope=scope).get("authorization", "").encode()
        await (endpoint if secrets.compare_digest(given, wanted) else Response(status_code=401))(
            scope, receive, send
        )

    options = uvicorn.Config(
        application, log_config=None, access_log=False, lifespan="off", ws="none", timeout_graceful_shutdown=2
    )
    server = uvicorn.Server(options)

    async def serve(listener: socket.socket) -> None:
        async with endpoint.sessions.run():
            ready.set()
            await server.serve([listener])

    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        thread = threading.Thread(target=lambda: asyncio.run(serve(listener)), daemon=True)
        thread.start()
        try:
            if not ready.wait(30):
                raise Unavailable("the run's MCP server did not start")
            yield url
        finally:
            server.should_exit = True
            thread.join(10)
