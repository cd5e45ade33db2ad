"""The club's conversations with its agents: the SDK's client, both protocol generations, both transports."""

import asyncio
import json
import os
import pty
import subprocess
import threading

import pytest
from mcp import Client
from mcp.types import ElicitationCapability, ElicitResult, ErrorData, UrlElicitationCapability

from crystalline_web.access.actions import accounts, leases
from crystalline_web.mcp import asking, server
from reflection.actions import threads
from tests.agents import MODES, YES, over_http, over_stdio, refused, said
from tests.club import SECRET
from tests.processes import COMMAND, crystalline, shared_environment
from tests.reflection.pages import DUNE, LINE, newcomer, section, write

TOO_WIDE = (
    "this source is in a domain fewer people may read than this page's domain; leave out the source and "
    "every sentence drawn from it, since the check sees only named sources, or write that text on a page in "
    "that domain instead"
)
CANNOT_ASK = "A person who may read that domain can share it from a client that can ask"
NO = ElicitResult(action="decline")
NOT_A_YES = [
    NO,
    ElicitResult(action="cancel"),
    ElicitResult(action="decline", content={"share": True}),
    ElicitResult(action="accept"),
    ElicitResult(action="accept", content={}),
    ElicitResult(action="accept", content={"share": False}),
    ElicitResult(action="accept", content={"share": "true"}),
    ElicitResult(action="accept", content={"share": 1}),
]


def adding(source, content=LINE):
    page = {"domain": "club", "path": "dune.md", "operation": "append_to_section", "section": "Paperback"}
    return page | {"content": content, "sources": {"Paperback": [source]}}


BUDGET = adding("committee:budget")


class Person:
    """Whoever sits behind the client."""

    def __init__(self):
        self.reply, self.meanwhile, self.asked = NO, None, []

    async def __call__(self, _context, params):
        self.asked.append(params)
        if self.meanwhile:
            self.meanwhile, happen = None, self.meanwhile
            await asyncio.to_thread(happen)
        return self.reply


@pytest.fixture
def dune(transactional_db, club):
    write(club.owner, markdown=DUNE)
    return club


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_clubs_year(serve, dune, transport, mode):
    club, person = dune, Person()
    options = {"mode": mode, "elicitation_callback": person}
    question = threads.open_thread(
        club.person("member"), "club", "dune.md", "Why not the hardback?"
    ).thread.id
    if transport == "http":
        running = serve()
        tokens = {name: accounts.issue_token(club.owner, name) for name in ("treasurer", "chair")}
        leases.take_lease(club.person("chair"), "club", "reflect")
        agent = over_http(running.url, tokens["treasurer"], **options)
        run = over_http(running.url, tokens["chair"], {"X-Crystalline-Run-Domain": "club"}, **options)
    else:
        agent, run = over_stdio(**options), over_stdio("--unattended", "--domain", "club", **options)

    async def year():
        async with agent as attended, run as alone:
            assert attended.protocol_version == ("2025-11-25" if mode == "legacy" else "2026-07-28")
            await the_guest_is_in_the_way(club, attended, person)
            await the_run_is_no_deputy(club, alone, person, question)
            await only_a_yes_shares(club, attended, person)
            await a_yes_is_for_what_was_asked(club, attended, person)
            await the_line_is_shared(club, attended, person, question)

    asyncio.run(year())
    line = section(club, "member", "Paperback")
    assert LINE in line.text and (line.sources, line.hidden_sources, line.disclosed) == ((), 1, ())
    (given,) = section(club, "chair", "Paperback").disclosed
    assert given.by == ("treasurer" if transport == "http" else "owner")
    assert transport == "stdio" or running.log == ""


async def the_guest_is_in_the_way(club, agent, person):
    before = club.bytes_on_disk()
    error = await refused(
        agent, "write_reflection", **adding("sci-fi:dune-sequels", "There are five sequels.")
    )
    assert error["code"] == "source_too_wide" and club.bytes_on_disk() == before
    assert "guest" not in error["message"] + person.asked.pop().message
    other_way = {"markdown": "## Next\n\nSolaris follows.\n", "sources": {"Next": ["club:reading-list"]}}
    assert (await said(agent, "write_reflection", domain="sci-fi", path="next.md", **other_way))["created"]
    assert not person.asked


async def the_run_is_no_deputy(club, run, person, question):
    person.reply = YES
    assert "- club:" in run.instructions and "committee" not in run.instructions
    assert "delete_engram" not in [tool.name for tool in (await run.list_tools()).tools]
    assert [one["name"] for one in (await said(run, "list_domains"))["domains"]] == ["club"]
    assert (await said(run, "search_engrams", query="zebra fund"))["total"] == 0
    assert (await refused(run, "read_engram", identifier="crystalline://committee/budget"))[
        "code"
    ] == "not_found"
    assert (await refused(run, "read_reflection", domain="sci-fi"))["code"] == "not_found"
    assert (await refused(run, "write_reflection", **BUDGET))["code"] == "not_found"
    error = await refused(run, "write_engram", domain="committee", title="Note", content="x")
    assert error == {"code": "outside_run", "message": "this run works on club and cannot write to committee"}
    text = "note (non-blocking): Whether there is money for one is not something I know."
    thread = await said(run, "discuss", domain="club", action="answer", thread=question, text=text)
    assert (thread["status"], thread["waiting_on"]) == ("open", "people") and not person.asked


async def only_a_yes_shares(club, agent, person):
    before = club.bytes_on_disk()
    for person.reply in NOT_A_YES:
        assert (await refused(agent, "write_reflection", **BUDGET))["code"] == "source_too_wide"
    assert (await refused(agent, "write_reflection", **adding("house-rules", SECRET)))[
        "code"
    ] == "copied_text"
    assert club.bytes_on_disk() == before and len(person.asked) == len(NOT_A_YES) + 1
    first = person.asked[0]
    assert first.message.startswith("Share text from committee on a page more people may read?")
    assert LINE in first.message and "The club waited for the reprint." in first.message
    box = {"type": "boolean", "title": "Yes, share it with these readers", "default": False}
    assert first.requested_schema["properties"] == {"share": box}


async def a_yes_is_for_what_was_asked(club, agent, person):
    person.reply, person.meanwhile = YES, lambda: newcomer(club)
    before = club.bytes_on_disk()
    error = await refused(agent, "write_reflection", **BUDGET)
    assert error["code"] == "readers_changed" and club.bytes_on_disk() == before
    edit = {"operation": "append_to_section", "section": "Paperback", "content": "It came in May."}
    person.meanwhile = lambda: write(club.person("guest"), **edit)
    assert (await refused(agent, "write_reflection", **BUDGET))["code"] == "source_too_wide"
    assert LINE not in club.path("club", "reflections/dune.md").read_text()


async def the_line_is_shared(club, agent, person, question):
    await said(agent, "write_reflection", **BUDGET)
    await said(agent, "discuss", domain="club", thread=question, text="The page says why now.")
    person.asked.clear()
    await said(agent, "write_reflection", **adding("committee:budget", "It is so every year."))
    assert not person.asked


def test_every_door_that_cannot_ask_gives_the_same_refusal(serve, dune):
    running, token = serve(), accounts.issue_token(dune.owner, "treasurer")
    before, person = dune.bytes_on_disk(), Person()
    links_only = ElicitationCapability(url=UrlElicitationCapability())
    clients = [over_stdio("--embedded")]
    for mode in MODES:
        clients.append(over_http(running.url, token, mode=mode))
        asks_by_link = {"elicitation_callback": person, "elicitation_capabilities": links_only}
        clients.append(over_http(running.url, token, mode=mode, **asks_by_link))

    async def refusal(client):
        async with client as agent:
            return await refused(agent, "write_reflection", **BUDGET)

    one_shot = crystalline("tool", "write_reflection", json.dumps(BUDGET), "--as", "treasurer")
    expected = {"code": "source_too_wide", "message": f"{TOO_WIDE}. {CANNOT_ASK}"}
    assert (one_shot.returncode, json.loads(one_shot.stdout)) == (1, {"error": expected})
    assert [asyncio.run(refusal(client)) for client in clients] == [expected] * len(clients)
    assert dune.bytes_on_disk() == before and not person.asked


def test_the_one_shot_asks_on_a_terminal(dune):
    for typed, code in ((b"\n", 1), (b"y\n", 0)):
        ours, theirs = pty.openpty()
        os.write(ours, typed)
        command = [*COMMAND, "tool", "write_reflection", json.dumps(BUDGET), "--as", "treasurer"]
        done = subprocess.run(
            command, env=shared_environment(), stdin=theirs, stderr=theirs, stdout=subprocess.PIPE
        )
        shown = os.read(ours, 65536).decode()
        os.close(ours), os.close(theirs)
        assert done.returncode == code and LINE in shown and "[y/N]" in shown
        assert (LINE in section(dune, "member", "Paperback").text) == (code == 0)


@pytest.fixture
def in_process(dune, monkeypatch):
    """The treasurer's server, where the test can turn its clock."""

    async def inline(work):
        return work()

    monkeypatch.setattr(server, "in_thread", inline)
    indexed = threading.Event()
    indexed.set()
    return server.build(lambda _headers, _agent: dune.agent("treasurer"), indexed)


@pytest.mark.parametrize("mode", MODES)
def test_a_yes_that_comes_too_late_is_none(dune, in_process, monkeypatch, mode):
    monkeypatch.setattr(asking, "WAIT_SECONDS", 0.05)

    async def slow(_context, _params):
        await asyncio.sleep(0.2)
        return YES

    async def call():
        async with Client(in_process, mode=mode, elicitation_callback=slow) as agent:
            return await refused(agent, "write_reflection", **BUDGET)

    before = dune.bytes_on_disk()
    assert asyncio.run(call())["code"] == "source_too_wide" and dune.bytes_on_disk() == before


def test_a_client_that_fails_to_ask_is_refused(dune, in_process):
    async def broken(_context, _params):
        return ErrorData(code=-32603, message="no window")

    async def call():
        async with Client(in_process, mode="legacy", elicitation_callback=broken) as agent:
            return await refused(agent, "write_reflection", **BUDGET)

    assert asyncio.run(call())["code"] == "source_too_wide"


def test_a_forged_or_replayed_answer_writes_nothing(dune, in_process):
    async def calls():
        async with Client(in_process, elicitation_callback=Person()) as agent:

            async def send(arguments, state):
                reply = {
                    "input_responses": {"share": YES},
                    "request_state": state,
                    "allow_input_required": True,
                }
                return await agent.session.call_tool("write_reflection", arguments, **reply)

            before = dune.bytes_on_disk()
            state = (await send(BUDGET, None)).request_state
            others = [BUDGET | {"content": "Something else."}, BUDGET | {"path": "other.md"}]
            for arguments, sent in [(BUDGET, ""), (BUDGET, state[:-2]), *((one, state) for one in others)]:
                assert (await send(arguments, sent)).structured_content["error"]["code"] == "source_too_wide"
            assert dune.bytes_on_disk() == before
            assert not (await send(BUDGET, state)).is_error
            before = dune.bytes_on_disk()
            assert (await send(BUDGET, state)).is_error and dune.bytes_on_disk() == before

    asyncio.run(calls())


def test_the_api_takes_a_yes_from_a_browser_alone(club):
    write(club.owner, markdown=DUNE)
    url, body = "/api/v1/domains/club/reflections/dune.md", {key: BUDGET[key] for key in list(BUDGET)[2:]}
    browser = club.client("treasurer")
    token = {"Authorization": f"Bearer {accounts.issue_token(club.owner, 'treasurer')}"}
    assert "basis" not in browser.put(url, body, "application/json", headers=token).json()
    asked = browser.put(url, body, "application/json").json()
    assert (asked["code"], asked["detail"]) == ("source_too_wide", TOO_WIDE) and LINE in asked["question"]
    body["basis"] = asked["basis"]
    assert browser.put(url, body, "application/json", headers=token).status_code == 403
    assert browser.put(url, body, "application/json").status_code == 200

    reflection = "/api/v1/domains/club/reflection"

    def too_wide():
        items = browser.get(f"{reflection}/review").json()["items"]
        return [one for one in items if one["what"] == "source_too_wide"]

    def item():
        (found,) = too_wide()
        return {key: found[key] for key in ("path", "section", "basis")}

    newcomer(club)
    stale = item()
    newcomer(club, "latecomer")
    assert (
        browser.post(f"{reflection}/disclose", stale, "application/json").json()["code"] == "readers_changed"
    )
    assert (
        browser.post(f"{reflection}/disclose", item(), "application/json", headers=token).status_code == 403
    )
    assert (
        browser.post(f"{reflection}/disclose", item(), "application/json").json()["disclosed"]["by"]
        == "treasurer"
    )
    assert too_wide() == []
