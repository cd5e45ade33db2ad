"""The club's toolbox, from a merge in its repository to a member's harness."""

from crystalline_web.mcp import calls
from tests.club import engram_text, manifest_text
from tests.fake_github.fixtures import app, github, team  # noqa: F401
from tests.provisioning.machine import put, server, skill

SHIPS = manifest_text("club") + "\n## Provisioning\n\n- skills: ../tools/skills\n- mcps: ../tools/mcps\n"
SOURCE = "tools/skills/review-writing/SKILL.md"


def test_the_club_s_toolbox(team, machine, claude):  # noqa: F811
    def call(tool, **arguments):
        return calls.result(team.agent("owner"), tool, **arguments)

    def merge(files):
        team.books.commit(files)
        call("update_domain", domain="club")

    team.add("club")
    machine.json("install", "claude-code")
    installed = machine.home / ".claude/skills/review-writing/SKILL.md"
    assert machine.hook() == []

    merge(
        {
            "club/MANIFEST.md": SHIPS,
            "club/review-checklist.md": engram_text(
                "Review checklist", "Use review-writing once you finish."
            ),
            SOURCE: skill("review-writing", "No spoilers."),
            "tools/mcps/catalogue.json": server("catalogue", args=["--branch", "north"]),
        }
    )
    [line] = machine.hook()
    assert "`club` domain ships artifacts to provision (mcps: 1, skills: 1) but has no decision yet" in line
    assert "catalogue --branch north" in str(call("provision", action="status")["domains"][0]["preview"])
    assert not installed.exists()

    [done] = call("provision", action="allow", domain="club")["harnesses"]
    assert [action["status"] for action in done["actions"]] == ["installed", "mcp_added"]
    assert installed.read_text() == skill("review-writing", "No spoilers.")
    assert claude()[-1][:3] == ["mcp", "add-json", "catalogue"]
    assert machine.hook() == []

    put(installed, mine := installed.read_text() + "My library card is in the blue coat.\n")
    assert "0 drifted, 1 edited" in machine.call("doctor").out
    assert machine.hook() == [] and installed.read_text() == mine

    merge({SOURCE: skill("review-writing", "A rating needs a sentence.")})
    [line] = machine.hook()
    assert "Refreshed 1 provisioned artifact." in line and f"{installed}.bak" in line
    assert installed.read_text() == skill("review-writing", "A rating needs a sentence.")
    assert installed.with_suffix(".md.bak").read_text() == mine

    merge({SOURCE: None, "tools/mcps/catalogue.json": None})
    assert ["deferred" in line for line in machine.hook()] == [False, True]
    assert [path.name for path in installed.parent.iterdir()] == ["SKILL.md.bak"]
    call("provision", action="apply")
    assert list(machine.read_json(".claude.json")["mcpServers"]) == ["crystalline"]
