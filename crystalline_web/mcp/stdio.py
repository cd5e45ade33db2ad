"""The server on standard input and output, as the machine owner."""

import asyncio
import gc
import threading
from dataclasses import replace
from typing import Any

from mcp.server.stdio import stdio_server

from crystalline_web.access.caller import Caller, Session
from crystalline_web.mcp import pipes, server
from crystalline_web.serve import background, instance


def run(session: Session) -> None:
    instance.check_key()
    # An unattended session ends at any moment, and would cut a job short.
    works = not (session.unattended or Caller.owner().snapshot.read_only)
    with background.beside_an_agent(run_jobs=works) as indexed:
        asyncio.run(_serve(session, indexed))


async def _serve(session: Session, indexed: threading.Event) -> None:
    built = server.build(lambda _headers, agent: Caller.owner("mcp", replace(session, agent=agent)), indexed)
    gc.freeze()
    gc.enable()
    files: Any = await pipes.Pipes().open() if pipes.are_pipes() else None
    async with stdio_server(files, files) as (incoming, outgoing):
        await built.run(incoming, outgoing, built.create_initialization_options())
