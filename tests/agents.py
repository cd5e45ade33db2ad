"""The SDK's own client, against a real server."""

from contextlib import asynccontextmanager

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult, Implementation

from tests.processes import COMMAND, shared_environment

MODES = ("auto", "legacy")
INFO = Implementation(name="claude-code", version="1")
YES = ElicitResult(action="accept", content={"share": True})


@asynccontextmanager
async def over_http(url, token, headers=(), **options):
    headers = ({"Authorization": f"Bearer {token}"} if token else {}) | dict(headers)
    async with httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http:
        transport = streamable_http_client(f"{url}/mcp", http_client=http)
        async with Client(transport, client_info=INFO, **options) as client:
            yield client


def over_stdio(*arguments, env=None, **options):
    program, *rest = COMMAND
    process = StdioServerParameters(
        command=program, args=[*rest, "mcp", *arguments], env=env or shared_environment()
    )
    return Client(process, client_info=INFO, **options)


async def said(client, tool, /, **arguments):
    """The answer of a call that must succeed."""
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.structured_content
    return result.structured_content


async def refused(client, tool, /, **arguments):
    """The error of a call that must not."""
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result.structured_content
    return result.structured_content["error"]
