"""The club's autumn, on the team stack, with an eye on the branch itself."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from reflection.backup import BRANCH
from tests.agents import YES, over_http, said
from tests.processes import eventually
from tests.reflection.pages import DUNE, LINE

PAGE, THREADS = "club/reflections/dune.md", "club/reflections/dune.threads.md"


async def the_treasurer_shares_a_line(club):
    """From a client of the older protocol, which can only be asked over its session."""
    questions = []

    async def answer(_context, question):
        questions.append(question.message)
        return YES

    async with over_http(club.mcp_url, club.token, mode="legacy", elicitation_callback=answer) as agent:
        assert (await said(agent, "search_engrams", query="zebra"))["hits"][0]["domain"] == "committee"
        edit = {"operation": "replace_section", "section": "Paperback", "content": LINE}
        await said(
            agent,
            "write_reflection",
            domain="club",
            path="dune.md",
            **edit,
            sources={"Paperback": ["committee:budget"]},
        )
    return questions


def test_a_new_collaborator_takes_the_page_off_the_branch_until_the_chair_shares_it_again(instance):
    club, books = instance, instance.books
    club.api("PUT", "/domains/club/reflections/dune.md", markdown=DUNE, create=True)

    member = club.signed_in("member")
    member.goto("/d/club/reflection-comment/dune.md?section=Paperback")
    member.locator("main textarea[name=text]").fill("Why don't we buy the hardback?")
    member.get_by_role("button", name="Send").click()
    member.wait_for_url("**/reflection/dune.md*")
    eventually(lambda: THREADS in books.paths(BRANCH))
    assert {one["name"]: one["role"] for one in club.command("users", "list")["users"]}["member"] == "viewer"

    with ThreadPoolExecutor() as beside_the_browser:
        [question] = beside_the_browser.submit(asyncio.run, the_treasurer_shares_a_line(club)).result()
    assert "chair/book-club" in question
    eventually(lambda: LINE in books.read(PAGE, BRANCH).decode())
    assert "committee" not in books.everything(BRANCH)

    assert club.github.add_collaborator(books, "newcomer") == 202
    eventually(lambda: PAGE not in books.paths(BRANCH))
    assert not [path for path in books.paths(BRANCH) if "dune" in path]
    assert "club/reflections/PACT.md" in books.paths(BRANCH)

    member.goto("/d/club/reflection/dune.md")
    expect(member.get_by_text(LINE)).to_be_visible()
    member.goto("/search?q=walrus")
    expect(member.locator("main mark").first).to_have_text("walrus")
    assert member.goto("/d/committee").status == 404

    chair = club.signed_in("chair")
    chair.goto("/d/club/backup")
    expect(chair.get_by_role("heading", name="Held back")).to_be_visible()
    chair.goto("/review")
    expect(chair.get_by_role("heading", name="Cites a domain fewer people read")).to_be_visible()
    chair.get_by_role("link", name="Share on purpose").click()
    chair.get_by_label("Yes, share it with these readers").check()
    chair.get_by_role("button", name="Share it").click()
    expect(chair.get_by_role("link", name="Share on purpose")).to_have_count(0, timeout=15_000)
    eventually(lambda: {PAGE, THREADS} <= set(books.paths(BRANCH)))
    assert LINE in books.read(PAGE, BRANCH).decode()
    assert "hardback?" in books.read(THREADS, BRANCH).decode()
    assert all("/reflections/" in path for path in books.paths(BRANCH))
    assert "holds back dune.md" in club.logs()
