"""The `serve` process, from binding its port to its last job."""

import asyncio
import logging
import signal
import socket
from collections.abc import Callable
from typing import Any

import uvicorn
from uvicorn.supervisors import Multiprocess

from crystalline_web import asgi, boot, config
from crystalline_web.errors import Unavailable
from crystalline_web.serve import addresses
from crystalline_web.serve.options import override
lazy from crystalline_web.serve import instance

log = logging.getLogger(__name__)


def serve(address: str | None, on_ready: Callable[[str], object], *, web_only: bool = False) -> None:
    """Serve until SIGTERM or Ctrl-C. `on_ready` gets the URL, in a thread, once the first index is done."""
    listener, url = _listen(address)
    application = asgi.web() if web_only else asgi.application()
    server = uvicorn.Server(uvicorn.Config(application, **_options()))

    async def announce() -> None:
        while not (server.started and application.indexed.is_set()):
            await asyncio.sleep(0.02)
        try:
            await asyncio.to_thread(on_ready, url)
        except Exception:
            log.exception("the server is up, but could not say so")

    async def run() -> None:
        announcing = asyncio.create_task(announce())
        await server.serve([listener])
        announcing.cancel()

    # Once it has shut down, uvicorn raises the signal again for whoever handled it before.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    with asyncio.Runner(loop_factory=server.config.get_loop_factory()) as runner:
        runner.run(run())
    if not server.started:
        raise Unavailable("the server could not start; the log above says where")


def serve_web_processes(address: str | None, on_ready: Callable[[str], object], count: int) -> None:
    """Several web-only processes on one port. One that dies is replaced."""
    listener, url = _listen(address)
    boot.start()
    instance.check_key()
    options = uvicorn.Config("crystalline_web.asgi:web", factory=True, workers=count, **_options())
    on_ready(url)
    Multiprocess(options, sockets=[listener]).run()


def _listen(address: str | None) -> tuple[socket.socket, str]:
    if address:
        override("service.http", address)
    wanted = config.load().get("service.http")
    listener = addresses.listen(wanted)
    if wanted.endswith(":0"):
        override("service.http", f"{wanted.removesuffix(':0')}:{listener.getsockname()[1]}")
    return listener, addresses.url(config.load().get("service.http"))


def _options() -> dict[str, Any]:
    return {
        "log_config": None,
        "access_log": False,
        "server_header": False,
        "ws": "none",
        "lifespan": "on",
        "forwarded_allow_ips": ["127.0.0.1", "::1", *config.load().get("service.proxies")],
        # Longer than a proxy keeps an idle connection, so that it never reuses one that is being closed.
        "timeout_keep_alive": 75,
        "timeout_graceful_shutdown": 10,
    }
