"""The API and the commands, which are thin: each is tried once."""

import json

from crystalline_web.access.actions import accounts
from crystalline_web.cli.root import run
from crystalline_web.doctor import Finding, Scope
from crystalline_web.engrams.diagnosis import findings
from crystalline_web.engrams.queries.listing import problems

API = "/api/v1"
CLUB = f"{API}/domains/club"
JSON = "application/json"


def test_an_engrams_life_through_the_api(club):
    client = club.client("chair")
    assert (
        client.post(
            f"{CLUB}/engrams", {"title": "Rye", "content": "[[House rules]]", "folder": "a"}, JSON
        ).status_code
        == 201
    )
    read = client.get(f"{CLUB}/engrams/a/rye").json()
    whole = {"content": read["content"] + "Caraway\r\n", "expected_checksum": read["checksum"]}
    assert client.put(f"{CLUB}/engrams/a/rye", whole, JSON).status_code == 200
    assert client.put(f"{CLUB}/engrams/a/rye", whole, JSON).status_code == 409
    assert client.put(f"{CLUB}/engrams/a/rye", {"content": "x"}, JSON).status_code == 422
    assert (
        client.patch(f"{CLUB}/engrams/a/rye", {"operation": "append", "content": "Salt"}, JSON).status_code
        == 200
    )
    assert client.post(f"{CLUB}/move", {"identifier": "a/rye", "destination": "rye"}, JSON).status_code == 200
    assert (
        client.get(f"{API}/search?q=caraway+salt&domains=club,sci-fi").json()["hits"][0]["permalink"] == "rye"
    )
    assert client.get(f"{API}/activity?timeframe=1d").json()["count"] == 1
    assert (
        len(client.get(f"{API}/graph").json()["edges"])
        == len(client.get(f"{API}/graph?anchor=rye").json()["edges"])
        == 1
    )
    assert client.get(f"{CLUB}/tree").json()["total"] == client.get(f"{CLUB}/engrams").json()["total"] == 4
    assert client.get(f"{CLUB}/issues").json()["issue_count"] == 0
    assert club.client("member").delete(f"{CLUB}/engrams/rye").status_code == 403
    assert client.delete(f"{CLUB}/engrams/rye").json()["deleted"]
    assert client.get(f"{CLUB}/engrams/rye").status_code == 404


def test_policies_through_the_api(club):
    assert club.client("chair").patch(f"{CLUB}/manifest", {"sharing": "direct"}, JSON).status_code == 403
    policies = club.client("admin").patch(f"{CLUB}/manifest", {"sharing": "direct"}, JSON).json()["policies"]
    assert (policies["sharing"], policies["reflection"]) == ("direct", True)


def test_a_file_is_served_to_its_readers_and_cannot_act_as_a_page(club):
    chair, url = club.client("chair"), f"{API}/domains/committee/files/assets/pay.svg"
    missing = club.client("member").get(url)
    assert chair.put(url, b"<svg><script/></svg>", "image/svg+xml").status_code == 200
    served = chair.get(url)
    assert (served.content, served["Content-Security-Policy"][:7]) == (b"<svg><script/></svg>", "sandbox")
    hidden = club.client("member").get(url)
    assert (hidden.status_code, hidden.content) == (404, missing.content)
    assert chair.delete(url).status_code == 200
    assert chair.get(f"{API}/domains/committee/files").json()["count"] == 0


def test_a_run_is_limited_in_the_api_too(club, client):
    headers = {"Authorization": f"Bearer {accounts.issue_token(club.owner, 'runner')}"}
    assert client.post(f"{CLUB}/leases/evolve", content_type=JSON, headers=headers).status_code == 200
    assert client.delete(f"{CLUB}/engrams/house-rules", headers=headers).status_code == 403
    whole = {
        "content": "",
        "expected_checksum": client.get(f"{CLUB}/engrams/house-rules", headers=headers).json()["checksum"],
    }
    assert client.put(f"{CLUB}/engrams/house-rules", whole, JSON, headers=headers).status_code == 403
    assert [one["name"] for one in client.get(f"{API}/domains", headers=headers).json()["domains"]] == [
        "club"
    ]


def test_the_commands(club, capsys):
    def command(*words, code=0):
        assert run(list(words)) == code
        return capsys.readouterr().out

    assert (
        command("write", "club", "Rye", "--content", "[[Spelt]]", "--tags", "a,b")
        == "created crystalline://club/rye\n"
    )
    club.put("club", "spelt.md", "# Spelt\n\nNutty.")
    assert command("search", "nutty") == "Spelt  (club:spelt)\n  Nutty.\n1 of 1 hits\n"
    command("edit", "rye", "club", "set_frontmatter", "--key", "salience", "--value", "7")
    assert json.loads(command("read", "Rye", "--json"))["frontmatter"]["salience"] == 7
    command("move", "rye", "club", "bread/")
    assert "crystalline://club/bread/rye --links_to--> crystalline://club/spelt" in command(
        "context", "spelt"
    )
    assert "bread/rye" in command("recent")
    command("delete", "Rye", "club")
    command("read", "Rye", code=1)
    club.put("club", "broken.md", "---\ntitle: a: b\n---\n")
    assert command("sync", "--domain", "club").startswith(
        "club: 0 added, 0 updated, 0 removed\n  broken.md:2: "
    )
    assert Finding("warning", "club/broken.md:2: " + problems(club.owner)[0]["cause"]) in findings(Scope())
    assert json.loads(command("reindex", "--wipe", "--json"))["domains"][0]["added"] == 4
    club.path("sci-fi", "").rename(club.path("away", ""))
    assert "sci-fi: unavailable" in command("sync", code=1)
