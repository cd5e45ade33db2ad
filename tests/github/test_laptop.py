"""A laptop with no server: the agent's own process keeps a team domain current."""

import asyncio

from crystalline_web import config
from tests.agents import over_stdio, said
from tests.club import engram_text


def test_the_stdio_process_polls(transactional_db, team):
    config.store("github.poll_secs", 1)
    team.add("club")

    async def wait_for_it():
        async with over_stdio() as agent, asyncio.timeout(60):
            team.books.commit({"club/solaris.md": engram_text("Solaris", "The ocean thinks.")})
            while not (found := await said(agent, "search_engrams", query="ocean"))["hits"]:
                await asyncio.sleep(0.2)
            return found["hits"][0]["permalink"]

    assert asyncio.run(wait_for_it()) == "solaris"
