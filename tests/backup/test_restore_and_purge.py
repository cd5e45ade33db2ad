"""Bringing pages back from the branch, and taking them out of its history."""

import shutil

import pytest

from crystalline_web import config
from crystalline_web.access.actions import domains
from crystalline_web.cli.root import run
from crystalline_web.engrams.actions import policies
from crystalline_web.errors import Forbidden
from reflection.actions import pages
from reflection.backup import BRANCH, sealing
from reflection.backup.actions import purge, restore
from tests.backup.scenes import DUNE_FILES, copy_of, on_branch, settle
from tests.club import manifest_text
from tests.reflection.pages import LINE, items, read, write

PAGE = "---\ntitle: Dune # kept\nreflection:\n  _top:\n    sources:\n    - {}\n---\n\n# Dune\n"


def test_a_restore_gives_back_the_same_pages_and_threads(club, capsys):
    club.put("club", "reflections/予算/plan.md", "\ufeff# Plan\r\n")
    settle(club)
    before = club.bytes_on_disk()
    shutil.rmtree(club.path("club", "reflections"))
    assert run(["backup", "restore", "--domain", "club"]) == 0
    assert "Pages restored: 3" in capsys.readouterr().out
    assert club.bytes_on_disk() == before
    assert read(club, "member").threads
    assert not items(club)


def test_a_restore_only_adds_pages_and_only_inside_the_folder(club, tmp_path):
    settle(club)
    write(club.person("chair"), path="rules.md", markdown="# Newer rules\n")
    (tmp_path / "outside").mkdir()
    club.path("club", "reflections/linked").symlink_to(tmp_path / "outside")
    strays = ["linked/x.md", "run.sh", ".hidden/x.md", "rules.md/x.md"]
    club.books.commit(
        {f"club/reflections/{path}": "x" for path in [*strays, "DUNE.md"]} | {"club/engram.md": "x"}, BRANCH
    )
    before = club.bytes_on_disk()
    assert restore.restore(club.owner, "club")["skipped"] == sorted(strays)
    assert club.bytes_on_disk() == before
    assert not list((tmp_path / "outside").iterdir())


def test_on_a_new_instance_a_seal_of_another_key_stays_and_is_held(club, settings):
    settle(club)
    domains.remove_domain(club.owner, "club")
    shutil.rmtree(club.path("club", ""))
    settings.SECRET_KEY = "another"
    restore.restore(club.add("club").owner, "club")
    assert "sealed:" in club.path("club", "reflections/dune.md").read_text()
    assert [item["path"] for item in items(club, "admin")] == ["dune.md"]


def test_the_pact_template_gives_way_to_the_real_pact(team):
    team.books.commit({"club/MANIFEST.md": manifest_text("club", "off")})
    team.books.commit({"club/reflections/PACT.md": "# Our pact\n"}, BRANCH)
    config.store("service.public_url", "http://127.0.0.1:1")
    policies.set_policies(team.add("club").owner, "club", {"reflection": True})
    settle(team)
    restore.restore(team.owner, "club")
    assert copy_of(team, "PACT.md") == team.path("club", "reflections/PACT.md").read_text() == "# Our pact\n"


@pytest.mark.parametrize(
    "source", ["committee:budget", "{Domain: committee, engram: budget}", "crystalline://committee/budget"]
)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_source_is_sealed_however_it_is_spelled(source, saved):
    page = saved(PAGE.format(source + " # the committee's")).encode()
    sealed = sealing.seal(page, "club", {"committee"})
    assert sealed == sealing.seal(page, "club", {"committee"})
    assert not any(word in sealed for word in (b"committee", b"budget"))
    assert (
        sealing.unseal(sealed, "club")
        == saved(PAGE.format("domain: committee\n      engram: budget")).encode()
    )


def test_a_purge_takes_a_held_page_out_of_all_history_and_says_what_stays(club, capsys):
    settle(club)
    pages.move_page(club.person("chair"), "club", "dune.md", "arrakis.md")
    write(club.person("chair"), markdown="# Another page under the old name\n")
    write(club.person("chair"), path="rules.md", markdown="# Newer rules\n\n![Logo](assets/logo.png)\n")
    settle(club)
    club.github.add_collaborator(club.books, "newcomer")
    club.work()
    head = club.books.files(BRANCH)
    assert LINE in club.books.everything(BRANCH)
    assert run(["backup", "purge", "--domain", "club"]) == 0
    assert "GitHub Support" in capsys.readouterr().out
    everything = club.books.everything(BRANCH)
    assert not any(
        words in everything for words in ("walrus", "Why no hardback", "picture of the receipt", "arrakis")
    )
    assert "-# Rules" in everything
    settle(club)
    assert club.books.files(BRANCH) == head


def test_who_may_purge_says_nothing_of_a_hold(club):
    settle(club)
    club.github.add_collaborator(club.books, "newcomer")
    club.work()
    for name, path in (("runner", "dune.md"), ("runner", "rules.md"), ("chair", "rules.md")):
        with pytest.raises(Forbidden, match="not a held page in your Review"):
            purge.purge(club.person(name), "club", [path])
    assert purge.purge(club.person("chair"), "club", ["dune.md"])["versions"] == len(DUNE_FILES)


def test_an_admin_purges_the_earlier_versions_of_a_page_that_was_mended(club):
    settle(club)
    write(
        club.person("chair"),
        operation="remove_section",
        section="Paperback",
        sources={"_top": ["reading-list"]},
    )
    club.path("club", "reflections/.reflected/dune.md").unlink()
    settle(club)
    purge.purge(club.person("admin"), "club", ["dune.md"])
    assert "dune.md" in on_branch(club)
    assert "walrus" not in club.books.everything(BRANCH)
