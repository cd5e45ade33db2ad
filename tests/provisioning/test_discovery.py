import subprocess

import pytest

from crystalline_web import config, files
from provisioning import bundled
from tests.provisioning.machine import manifest, put, tree

GENERIC = bundled.load("crystalline").data
SHARED, CLAUDE = ".agents/skills/crystalline/SKILL.md", ".claude/skills/crystalline/SKILL.md"


def test_each_digest_is_of_the_bytes_served(client, db):
    answer = client.get("/.well-known/agent-skills/index.json")
    assert answer["Content-Type"] == "application/json"
    assert [row["name"] for row in answer.json()["skills"]] == list(bundled.PUBLISHED)
    for row in answer.json()["skills"]:
        served = client.get(row["url"])
        assert served["Content-Type"].startswith("text/markdown")
        assert row["digest"] == f"sha256:{files.sha256(served.content)}"
        assert client.head(row["url"]).status_code == 200
    assert client.get("/.well-known/agent-skills/../SKILL.md").status_code == 404


def test_the_catalog_has_two_names_and_is_pointed_to(client, db):
    config.store("service.public_url", "https://club.example")
    first, second = (client.get(f"/.well-known/{name}.json") for name in ("ai-catalog", "ard"))
    assert first.content == second.content
    assert first["Content-Type"] == second["Content-Type"] == "application/ai-catalog+json"
    entry = first.json()["entries"][0]
    assert entry["identifier"] == "urn:air:club.example:skill:crystalline"
    assert entry["type"] == "application/agent-skills+md"
    assert entry["url"] == "https://club.example/.well-known/agent-skills/crystalline/SKILL.md"
    assert "\nAgentmap: https://club.example/.well-known/ai-catalog.json\n" in client.get("/robots.txt").text
    page = client.get("/", follow=True).text
    assert '<link rel="ai-catalog" href="/.well-known/ai-catalog.json"' in page and '<link rel="ard"' in page


@pytest.fixture
def checkout(machine, monkeypatch):
    subprocess.run(["git", "init", "--quiet", "--template=", machine.repository], check=True)
    monkeypatch.chdir(put(machine.repository / "src/main.py", "").parent)
    return machine.repository


def skills_in(checkout):
    return {path: data for path, data in tree(checkout).items() if "SKILL" in path}


def test_init_writes_the_shared_copy_unless_paths_are_given(machine, checkout):
    machine.json("init", "--skill", CLAUDE)
    assert skills_in(checkout) == {CLAUDE: GENERIC}
    machine.json("init")
    assert skills_in(checkout) == {CLAUDE: GENERIC, SHARED: GENERIC}


@pytest.mark.parametrize(
    "path",
    [
        "/tmp/crystalline/SKILL.md",
        "../crystalline/SKILL.md",
        "out/crystalline/SKILL.md",
        "skills/not-crystalline/SKILL.md",
        "skills/crystalline/skill.md",
        ".git/crystalline/SKILL.md",
        "src/main.py/crystalline/SKILL.md",
    ],
)
def test_one_bad_path_writes_nothing(machine, checkout, tmp_path, path):
    (checkout / "out").symlink_to(machine.home)
    result = machine.call("init", "--skill", SHARED, "--skill", path)
    assert result.code == 1 and path in result.err
    assert skills_in(checkout) == skills_in(machine.home) == {}


def test_detect_adds_the_domains_that_the_repository_shares(machine, checkout):
    put(checkout / "docs/book club/manifest.md", manifest("the club"))
    put(checkout / "vendor/MANIFEST.md", "Files in this package")
    put(checkout / "diary/MANIFEST.md", manifest("diary"))
    put(checkout / ".gitignore", "diary/\n")
    machine.domain("registered").rename(machine.home / "elsewhere")
    machine.json("init", "--detect", "--skill", SHARED, "--skill", CLAUDE)
    [text] = {data.decode() for data in skills_in(checkout).values()}
    added = text.removeprefix(GENERIC.decode())
    assert (
        "- Questions for the club" in added and "crystalline domain add book-club 'docs/book club'" in added
    )
    assert added.count("###") == 1


def test_init_keeps_an_edited_copy(machine, checkout):
    put(checkout / SHARED, "mine")
    assert machine.json("init")["skills"][0]["status"] == "updated_backup"
    assert machine.json("init")["skills"][0]["status"] == "current"
    assert skills_in(checkout) == {SHARED: GENERIC, SHARED + ".bak": b"mine"}
