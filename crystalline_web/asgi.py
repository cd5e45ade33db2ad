"""The ASGI applications, as factories: `uvicorn --factory crystalline_web.asgi:application`."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from crystalline_web import boot
from crystalline_web.serve import logs

if TYPE_CHECKING:
    from crystalline_web.serve.application import Application


def application() -> Application:
    """Everything. An instance has one such process."""
    return _built(web_only=False)


def web() -> Application:
    """Fluid and the API alone."""
    return _built(web_only=True)


def _built(*, web_only: bool) -> Application:
    # A server calls its factory inside the event loop, where Django refuses to touch the database.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_build, web_only).result()


def _build(web_only: bool) -> Application:
    boot.start()
    logs.configure(os.environ.get(logs.LEVEL_VARIABLE, "info"))
    from django.db import connection

    from crystalline_web.access.actions.settings import record_served_overrides
    from crystalline_web.serve.application import Application

    built = Application(web_only=web_only)
    if not web_only:
        record_served_overrides()
    connection.close()
    return built
