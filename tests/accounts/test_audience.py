"""What a change would do to pages, yeses, whom a page reaches, and the export."""

import io
import time
import zipfile

import pytest

from crystalline_web import config
from crystalline_web.access import impact
from crystalline_web.access.actions import accounts, domains, grants
from crystalline_web.access.actions.repositories import Listed, record_repository
from crystalline_web.access.models import AuditEntry
from crystalline_web.jobs.models import Job
from crystalline_web.mcp.calls import call, result
from reflection.actions import threads
from reflection.audience.queries import yeses
from reflection.format import threadfile
from reflection.models import Clearance, Yes
from tests.reflection.conftest import dune  # noqa: F401
from tests.reflection.pages import LINE, items, newcomer, read, shared, write

pytestmark = pytest.mark.usefixtures("dune")


def stored():
    return [list(model.objects.values()) for model in (Yes, Clearance, AuditEntry, Job)]


def texts(found):
    return {kind: [one["text"] for one in listed] for kind, listed in found.items() if listed}


def exported(club, name, path="/export.zip"):
    archive = zipfile.ZipFile(io.BytesIO(club.client(name).get(path).getvalue()))
    return {entry: archive.read(entry) for entry in archive.namelist()}


def test_a_dry_run_foretells_the_review_and_leaves_no_trace(club, cli):
    before = stored()
    found = texts(cli("users add newcomer --dry-run --json").json["impact"])
    assert found["too_wide"] == ["dune.md, “Shelf money”, draws on committee"]
    assert found["yeses_ended"] == [
        f"dune.md, shared from committee by treasurer on {time.strftime('%F', time.gmtime())}"
    ]
    assert (stored(), items(club), "held" in found) == (before, [], False)
    cli("users add newcomer")
    assert [item["heading"] for item in items(club)] == ["Shelf money"]
    undoing = texts(cli("domain members committee add newcomer --dry-run --json").json["impact"])
    assert undoing["cleared"] == found["too_wide"]


def test_a_team_domain_is_told_of_the_hold(club):
    with config.editing() as tree:
        tree["domains"]["club"]["origin"] = "club/books"
    listing = {"name": "club/books", "visibility": "private", "collaborators": [Listed(7, "chair", "editor")]}
    record_repository(
        club.owner.snapshot.domains["club"].repo.id, asked_at=time.time(), github_id=1, **listing
    )
    sources = {"_top": ["committee:budget"]}
    shared(club.agent("chair"), path="money.md", markdown="# Money\n\nThere is some.", sources=sources)
    found = impact.rehearse(club.owner, lambda caller: accounts.add_account(caller, "newcomer"))
    assert texts(found.as_dict())["held"] == ["money.md"]


def test_a_manager_hears_nothing_of_a_source_they_cannot_open(club):
    domains.set_visibility(club.owner, "club", private=True, owner="runner")
    newcomer(club)

    def foretold(name):
        found = impact.rehearse(
            club.person(name), lambda caller: grants.set_member(caller, "club", "newcomer", "viewer")
        )
        return set(texts(found.as_dict()))

    assert foretold("runner") == {"readers_gained"}
    assert foretold("admin") == {"readers_gained", "too_wide", "yeses_ended"}


def test_yeses_are_listed_for_those_who_may_open_their_source(club):
    (for_admin,), (for_chair,) = (yeses.listed(club.person(name), "club") for name in ("admin", "chair"))
    assert (for_admin.by, for_admin.sections, for_admin.holds) == ("treasurer", ["“Shelf money”"], True)
    assert for_admin.for_whom == "admin, chair, guest, member, runner, treasurer"
    assert (for_chair.for_whom, for_chair.may_take_back) == ("6 accounts", False)
    assert yeses.listed(club.person("runner"), "club") == []


@pytest.mark.parametrize(
    ("name", "path"),
    [("treasurer", "/d/club/yeses/{}/take-back"), ("admin", "/admin/reflection/yes/{}/delete/")],
)
def test_a_yes_is_taken_back(club, name, path):
    client, url = club.client(name), path.format(Yes.objects.get().pk)
    assert client.get(url).status_code == 200
    asked = client.post(url, {"post": "yes"})
    if name == "admin":
        assert "Sections that become too wide" in asked.text
        client.post(url, {"post": "yes", "accepted": asked.context["impact"].digest})
    assert [item["heading"] for item in items(club)] == ["Shelf money"]
    assert AuditEntry.objects.get(action="yes.take_back").actor == name


def test_whom_a_page_reaches(club):
    assert [one.state for one in yeses.reach(club.person("chair"), "club", "dune.md")[1]] == ["shared"]
    newcomer(club)
    withheld_from = {
        name: [one.withheld_from for one in yeses.reach(club.person(name), "club", "dune.md")[1]]
        for name in ("admin", "chair", "runner")
    }
    assert withheld_from == {"admin": ["newcomer"], "chair": ["1 account"], "runner": []}
    assert "Reflection grant" not in club.client("chair").get("/d/club/readers").text


def test_the_export_has_what_the_caller_reads_and_no_more(club):
    club.put("club", "assets/cover.txt", "A cover")
    club.put("club", ".git/config", "not knowledge")
    club.path("club", "stolen.md").symlink_to(club.path("committee", "budget.md"))
    club.put("club", "reflections/assets/receipt.txt", "the walrus receipt")
    linking = {"operation": "replace_section", "section": "Shelf money"}
    write(club.agent("treasurer"), content=f"{LINE} [Receipt](assets/receipt.txt)", **linking)
    for heading, text in (("Shelf money", "Why a walrus?"), ("Paperback", "Which reprint?")):
        opened = threads.open_thread(club.person("member"), "club", "dune.md", section=heading, text=text)
    threads.answer(club.person("chair"), "club", opened.thread.id, "The new one.")
    newcomer(club)

    member, late, guest = (exported(club, name) for name in ("member", "newcomer", "guest"))
    assert member["club/reading-list.md"] == club.path("club", "reading-list.md").read_bytes()
    assert member["club/reflections/dune.md"].decode() == read(club, "member").markdown
    assert member.keys() - late.keys() == {"club/reflections/assets/receipt.txt"}
    assert "club/assets/cover.txt" in late
    assert b"walrus" not in b"".join(late.values())
    assert not any(word in b"".join(member.values()) for word in (b"committee", b"zebra", b"not knowledge"))
    assert all(path.startswith("club/reflections/") for path in guest)
    (kept,), _ = threadfile.parse(late["club/reflections/dune.threads.md"].decode())
    assert [entry.text for entry in kept.entries] == ["Which reprint?", "The new one."]


@pytest.mark.parametrize("manifest", ["---\nreflection: off\n---\n", "---\nreflection: [\n---\n"])
def test_pages_that_are_not_served_are_not_exported_as_engrams(club, manifest):
    club.put("club", "MANIFEST.md", manifest)
    assert not [path for path in exported(club, "member", "/d/club/export.zip") if "reflections" in path]


def test_policies_change_only_their_own_line(club):
    before = club.path("committee", "MANIFEST.md").read_text()
    club.client("chair").post("/d/committee/policies", {})
    assert club.path("committee", "MANIFEST.md").read_text() == before.replace(
        "reflection: on", "reflection: off"
    )
    wanted = {"domain": "committee", "set": {"reflection": "on"}}
    assert call(club.agent("treasurer"), "configure", wanted).refusal.code == "forbidden"
    assert result(club.agent("chair"), "configure", **wanted)["settings"]["reflection"] is True


def test_a_domain_with_a_broken_file_is_added_and_reported(club, cli):
    club.put("notes", "good.md", "# Good\n")
    club.put("notes", "bad.md", "---\ntitle: Deploy: step 2\n---\n")
    added = cli("domain add notes", club.folder / "notes")
    assert (added.code, "with 1 engram." in added.out, "notes/bad.md:2:" in added.out) == (0, True, True)
    found = cli("status --json").json
    assert [(one["domain"], one["path"], one["line"]) for one in found["problems"]] == [
        ("notes", "bad.md", 2)
    ]
    assert found["domains"][0]["pages"] >= 1
