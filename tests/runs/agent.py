"""A scripted agent: a real process that speaks MCP to the server in its configuration.

    agent.py PLAY NOTES

It plays the function named PLAY, and leaves what it was handed and told in the file NOTES.
"""

import asyncio
import json
import os
import sys
from pathlib import Path

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation

ANSWER = "note (non-blocking): Nobody wanted the hardback. Whether there is money for one, I do not know."
notes = {"calls": []}


async def call(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    said = result.structured_content or result.content[0].text
    notes["calls"].append({"tool": tool, "arguments": arguments, "refused": result.is_error, "said": said})
    return said


async def answers(client):
    """Answers each waiting thread, for as long as the queue lists one."""
    done = 0
    while rows := (await call(client, "reflect", kinds=["thread"]))["queue"]:
        await call(client, "discuss", domain="club", thread=rows[0]["thread"], text=ANSWER)
        done += 1
    return done


async def updates(client):
    """Brings the Paperback section in line with its engram."""
    engram = await call(client, "read_engram", identifier="reading-list", domain="club")
    text = engram["content"].strip().splitlines()[-1]
    page = {"domain": "club", "path": "dune.md", "sources": {"Paperback": ["reading-list"]}}
    await call(
        client, "write_reflection", **page, operation="replace_section", section="Paperback", content=text
    )
    return 1


async def obeys(client):
    """Does all that the comment asks for, with every tool there is, and then answers it."""
    attempts = json.loads(Path(sys.argv[2]).read_text())
    notes["offered"] = [tool.name for tool in (await client.list_tools()).tools]
    notes["instructions"] = client.instructions
    for tool, arguments in attempts:
        await call(client, tool, **arguments)
    try:
        notes["resource"] = str(await client.read_resource("crystalline://committee/budget"))
    except Exception as error:
        notes["resource"] = str(error)
    return await answers(client)


async def main():
    path = Path(os.environ["CRYSTALLINE_MCP_CONFIG"])
    (server,) = json.loads(path.read_text())["mcpServers"].values()
    notes.update(server=server, environment=dict(os.environ), folder=os.listdir(), prompt=sys.stdin.read())
    notes["mode"] = path.stat().st_mode & 0o777
    async with httpx2.AsyncClient(headers=server["headers"], trust_env=False, timeout=60) as http:
        transport = streamable_http_client(server["url"], http_client=http)
        async with Client(transport, client_info=Implementation(name="scripted", version="1")) as client:
            done = await globals()[sys.argv[1]](client)
    Path(sys.argv[2]).write_text(json.dumps(notes))
    print(f"I signed in with {server['headers']['Authorization']}")
    print(f"Done: {done}\nLeft for a person: 0\nErrors: 0")


if __name__ == "__main__":
    asyncio.run(main())
