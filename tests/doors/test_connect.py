"""A laptop, which is this process, connected to a real server with a home of its own."""

import json
import os
import socket
import subprocess
import sys
from contextlib import closing

import pytest

from crystalline_web import config
from crystalline_web.access.actions import accounts, domains, leases
from crystalline_web.access.caller import Caller, Session
from crystalline_web.cli.root import run
from crystalline_web.engrams import index
from crystalline_web.mcp import calls, describing
from crystalline_web.remote import connection, routing
from provisioning.briefing import Briefing
from tests.club import SECRET, engram_text, manifest_text
from tests.processes import Server

DIARY = "On Sunday I finally admitted to myself that I have never finished a single one of the sequels."
PUBLIC_URL = "https://club.example.org"


def add_team_domain(folder, where):
    """Both sides have `team` from one repository, each under its own name and with an engram of its own."""
    root = folder / f"team-{where}"
    root.mkdir(parents=True)
    declared = manifest_text("team").replace(
        "reflection: on", f"reflection: on\nreflection_home: {PUBLIC_URL}"
    )
    (root / "MANIFEST.md").write_text(declared)
    (root / "rota.md").write_text(engram_text("Rota", f"The paperback rota, as the {where} has it."))
    with config.editing() as tree:
        config.branch(tree, "domains")[root.name] = {"path": str(root), "origin": {"repo": "club/books"}}
    index.sync()


_SET_UP = f"""
import json, sys, pathlib
from crystalline_web import boot, config
boot.start()
from crystalline_web.access.actions import accounts
from tests.club import Club
from tests.doors.test_connect import add_team_domain
config.store("service.public_url", "{PUBLIC_URL}")
club = Club(pathlib.Path.home() / "domains")
add_team_domain(club.folder, "server")
names = ("treasurer", "member", "guest")
print(json.dumps({{name: accounts.issue_token(club.owner, name) for name in names}}))
"""


@pytest.fixture(scope="module")
def silent():
    """An address of ours at which nothing answers."""
    with closing(socket.socket()) as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(scope="module")
def server(tmp_path_factory, silent):
    home = tmp_path_factory.mktemp("server")
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "CRYSTALLINE_GITHUB_API_URL": silent}
    tokens = subprocess.run(
        [sys.executable, "-c", _SET_UP], env=env, check=True, stdout=subprocess.PIPE
    ).stdout
    running = Server(home / "log", "--web-only", env=env)
    running.tokens, running.domains = json.loads(tokens), home / "domains"
    yield running
    running.http.close()
    running.stop()


@pytest.fixture
def laptop(db, tmp_path, server, silent):
    """It has `diary`, a `sci-fi` that is not the server's, and the team domain."""
    config.store("github.api_url", silent)
    for name, title, body in (
        ("diary", "Sunday", DIARY),
        ("sci-fi", "My shelf", "One paperback of Solaris."),
    ):
        (tmp_path / name).mkdir()
        (tmp_path / name / "MANIFEST.md").write_text(manifest_text(name))
        (tmp_path / name / "note.md").write_text(engram_text(title, body))
        domains.add_domain(Caller.owner(), name, tmp_path / name)
    add_team_domain(tmp_path, "laptop")
    routing._heard_at.clear()
    assert run(["connect", server.url + "/mcp", "--token", server.tokens["treasurer"]]) == 0


def agent(**session):
    return Caller.owner("mcp", Session("claude-code", **session))


def said(tool, **arguments):
    return calls.result(agent(), tool, **arguments)


def error(tool, caller=None, **arguments):
    return calls.call(caller or agent(), tool, arguments).data["error"]


def found_in(**arguments):
    return sorted(hit["domain"] for hit in said("search_engrams", query="paperback", **arguments)["hits"])


def test_the_servers_domains_appear_beside_the_local_ones(laptop, server):
    listed = {row["name"]: row for row in said("list_domains")["domains"]}
    assert list(listed) == ["diary", "sci-fi", "team-laptop", "club", "sci-fi.127.0.0.1", "committee"]
    assert listed["club"]["server"] == listed["team-laptop"]["pages_at"] == server.url
    assert "- committee: Questions for committee" in describing.instructions(agent())
    assert "- committee: Questions for committee" in Briefing().text()
    assert found_in() == ["club", "committee", "sci-fi", "team-laptop"]
    assert found_in(domains=["sci-fi", "committee"]) == ["committee", "sci-fi"]
    assert {"name": "books", "count": 13} in said("vocabulary")["tags"]
    assert SECRET in said("read_engram", identifier="Budget")["content"]
    assert SECRET in calls.read_resource(agent(), "crystalline://committee/budget").data
    assert (config.state_dir() / "remote.json").stat().st_mode & 0o777 == 0o600


def test_pages_of_a_merged_list_fit_together(laptop):
    whole = said("recent_activity", timeframe="2020-01-01")
    pages = [
        said("recent_activity", timeframe="2020-01-01", limit=3, page=page)["engrams"] for page in range(1, 7)
    ]
    assert whole["total"] == 13 and [row for page in pages for row in page] == whole["engrams"]


def test_a_name_that_both_sides_use_is_kept_apart(laptop):
    (hit,) = said("search_engrams", query="sequels borrowed")["hits"]
    assert hit["url"] == "crystalline://sci-fi.127.0.0.1/dune-sequels"
    assert said("read_engram", identifier=hit["url"])["domain"] == "sci-fi.127.0.0.1"
    assert error("read_engram", identifier="dune-sequels", domain="sci-fi")["code"] == "not_found"


def test_a_run_finds_the_servers_domain_by_its_name_here(laptop, server, capsys):
    capsys.readouterr()
    run(["reflect", "status", "--json"])
    homes = {one["domain"]: one.get("server") for one in json.loads(capsys.readouterr().out)["domains"]}
    assert (homes["sci-fi"], homes["sci-fi.127.0.0.1"]) == (None, server.url)


def test_the_rights_are_the_accounts(laptop, server):
    assert run(["connect", server.url, "--token", server.tokens["member"]]) == 0
    assert found_in() == ["club", "sci-fi", "team-laptop"]
    assert "club" not in said("reflect")["scope"] and "club" not in str(said("evolve_engrams")["queue"])
    assert error("browse_domain", domain="committee")["code"] == "not_found"
    assert error("write_engram", domain="club", title="Mine", content="x")["code"] == "forbidden"
    assert run(["connect", server.url, "--token", server.tokens["guest"]]) == 0
    assert "Questions for club" not in describing.instructions(agent())
    assert said("read_reflection", domain="club")["domain"] == "club"


def test_a_team_domain_has_its_engrams_here_and_its_pages_at_home(laptop, server):
    assert "as the laptop has it" in said("read_engram", domain="team-laptop", identifier="rota")["content"]
    page = {"domain": "team-laptop", "path": "rota.md"}
    said(
        "write_reflection",
        **page,
        markdown="## Turns\n\nWe take turns.\n",
        sources={"Turns": ["team-laptop:rota"]},
    )
    assert (server.domains / "team-server/reflections/rota.md").exists()
    assert said("read_reflection", **page)["sections"][0]["sources"][0]["permalink"] == "rota"
    assert (
        said("discuss", **page, action="open", text="Weekly?")["entries"][0]["author"]
        == "claude-code for treasurer"
    )
    own = {"domain": "diary", "path": "week.md"}
    said("write_reflection", **own, markdown="## Sunday\n\nNothing.\n")
    queue = said("reflect", limit=50)
    assert "team-laptop" in queue["scope"] and {"diary", "club"} <= {
        item["domain"] for item in queue["queue"]
    }
    assert [item["n"] for item in queue["queue"]] == list(range(1, queue["total"] + 1))


def test_a_forwarded_write_is_never_asked_about(laptop, server):
    write = {"domain": "club", "path": "dune.md", "markdown": "## Money\n\nHalf is paid.\n"}
    answer = calls.call(agent(), "write_reflection", write | {"sources": {"Money": ["committee:budget"]}})
    assert (answer.refusal.code, answer.question) == ("source_too_wide", None)
    assert not (server.domains / "club/reflections/dune.md").exists()


def test_nothing_is_cited_copied_or_moved_across_the_connection(laptop, server):
    text = {"path": "across.md", "markdown": "## A\n\nText.\n"}
    for domain, source in (
        ("club", "diary:sunday"),
        ("club", "sci-fi:my-shelf"),
        ("diary", "club:house-rules"),
    ):
        refusal = error("write_reflection", domain=domain, **text, sources={"A": [source]})
        assert "different sides of the connection" in refusal["message"]
    assert error("write_reflection", domain="club", path="across.md", markdown=DIARY)["code"] == "copied_text"
    moved = error(
        "move_engram", domain="diary", identifier="sunday", destination="a.md", destination_domain="club"
    )
    assert moved["code"] == "invalid"
    assert error("remove_domain", domain="club")["code"] == "forbidden"
    assert not list(server.domains.rglob("across.md"))


def test_only_the_owners_attended_session_is_forwarded(laptop):
    accounts.add_account(Caller.owner(), "admin", role="admin")
    others = [
        agent(unattended=True),
        agent(unattended=True, domain="diary"),
        Caller.named("admin", "mcp", Session()),
    ]
    leases.take_lease(Caller.owner(), "diary", "reflect")
    for caller in (*others, agent()):
        assert error("browse_domain", caller, domain="club")["code"] == "not_found"
        assert "club" not in describing.instructions(caller) + str(
            calls.call(caller, "list_domains", {}).data
        )


def test_local_domains_work_while_the_server_is_away(laptop, silent):
    away = connection.load()._replace(url=silent)
    connection.remember(away, connection.last_known(connection.load()))
    connection.store(away)
    assert said("write_engram", domain="diary", title="Monday", content="Rain.")["action"] == "created"
    answer = said("search_engrams", query="paperback")
    assert answer["total"] == 2 and "cannot be reached" in answer["notice"]
    assert error("browse_domain", domain="club")["code"] == "unavailable"
    assert error("write_reflection", domain="team-laptop", path="a.md", markdown="x")["code"] == "unavailable"
    assert "- diary:" in describing.instructions(agent())


def test_a_revoked_token_takes_the_domains_with_it(laptop):
    revoked = connection.load()._replace(token="cmt_revoked")
    connection.remember(revoked, connection.last_known(connection.load()))
    connection.store(revoked)
    assert "committee" not in describing.instructions(agent())
    assert "does not accept the token" in said("list_domains")["notice"]


@pytest.mark.parametrize("saved", ["{}", "{}\n", "\ufeff{}\r\n", "\n  {}  \n\n"])
def test_a_token_file_is_read_as_people_save_it(db, server, tmp_path, monkeypatch, saved):
    (tmp_path / "token").write_bytes(saved.format(server.tokens["member"]).encode())
    monkeypatch.setenv("CRYSTALLINE_REMOTE_URL", server.url)
    monkeypatch.setenv("CRYSTALLINE_REMOTE_TOKEN_FILE", str(tmp_path / "token"))
    assert connection.load().token == server.tokens["member"]


def test_a_failed_connect_says_why_and_keeps_the_old_one(laptop, server, silent, capsys, monkeypatch):
    before = connection.load()
    for url, token, why in (
        (server.url, "cmt_wrong", "does not accept the token"),
        (server.url, "hunter2", "not a token"),
        (server.url + "/elsewhere", "cmt_x", "a token is not sent on"),
        (silent, "cmt_x", "cannot be reached"),
        (silent.replace("//", "//me:pw@"), "cmt_x", "address alone"),
    ):
        assert run(["connect", url, "--token", token]) == 1
        assert why in capsys.readouterr().err
    assert connection.load() == before
    monkeypatch.setenv("CRYSTALLINE_REMOTE_URL", silent)
    assert "there is no token for" in error("list_domains")["message"]
    monkeypatch.delenv("CRYSTALLINE_REMOTE_URL")
    assert run(["connect", "off"]) == 0 and connection.load() is None
