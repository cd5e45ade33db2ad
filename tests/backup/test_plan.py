"""What is sent, held and deleted, given the branch's copies."""

import shutil
import time

import pytest

from crystalline_web import limits
from crystalline_web.access import epoch
from crystalline_web.access.actions import domains
from crystalline_web.domains.models import Collaborator, Repository
from reflection import index
from reflection.actions import pages, sharing, threads
from reflection.backup.models import Backup
from reflection.backup.plan import Plan, plan, wanted
from tests.reflection.pages import DUNE, LINE, newcomer, shared, write

PACT = {"PACT.md", ".reflected/PACT.md"}


def want(club):
    return wanted(club.owner.domain("club"))


def cut_the_line(club):
    """On disk, so that the page's block still has the record of the section."""
    place = club.path("club", "reflections/dune.md")
    place.write_text(place.read_text().partition("## Paperback")[0])
    assert "committee" in place.read_text()


def test_the_name_of_a_domain_that_is_gone_is_sealed(club):
    cut_the_line(club)
    domains.remove_domain(club.owner, "committee")
    sent = want(club).content("dune.md")
    assert b"sealed:" in sent and b"committee" not in sent


def test_a_name_is_sealed_while_nobody_knows_who_reads_the_repository(club):
    cut_the_line(club)
    Collaborator.objects.all().delete()
    Repository.objects.update(listed_at=0)
    epoch.bump()
    sent = want(club).content("dune.md")
    assert b"sealed:" in sent and b"committee" not in sent


@pytest.mark.parametrize("folder", ["there", "lost"])
def test_a_hold_finds_copies_with_capitals_in_their_names(local, folder):
    local.put("club", "reflections/assets/Receipt.PNG", "picture")
    markdown = f"# Dune\n\n{LINE} ![](assets/Receipt.PNG)\n"
    shared(local.person("chair"), path="Dune.md", markdown=markdown, sources={"_top": ["committee:budget"]})
    copies = want(local).versions
    newcomer(local)
    if folder == "lost":
        shutil.rmtree(local.path("club", "reflections"))
    assert plan(want(local), Backup(), copies) == Plan(
        held={"Dune.md", ".reflected/Dune.md", "assets/Receipt.PNG"}
    )


def test_a_copy_that_is_up_to_date_is_not_held_for_what_an_earlier_one_drew_on(local):
    write(local.person("chair"), markdown=DUNE)
    found = want(local)
    assert plan(found, Backup(ours={"dune.md": ["committee"]}), found.versions) == Plan()


@pytest.mark.parametrize("name", ["map.png", "notes.threads.md"])
def test_a_file_that_outgrew_the_limit_keeps_its_copy(local, monkeypatch, name):
    local.put("club", f"reflections/assets/{name}", "small")
    copies = want(local).versions
    monkeypatch.setattr(limits, "ATTACHMENT_BYTES", 5000)
    local.put("club", f"reflections/assets/{name}", "x" * 5001)
    assert plan(want(local), Backup(ours={f"assets/{name}": []}), copies) == Plan()


def test_while_new_text_waits_the_old_copy_stays_unless_it_has_text_that_was_given_up(club):
    copies, state = {"dune.md": "older"}, Backup(ours={"dune.md": ["committee"]})
    found, later = want(club), time.time() + 1
    # As an editor does for a moment while it saves.
    aside = club.path("club", "reflections/dune.md").rename(club.path("club", "reflections/dune.md~"))
    result = plan(found, state, copies, since=later)
    assert "dune.md" in result.waiting - result.changes
    aside.rename(club.path("club", "reflections/dune.md"))

    newcomer(club)
    sharing.remove_source_with_text(club.person("chair"), "club", "dune.md", "Paperback")
    club.add("sci-fi")
    edit = {"operation": "append", "content": "## Sequels\n\nThere are five."}
    shared(club.person("chair"), **edit, sources={"Sequels": ["sci-fi:dune-sequels"]})
    result = plan(want(club), state, copies, since=time.time() + 1)
    assert "dune.md" in result.waiting & result.held


@pytest.fixture
def starter(local):
    with epoch.held():
        pages.create_pact(local.owner, local.owner.domain("club"))
    return local


def test_the_pact_template_spares_only_a_pact_from_elsewhere(starter):
    found, copies = want(starter), {"PACT.md": "another"}
    assert plan(found, Backup(), copies).sent == set()
    assert plan(found, Backup(), {}).sent == PACT
    assert plan(found, Backup(ours={"PACT.md": []}), copies).sent == PACT


def test_a_thread_on_the_template_goes_out_when_the_branch_has_the_template_too(starter):
    copies = want(starter).versions
    threads.open_thread(starter.person("member"), "club", "PACT.md", "Shall we fill this in?", section="_top")
    assert plan(want(starter), Backup(), copies).sent == {"PACT.threads.md"}


def test_a_pact_that_was_written_here_replaces_the_copy(local):
    write(local.person("chair"), markdown=DUNE)
    place = local.put("club", "reflections/PACT.md", "# Our pact\n")
    found, copies = want(local), {"PACT.md": "another"}
    assert "PACT.md" in plan(found, Backup(), copies).sent
    place.unlink()
    index.sync(found.domain)
    assert "PACT.md" in plan(found, Backup(), copies).sent
