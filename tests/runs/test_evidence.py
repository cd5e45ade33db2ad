"""What a run leaves, and who may read which part of it later."""

import json

import pytest

from crystalline_web.access.actions import domains
from crystalline_web.errors import Forbidden, NotFound
from crystalline_web.mcp import calls
from reflection.runs import harness_output, queries, redaction
from tests.club import engram_text, manifest_text
from tests.fake_github.fixtures import app, github, team  # noqa: F401
from tests.reflection.pages import LINE, newcomer, shared
from tests.runs.scene import ask, begun, reflected

PAGE = {"domain": "club", "path": "dune.md"}
KEY = "ghp_" + "a1B2" * 9


def evidence(club, name, number, domain="club"):
    return queries.read(club.person(name), domain, number)


def kinds(found):
    return [step.get("tool", step["kind"]) for step in found["steps"]]


def test_each_call_and_change_is_kept_with_a_digest_and_without_secrets(club):
    ask(reflected(club))
    home, held, number, agent = begun(club)
    calls.call(agent(), "read_engram", {"identifier": "reading-list"})
    calls.call(agent(), "write_reflection", PAGE | {"operation": "append", "content": f"## Key\n\n{KEY}"})
    calls.call(agent(), "configure", {"token": "hunter2"})
    calls.call(club.agent("chair"), "list_domains", {})
    assert evidence(club, "chair", number)["outcome"] == "running"
    home.finish(held, "done", "", f"It was {KEY}.", True)

    found = evidence(club, "chair", number)
    assert kinds(found) == ["read_engram", "page", "write_reflection", "configure"]
    read, change, _, refused = found["steps"]
    assert "then Solaris" in read["answer"] and refused["outcome"] == "forbidden"
    assert change["sections"] == [{"heading": "Key", "before": "", "after": "## Key\n\n[secret removed]"}]
    assert KEY not in json.dumps(found) and "hunter2" not in json.dumps(found)
    assert len({found["digest"], *(step["digest"] for step in found["steps"])}) == 5
    for caller in (club.person("member"), club.person("guest"), club.run()):
        with pytest.raises(Forbidden):
            queries.read(caller, "club", number)


def test_a_shared_section_in_the_evidence_reaches_nobody_new(club):
    ask(reflected(club))
    money = {"content": f"## Money\n\n{LINE}", "sources": {"Money": ["committee:budget"]}}
    shared(club.agent("treasurer"), operation="append", **money)
    home, held, number, agent = begun(club)
    calls.result(agent(), "read_engram", identifier="reading-list")
    assert "walrus" in calls.result(agent(), "read_reflection", **PAGE)["markdown"]
    calls.result(agent(), "search_engrams", query="walrus fund")
    for name, text in (("Money", f"{LINE} Really."), ("Paperback", "We waited.")):
        calls.result(
            agent(), "write_reflection", **PAGE, operation="replace_section", section=name, content=text
        )
    home.finish(held, "done", "", "I read of the walrus fund.", True)

    newcomer(club, role="editor")
    for _ in ("as it is", "with the page gone"):
        found = evidence(club, "newcomer", number)
        assert "walrus" not in json.dumps(found) and "Money" not in json.dumps(found)
        assert b"walrus" not in club.client("newcomer").get(f"/d/club/runs/{number}").content
        assert (kinds(found), found["log"], found["digest"]) == (["read_engram", "page"], None, None)
        for name in ("runner", "chair"):
            assert len(kinds(whole := evidence(club, name, number))) == 7 and "walrus" in whole["log"]
        calls.call(club.agent("chair"), "write_reflection", PAGE | {"action": "delete"})


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("search_engrams", {"query": "Solaris"}),
        ("vocabulary", {}),
        ("read_engram", {"identifier": "House rules"}),
    ],
)
def test_what_it_read_of_a_domain_is_withheld_once_that_narrows(club, tool, arguments):
    home, held, number, agent = begun(club, domain="sci-fi")
    calls.result(agent(), "browse_domain", domain="sci-fi")
    calls.result(agent(), tool, **arguments)
    home.finish(held, "done", "", "A log.", True)
    assert evidence(club, "runner", number, "sci-fi")["readable"] == ["club", "sci-fi"]
    domains.set_visibility(club.owner, "club", private=True, owner="chair")
    found = evidence(club, "runner", number, "sci-fi")
    assert (kinds(found), found["readable"], found["log"]) == (["browse_domain"], ["sci-fi"], None)
    assert "club" not in json.dumps(found)
    assert evidence(club, "chair", number, "sci-fi")["log"] == "A log."


def test_a_resource_that_it_read_is_a_step_like_a_call(club):
    _, _, number, agent = begun(club, domain="sci-fi")
    calls.read_resource(agent(), "crystalline://%63lub/house-rules")
    with pytest.raises(NotFound):
        calls.read_resource(agent(), "crystalline://committee/budget")
    read, refused = evidence(club, "runner", number, "sci-fi")["steps"]
    assert (read["tool"], read["writes"], refused["outcome"]) == ("resources/read", False, "not_found")
    assert "Nobody may pick" in read["answer"] and refused["about"] == "crystalline://committee/budget"
    domains.set_visibility(club.owner, "club", private=True, owner="chair")
    assert evidence(club, "runner", number, "sci-fi")["steps"] == []


def test_pages_in_the_evidence_are_served_to_nobody_while_reflection_is_off(club):
    ask(reflected(club))
    _, _, number, agent = begun(club)
    calls.result(agent(), "write_reflection", **PAGE, operation="append", content="## Dates\n\nIn May.")
    club.put("club", "MANIFEST.md", manifest_text("club", "off"))
    assert kinds(evidence(club, "admin", number)) == []


@pytest.mark.parametrize("share", [True, False])
def test_only_its_own_engram_changes_go_into_a_pull_request(team, share):  # noqa: F811
    team.add("club").put("club", "draft.md", engram_text("Draft", "A person's, and not ready."))
    home, held, _, agent = begun(team, loop="evolve")
    edit = {"operation": "append", "content": "- governs [[Reading list]]"}
    calls.result(agent(), "edit_engram", identifier="house-rules", domain="club", **edit)
    calls.result(agent(), "write_attachment", domain="club", path="assets/list.txt", base64="aGk=")
    ended = home.finish(held, "done", "", "", share)
    assert (ended.outcome, ended.cleared, bool(ended.proposal_url)) == ("done", 2, share)
    branches = [pull["head"]["ref"] for pull in team.books.pulls]
    sent = [team.books.git("diff", "--name-only", f"main...{one}").decode().split() for one in branches]
    assert sent == [["club/assets/list.txt", "club/house-rules.md"]] * share


@pytest.mark.parametrize(
    "text",
    [
        "cmt_" + "x" * 43,
        "key=sk-ant-api03-" + "x" * 30,
        "postgres://runner:xxxx@db/kb",
        '{"password": "xxxxxxxxxx"}',
        "Authorization: Basic " + "x" * 20,
        "-----BEGIN RSA PRIVATE KEY-----\nxxxx\nxxxx",
        "eyJxxxxxxxxxx.xxxxxxxxxx.xxxxxxxxxx",
    ],
)
def test_secrets_are_removed(text):
    assert "xxxx" not in (clean := redaction.text(text)) and redaction.text(clean) == clean


def test_plain_words_are_no_secrets():
    text = "The secret: a good starter. A basic understanding of task-runner-configuration-files, http://h:80/a@b"
    assert redaction.text(text) == text


def test_claude_codes_events_become_a_log():
    last = "All answered.\n\n**Done:** 2\nLeft for a person: 1\nErrors: 0"
    transcript = harness_output.Transcript()
    for event in (
        {"type": "system", "subtype": "init", "model": "m", "tools": ["mcp__crystalline__reflect"]},
        {"type": "assistant", "message": {"content": [{"type": "tool_use", "input": {"a": "an argument"}}]}},
        {"type": "user", "message": {"content": "a tool's answer"}},
        {"type": "assistant", "message": {"content": [{"type": "text", "text": last}]}},
        {"type": "result", "subtype": "success", "is_error": False, "result": last},
    ):
        transcript.take(json.dumps(event) + "\n")
    assert transcript.log == f"Started m with 1 tools.\n{last}\n"
    report = {"done": 2, "left": 1, "errors": 0}
    assert (
        harness_output.report(transcript.log) == harness_output.report(json.dumps({"said": last})) == report
    )
    transcript.take(json.dumps({"type": "result", "subtype": "error_max_turns", "is_error": True}))
    assert transcript.out_of_turns
