"""One port for Fluid, the API and MCP."""

import gc
import logging
import threading
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, cast

from a2wsgi import WSGIMiddleware
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.urls import get_resolver
from starlette.responses import JSONResponse
from starlette.routing import Router
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crystalline_web import config
from crystalline_web.api.problems import problem_details
from crystalline_web.errors import NotFound, Refusal, TooLarge
from crystalline_web.serve import addresses, instance
from crystalline_web.serve.shedding import Shedding
from crystalline_web.serve.turns import InTurn
lazy from crystalline_web.celery import hurry_jobs
lazy from crystalline_web.mcp.http import Endpoint
lazy from crystalline_web.serve import background

log = logging.getLogger(__name__)


class Application:
    """With `web_only` it has no MCP sessions, watcher or worker, so any number can run side by side."""

    def __init__(self, *, web_only: bool = False) -> None:
        instance.check_key()
        settings.ALLOWED_HOSTS = [
            *settings.ALLOWED_HOSTS,
            *addresses.host_names(config.load().get("service.http")),
        ]
        self.web_only = web_only
        self.indexed = threading.Event()
        django = InTurn(cast(ASGIApp, WSGIMiddleware(cast(Any, WSGIHandler()), workers=8)))
        self._django = Shedding(django) if web_only else django
        self._mcp: ASGIApp = _refusal(NotFound("this process serves the web alone; /mcp is on the main one"))
        self._lifespan = Router(lifespan=self._running).lifespan
        get_resolver().reverse_dict  # noqa: B018  Loads every view now rather than in the first request.

    @asynccontextmanager
    async def _running(self, _app: object) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            if self.web_only:
                self.indexed.set()
            else:
                self.indexed = stack.enter_context(background.in_the_server())
                self._mcp = endpoint = Endpoint(self.indexed)
                await stack.enter_async_context(endpoint.sessions.run())
            if settings.REDIS_URL or not self.web_only:
                hurry_jobs()
            gc.freeze()
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._lifespan(scope, receive, send)
        elif scope["path"] == "/healthz":
            ready = self.indexed.is_set()
            await JSONResponse({"status": "ok" if ready else "starting"}, 200 if ready else 503)(
                scope, receive, send
            )
        else:
            door = self._mcp if scope["path"] in ("/mcp", "/mcp/") else self._web
            await door(scope, receive, _logging(scope, send) if log.isEnabledFor(logging.DEBUG) else send)

    async def _web(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A body is read here, so that a slow client holds no thread and a chunked one has a length."""
        headers = dict(scope["headers"])
        if b"content-length" not in headers and b"transfer-encoding" not in headers:
            return await self._django(scope, receive, send)
        limit, body, more = settings.DATA_UPLOAD_MAX_MEMORY_SIZE, bytearray(), True
        while more:
            if max(len(body), int(headers.get(b"content-length", 0))) > limit:
                return await _refusal(TooLarge(f"a request may have {limit:,} bytes"))(scope, receive, send)
            if (message := await receive())["type"] != "http.request":
                return None
            body += message.get("body", b"")
            more = message.get("more_body", False)

        async def whole() -> Message:
            return {"type": "http.request", "body": bytes(body)}

        kept = [pair for pair in scope["headers"] if pair[0] not in (b"content-length", b"transfer-encoding")]
        return await self._django(
            {**scope, "headers": [*kept, (b"content-length", b"%d" % len(body))]}, whole, send
        )


def _refusal(refusal: Refusal) -> JSONResponse:
    return JSONResponse(problem_details(refusal), refusal.status, media_type="application/problem+json")


def _logging(scope: Scope, send: Send) -> Send:
    """Without the query string, which holds searches and sign-in codes."""
    began = time.perf_counter()

    async def logged(message: Message) -> None:
        if message["type"] == "http.response.start":
            fields = {"method": scope["method"], "path": scope["path"], "status": message["status"]}
            log.debug(
                "request", extra={"fields": fields | {"ms": round((time.perf_counter() - began) * 1000, 1)}}
            )
        await send(message)

    return logged
