"""The protocol around the tools, with the SDK's client."""

import asyncio

import pytest

from crystalline_web.access.actions import accounts
from tests.agents import MODES, over_http, over_stdio, refused


@pytest.mark.parametrize("mode", MODES)
def test_stdio_needs_no_server(transactional_db, club, mode):
    async def session():
        async with over_stdio("--embedded", mode=mode) as client:
            assert "- committee: Questions for committee" in client.instructions
            assert (await refused(client, "nothing"))["code"] == "not_found"
            await client.list_tools()

    asyncio.run(session())


def test_http(serve, club):
    server = serve()
    token = accounts.issue_token(club.owner, "member")

    async def session(mode):
        async with over_http(server.url, token, mode=mode) as client:
            assert "committee" not in client.instructions
            assert (await refused(client, "nothing"))["code"] == "not_found"
            await client.list_tools()

    for mode in MODES:
        asyncio.run(session(mode))
    assert server.log == ""
