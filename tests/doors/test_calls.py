"""What every tool gets from the one path that calls it."""

from datetime import date
from typing import Annotated

import pytest

from crystalline_web.access.actions import leases
from crystalline_web.mcp import calls, registry


@pytest.fixture(autouse=True)
def declared(monkeypatch):
    registry.tools()
    for name in ("echo", "wipe"):
        monkeypatch.setitem(registry._tools, name, None)

    @registry.tool("changes", denied_to_runs={"overwrite": True})
    def echo(
        caller, domain: Annotated[str, "Where."], json: int = 1, overwrite: bool = False, basis: str = ""
    ):
        if json == 500:
            raise KeyError("text of a hidden page")
        return {"domain": caller.domain(domain).name, "json": json, "on": date(2026, 5, 2), "basis": basis}

    @registry.tool("changes", denied_to_runs=True)
    def wipe(caller):
        return "wiped"


def error(answer):
    return answer.data["error"]["code"], answer.data["error"]["message"]


def test_an_answer_is_plain_json_and_null_means_left_out(club):
    answer = calls.call(club.agent("member"), "echo", {"domain": "club", "json": None})
    assert answer.data == {"domain": "club", "json": 1, "on": "2026-05-02", "basis": ""}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({}, "domain is required"),
        ({"domain": "club", "json": "x"}, "json: input should be a valid integer"),
        (
            {"domain": "club", "basis": "forged"},
            "there is no parameter 'basis' (there are domain, json, overwrite)",
        ),
        ({"domain": "a\x00"}, "holds a NUL"),
        ({"domain": "\ud800"}, "holds a NUL"),
    ],
)
def test_bad_arguments_are_named(club, arguments, said):
    code, message = error(calls.call(club.agent("member"), "echo", arguments))
    assert code == "invalid" and said in message


def test_an_unexpected_error_keeps_its_message_to_itself(club):
    code, message = error(calls.call(club.agent("member"), "echo", {"domain": "club", "json": 500}))
    assert code == "internal" and "hidden" not in message


def test_a_run_is_denied_whole_tools_and_single_values(club):
    assert error(calls.call(club.run(), "wipe", {}))[0] == "forbidden"
    assert error(calls.call(club.run(), "echo", {"domain": "club", "overwrite": "yes"}))[0] == "forbidden"
    assert not calls.call(club.run(), "echo", {"domain": "club"}).refusal
    assert "wipe" not in [tool.name for tool in calls.offered(club.run())]
    assert calls.call(club.agent("runner"), "wipe", {}).data == "wiped"


def test_every_local_answer_tells_of_a_run_without_an_account(club):
    leases.take_lease(club.owner, "club", "reflect")
    for domain in ("club", "committee"):
        answer = calls.call(club.agent("owner"), "echo", {"domain": domain})
        assert answer.data["notice"].startswith("A run is working on club")
    assert error(answer)[0] == "not_found"


def test_each_call_is_announced(club):
    heard = []

    def receiver(tool, arguments, answer, **_):
        heard.append((tool, arguments, answer.refusal.code))

    calls.tool_called.connect(receiver)
    calls.call(club.run(), "echo", {"domain": "committee"})
    calls.tool_called.disconnect(receiver)
    assert heard == [("echo", {"domain": "committee"}, "not_found")]
