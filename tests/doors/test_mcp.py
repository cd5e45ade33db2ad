"""The protocol around the tools: who gets in, what they are told, and what goes on beside them."""

import asyncio
import base64
import json
import os
import subprocess

import pytest
from mcp import MCPError

from crystalline_web import config
from crystalline_web.access.actions import accounts, grants, leases
from crystalline_web.accounts.models import Token
from crystalline_web.jobs import actions as jobs
from crystalline_web.jobs.models import Job
from crystalline_web.mcp import describing
from tests.agents import MODES, over_http, over_stdio, refused, said
from tests.club import SECRET, engram_text
from tests.processes import COMMAND, crystalline, eventually

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
ACCEPT = {"Accept": "application/json, text/event-stream"}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def test_the_instructions_are_this_callers(club):
    assert "- committee: Questions for committee" in describing.instructions(club.agent("chair"))
    assert "committee" not in describing.instructions(club.agent("member"))
    guest = describing.instructions(club.agent("guest"))
    assert "pages, and no engrams, of: club" in guest and "Questions for" not in guest
    assert "writes only in club" in describing.instructions(club.run())


def test_stdio_watches_and_works_when_no_server_does(transactional_db, club):
    club.put("club", "early.md", engram_text("Early", "Saved before any quokka came."))
    club.put("club", "assets/dot.png", b"\x89PNG\x00")
    Job.objects.all().delete()
    (scan,) = (name for name in jobs.declared() if "scan" in name)
    jobs.enqueue(scan)
    asked = Job.objects.get().due_at

    async def session():
        async with over_stdio() as agent:
            result = await agent.call_tool("search_engrams", {"query": "quokka"})
            assert result.structured_content["total"] == 1
            assert json.loads(result.content[0].text) == result.structured_content
            assert (
                (await agent.call_tool("skills", {"name": "crystalline-routing"}))
                .content[0]
                .text.startswith("---")
            )

            assert "skill://crystalline-routing/SKILL.md" in [
                one.uri for one in (await agent.list_resources()).resources
            ]
            (image,) = (await agent.read_resource("crystalline://club/assets/dot.png")).contents
            assert (base64.b64decode(image.blob), image.mime_type) == (b"\x89PNG\x00", "image/png")

            club.put("club", "late.md", engram_text("Late", "Another quokka."))
            async with asyncio.timeout(30):
                while (await said(agent, "search_engrams", query="quokka"))["total"] < 2:
                    await asyncio.sleep(0.1)
            eventually(lambda: not Job.objects.filter(name=scan, due_at__lte=asked).exists())

            lease = leases.take_lease(club.owner, "club", "reflect")
            limited = await said(agent, "list_domains")
            assert len(limited["domains"]) == 1 and limited["notice"].startswith("A run is working on club")
            leases.release_lease(club.owner, "club", "reflect", lease.token)
            assert "notice" not in await said(agent, "list_domains")

    asyncio.run(session())


def test_stdio_on_a_fresh_machine_outlives_bad_lines_and_ends_with_its_input():
    def send(line):
        process.stdin.write(line + b"\n")
        process.stdin.flush()

    def request(method, params):
        send(json.dumps(PING | {"method": method, "params": params}).encode())
        return next(reply for reply in map(json.loads, process.stdout) if reply.get("id") == 1)

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "mcp", "--read-only"], **pipes) as process:
        assert "no domain for you yet" in request("initialize", HELLO)["result"]["instructions"]
        for line in (
            b'{"jsonrpc": "2.0", "method": "notifications/initialized"}',
            b"",
            b"{",
            b"\xff\xfe",
            b"[]",
        ):
            send(line)
        added = request("tools/call", {"name": "add_domain", "arguments": {"domain": "notes"}})
        assert added["result"]["structuredContent"]["error"]["message"] == "this server is read-only"
        process.stdin.close()
        assert process.wait(20) == 0


def test_over_http_rights_are_those_of_this_moment(serve, club):
    server = serve()

    async def session(mode):
        grants.set_member(club.owner, "committee", "member", "viewer")
        async with over_http(server.url, accounts.issue_token(club.owner, "member"), mode=mode) as agent:
            assert SECRET in (await agent.read_resource("crystalline://committee/budget")).contents[0].text
            grants.remove_member(club.owner, "committee", "member")
            assert (await refused(agent, "read_engram", identifier="Budget"))["code"] == "not_found"
            with pytest.raises(MCPError, match="there is no domain named 'committee'"):
                await agent.read_resource("crystalline://committee/budget")
            accounts.revoke_token(club.owner, "member", Token.objects.get().pk)
            with pytest.raises(MCPError):
                await agent.call_tool("list_domains")

    for mode in MODES:
        asyncio.run(session(mode))

    def post(token, message, **headers):
        bearer = {"Authorization": f"Bearer {token}"} if token else {}
        return server.http.post("/mcp", json=message, headers=ACCEPT | bearer | headers)

    chair, runner = (accounts.issue_token(club.owner, name) for name in ("chair", "runner"))
    opened = {
        "mcp-session-id": post(chair, PING | {"method": "initialize", "params": HELLO}).headers[
            "mcp-session-id"
        ]
    }
    assert post(runner, PING, **opened).status_code == 404
    assert post(chair, PING, **opened).status_code == 200
    assert post(None, PING).headers["www-authenticate"].startswith("Bearer")

    async def domains(token, claimed=None):
        async with over_http(
            server.url, token, {"X-Crystalline-Run-Domain": claimed} if claimed else {}
        ) as agent:
            return [one["name"] for one in (await said(agent, "list_domains"))["domains"]]

    # The header widens nothing by itself: without the lease, only what every domain may draw on is left.
    assert asyncio.run(domains(chair, "committee")) == ["club"]
    lease = leases.take_lease(club.person("chair"), "committee", "reflect")
    assert asyncio.run(domains(chair, "committee")) == ["club", "sci-fi", "committee"]
    leases.release_lease(club.person("chair"), "committee", "reflect", lease.token)
    assert post(lease.credential, PING).status_code == 401

    config.store("auth.mcp", False)
    assert asyncio.run(domains(None)) == ["club", "sci-fi"]
    assert post("cmt_wrong", PING).status_code == 401


def test_the_largest_attachment_fits_and_writers_lose_nothing(serve, club):
    server, token = serve(), accounts.issue_token(club.owner, "chair")
    rules = {"domain": "club", "identifier": "house-rules", "operation": "append"}

    async def session():
        async with over_http(server.url, token) as agent, over_stdio() as other:
            file = {"domain": "club", "path": "assets/big.pdf"}
            await said(
                agent, "write_attachment", **file, base64=base64.b64encode(os.urandom(10 * 2**20)).decode()
            )
            too_much = base64.b64encode(bytes(10 * 2**20 + 1)).decode()
            assert (await refused(agent, "write_attachment", **file, base64=too_much))["code"] == "too_large"
            writers = [agent, other] * 10
            await asyncio.gather(
                *(said(one, "edit_engram", **rules, content=f"Rule {n}.") for n, one in enumerate(writers))
            )

    asyncio.run(session())
    text = club.path("club", "house-rules.md").read_text()
    assert [text.count(f"Rule {n}.") for n in range(20)] == [1] * 20


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["list_domains", "{"], "the arguments are not JSON"),
        (["list_domains", "[]"], "must be one JSON object"),
    ],
)
def test_the_one_shot_explains_bad_json(arguments, said):
    done = crystalline("tool", *arguments, env=dict(os.environ))
    assert (done.returncode, done.stdout) == (1, "") and said in done.stderr


def test_the_one_shot_reads_its_input_as_people_save_it(transactional_db, club):
    done = crystalline(
        "tool", "list_domains", "-", "--domain", "club", stdin='\ufeff{\r\n"include_routing": true}\r\n'
    )
    assert [one["when_to_use"] for one in json.loads(done.stdout)["domains"]] == [["Questions for club"]]
