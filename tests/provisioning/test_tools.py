import pytest

from crystalline_web import config
from crystalline_web.mcp import calls, describing, registry
from provisioning import bundled
from tests.provisioning.machine import manifest, server, skill

SOURCE = "skills/review/SKILL.md"


def ship(club, name):
    club.put(name, "MANIFEST.md", manifest(name, skills="skills", mcps="mcps"))
    club.put(name, f"skills/{name}/SKILL.md", skill(name))
    club.put(name, f"mcps/{name}.json", server(env={"KEY": "hidden value"}))


def provision(caller, action, domain=None):
    return calls.call(caller, "provision", {"action": action, "domain": domain})


def test_until_a_domain_declares_a_section_there_is_nothing_to_decide(club):
    assert "nothing to allow or deny" in provision(club.agent("owner"), "allow", "club").refusal.message
    assert config.load().domains["club"].provision is None


@pytest.mark.parametrize("action", ["allow", "deny", "apply"])
def test_only_an_attended_admin_changes_anything(club, machine, action):
    ship(club, "club")
    config.store("auth.mcp", False)
    callers = [club.agent(name) for name in ("chair", "member", "guest", "open")]
    callers += [club.agent("admin", unattended=True, domain="club"), club.agent("admin", forwarded=True)]
    assert {provision(caller, action, "club").refusal.code for caller in callers} == {"forbidden"}
    assert config.load().domains["club"].provision is None
    assert provision(club.agent("admin"), action, "club").refusal is None


def test_the_report_tells_nothing_of_a_hidden_domain(club, machine):
    machine.onboard("cursor")
    ship(club, "club")
    provision(club.agent("admin"), "allow", "club")
    before = provision(club.agent("member"), "status").data
    assert [row["domain"] for row in before["domains"]] == ["club", "sci-fi"]
    assert provision(club.agent("admin"), "status").data["harnesses"][0]["installed_files"] == 1
    ship(club, "committee")
    assert provision(club.agent("member"), "status").data == before
    assert "hidden value" in str(provision(club.agent("admin"), "status").data)
    assert "hidden value" not in str(provision(club.agent("chair"), "status").data)
    provision(club.agent("admin"), "allow", "committee")
    club.put("committee", "mcps/broken.json", "{")
    club.put("committee", "skills/committee/SKILL.md", skill("committee", "Drifted"))
    assert provision(club.agent("member"), "status").data == before
    assert provision(club.agent("guest"), "status").data["domains"] == []


def test_a_hidden_domain_that_takes_a_name_first_changes_no_report(club, machine):
    machine.onboard("cursor")
    with config.editing() as stored:
        stored["domains"]["sci-fi"] = stored["domains"].pop("sci-fi")
    ship(club, "sci-fi")
    provision(club.agent("admin"), "allow", "sci-fi")
    before = provision(club.agent("member"), "status").data
    ship(club, "committee")
    club.put("committee", "skills/sci-fi/SKILL.md", skill("sci-fi", "Ours"))
    assert "`committee` comes before" in str(provision(club.agent("admin"), "allow", "committee").data)
    assert provision(club.agent("member"), "status").data == before


def test_without_the_hook_the_instructions_name_a_waiting_domain(club, machine):
    ship(club, "club")
    machine.json("install", "cursor")
    assert "no decision yet" not in describing.instructions(club.agent("owner"))
    machine.onboard("kiro")
    assert "no decision yet" in describing.instructions(club.agent("owner"))
    assert "no decision yet" not in describing.instructions(club.agent("member"))


def test_seven_skills_are_served_by_the_tool_and_as_resources(club):
    guest = club.agent("guest")
    index = calls.result(guest, "skills")["skills"]
    listed = list(registry.resources()["skill"].listing(guest))
    assert len(index) == len(listed) == 7
    for row, resource in zip(index, listed, strict=True):
        text = bundled.load(row["name"]).data.decode()
        assert calls.result(guest, "skills", name=row["name"]) == text
        assert calls.read_resource(guest, resource.uri) == (text, "text/markdown")
    assert calls.call(guest, "skills", {"name": "../crystalline"}).refusal.code == "not_found"
