"""Whoever can edit a note can neither ship code, nor write a page, nor change a policy by it."""

import pytest

from crystalline_web.access.actions import domains
from crystalline_web.engrams import index, signals
from crystalline_web.engrams.actions import policies
from crystalline_web.errors import Conflict, Forbidden, Invalid
from tests.club import manifest_text

SHIPS = "\n## Provisioning\n\n- commands: tools/commands\n- mcps: assets/mcps\n\n## Notes\n\nNone.\n"
MANIFEST = {"domain": "club", "identifier": "manifest"}


@pytest.fixture
def shipping(club):
    club.put("club", "MANIFEST.md", manifest_text("club") + SHIPS)
    club.put("sci-fi", "MANIFEST.md", manifest_text("sci-fi") + "\n## Provisioning\n- agents: ../club/lent\n")
    club.put("club", "tools/commands/deploy.md", "Deploy")
    club.put("club", "assets/mcps/a.json", "{}")
    club.path("club", "door").symlink_to(club.path("club", "tools"))
    index.sync()


def test_no_engram_gets_into_a_guarded_folder(shipping, refused):
    folders = [
        "reflections",
        "REFLECTIONS/a",
        "tools/commands",
        "Tools/COMMANDS/a",
        "lent",
        "assets",
        "door/commands",
    ]
    for folder in [*folders, "../committee", "a/../reflections", "/tmp", ".git", "a\\b", "a//b"]:
        written = refused("write_engram", by="admin", domain="club", title="X", content="x", folder=folder)
        moved = refused("move_engram", domain="club", identifier="house-rules", destination=f"{folder}/x.md")
        assert {written[0], moved[0]} <= {"forbidden", "invalid"}
        assert "sci-fi" not in written[1]
    assert refused("write_engram", domain="club", title="tools/commands/x", content="x")[0] == "forbidden"
    across = {"identifier": "budget", "destination": "tools/commands/", "destination_domain": "club"}
    assert refused("move_engram", domain="committee", **across)[0] == "forbidden"


def test_nothing_in_a_guarded_folder_is_changed(club, shipping, refused):
    club.put("club", "lent/agent.md", "An agent")
    index.sync()
    for identifier in ("tools/commands/deploy", "lent/agent"):
        refused("edit_engram", domain="club", identifier=identifier, operation="append", content="x")
        refused("delete_engram", domain="club", identifier=identifier)
        refused("move_engram", domain="club", identifier=identifier, destination="out.md")
    claim = {"metadata": {"permalink": "lent/agent"}, "overwrite": True}
    assert refused("write_engram", domain="club", title="X", content="x", **claim)[0] == "forbidden"
    for path in ("assets/mcps/b.json", "MCPS/b.json", "../tools/commands/a.txt"):
        refused("write_attachment", domain="club", path=path, base64="e30=")
    assert refused("delete_engram", domain="club", identifier="assets/mcps/a.json")[0] == "forbidden"


@pytest.mark.parametrize(
    "edit",
    [
        {"operation": "find_replace", "find_text": "tools/commands", "content": "notes"},
        {"operation": "find_replace", "find_text": "## Provisioning", "content": "## Gone"},
        {"operation": "find_replace", "find_text": "## Notes\n\nNone.", "content": "- skills: notes"},
        {"operation": "replace_section", "section": "Provisioning", "content": "- skills: notes"},
        {"operation": "insert_before_section", "section": "Provisioning", "content": "```"},
        {"operation": "prepend", "content": "PROVISIONING\n---\n- commands: notes"},
        {"operation": "prepend", "content": "## *Provisioning* ##\n- commands: notes"},
    ],
)
def test_the_provisioning_section_is_beyond_every_edit(shipping, refused, edit):
    assert refused("edit_engram", by="admin", **MANIFEST, **edit)[0] == "forbidden"


def test_the_manifest_is_not_replaced_by_other_means(club, tool, refused):
    ships = "## Provisioning\n- commands: notes"
    assert refused("edit_engram", **MANIFEST, operation="append", content=ships)[0] == "forbidden"
    assert (
        refused("write_engram", domain="club", title="Manifest", content=ships, overwrite=True)[0]
        == "forbidden"
    )
    assert refused("delete_engram", **MANIFEST)[0] == "forbidden"
    assert refused("move_engram", **MANIFEST, destination="old.md")[0] == "forbidden"
    tool("edit_engram", **MANIFEST, operation="replace_section", section="Scope", content="- Novels")
    club.path("club", "MANIFEST.md").unlink()
    assert refused("write_engram", domain="club", title="Manifest", content=ships)[0] == "forbidden"
    assert (
        refused("move_engram", domain="club", identifier="house-rules", destination="Manifest")[0]
        == "forbidden"
    )


def test_while_the_manifest_is_unreadable_nothing_is_written(club, refused):
    club.put("club", "MANIFEST.md", "---\nread_only: on\na: b: c\n---\n")
    assert "MANIFEST.md:3" in refused("write_engram", domain="club", title="X", content="x")[1]
    refused("write_engram", domain="club", title="Manifest", content="x", overwrite=True)


def test_policies_are_for_managers_by_every_way(club, tool, refused):
    off = {"operation": "set_frontmatter", "key": "Reflection", "value": "off"}
    assert refused("edit_engram", **MANIFEST, **off)[0] == "forbidden"
    assert (
        refused("edit_engram", by="admin", **MANIFEST, **off | {"key": "team", "value": "github"})[0]
        == "forbidden"
    )
    assert refused("edit_engram", by="admin", **MANIFEST, **off | {"key": "sharing"})[0] == "invalid"
    with pytest.raises(Forbidden):
        policies.set_policies(club.person("treasurer"), "committee", {"read_only": True})
    assert policies.set_policies(club.person("chair"), "committee", {"read_only": "yes"})["read_only"]
    assert "\nread_only: on\n" in club.path("committee", "MANIFEST.md").read_text()
    assert refused("write_engram", domain="committee", title="X", content="x")[0] == "forbidden"
    policies.set_policies(club.person("chair"), "committee", {"read_only": None})
    assert club.path("committee", "MANIFEST.md").read_text() == manifest_text("committee")


def test_switching_reflection_on(club, tool):
    club.put("diary", "Reflections/monday.md", "A thought")
    domains.add_domain(club.owner, "diary", club.path("diary", ""))
    with pytest.raises(Conflict, match=r"Reflections/monday\.md"):
        policies.set_policies(club.owner, "diary", {"reflection": True})
    tool("move_engram", domain="diary", identifier="monday", destination="thoughts/")
    heard = []

    def hear(domain, **_):
        heard.append((domain.name, index.holds_pages(domain)))

    signals.reflection_switched_on.connect(hear)
    policies.set_policies(club.owner, "diary", {"reflection": True})
    assert heard == [("diary", True)]
    domains.add_domain(club.owner, "notes", virtual=True)
    with pytest.raises(Invalid, match="virtual"):
        policies.set_policies(club.owner, "notes", {"reflection": True})
