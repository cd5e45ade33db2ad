import os
import shutil

import pytest

from crystalline_web.access.actions import domains
from crystalline_web.engrams import index, signals, sql
from crystalline_web.engrams.models import Engram, Problem
from crystalline_web.engrams.queries import cite, states
from crystalline_web.errors import NotFound, Unavailable, Unreadable
from tests.club import engram_text, manifest_text


def paths(domain="club"):
    return sorted(Engram.objects.filter(domain__name=domain).values_list("path", flat=True))


def problems():
    return {problem.path: (problem.line, problem.cause) for problem in Problem.objects.all()}


def counts(club, **options):
    return index.sync([club.owner.domain("club")], **options)[0][1:4]


@pytest.fixture
def synced():
    heard = []

    def hear(domain, paths, wipe, **_):
        heard.append((domain.name, paths, wipe))

    signals.domain_synced.connect(hear)
    yield heard
    signals.domain_synced.disconnect(hear)


def test_sync_follows_the_disk_and_changes_no_byte(club):
    assert counts(club) == (0, 0, 0)
    club.put("club", "a/New.MD", "# A new one\n")
    club.put("club", "reading-list.md", "Changed")
    club.path("club", "house-rules.md").unlink()
    before = club.bytes_on_disk()
    assert counts(club) == (1, 1, 1)
    assert counts(club, full=True) == (0, 3, 0)
    assert counts(club, wipe=True) == (3, 0, 0)
    assert club.bytes_on_disk() == before
    assert cite(club.owner, "club", "a new ONE")[:3] == ("club", "a/new", "A new one")


def test_what_is_no_engram(club, tmp_path):
    club.put("club", "MANIFEST.md", manifest_text("club") + "## Provisioning\n- skills: tools/skills\n")
    for path in (
        "index.md",
        "a/log.md",
        ".git/a.md",
        "Assets/a.md",
        "REFLECTIONS/a.md",
        "tools/skills/a.md",
        "a.txt",
    ):
        club.put("club", path, "text")
    club.path("club", "link.md").symlink_to(club.path("committee", "budget.md"))
    club.path("club", "linked").symlink_to(club.path("committee", ""))
    os.mkfifo(club.path("club", "pipe.md"))
    index.sync()
    index.sync(paths={club.owner.domain("club").id: ["link.md", "linked/budget.md", "REFLECTIONS/a.md"]})
    assert paths() == ["MANIFEST.md", "house-rules.md", "reading-list.md"]


def test_broken_files_are_reported_and_the_rest_is_served(club):
    club.put("club", "colon.md", "---\ntype: guide\ntitle: Deploy: step 2\n---\n")
    club.put("club", "latin.md", b"one\ncaf\xe9\n")
    club.put("club", "huge.md", "x" * (2 * 1024 * 1024 + 1))
    club.put("club", "nul.md", "a\n\0")
    club.put("club", os.fsdecode(b"caf\xe9.md"), "text")
    club.put("club", "escaped.md", '---\ntitle: "a\\0b"\ntags: ["\\0"]\n---\n')
    index.sync()
    lines = {path: line for path, (line, _) in problems().items()}
    assert lines == {"colon.md": 3, "latin.md": 2, "huge.md": 1, "nul.md": 2, "caf\ufffd.md": 1}
    assert len(paths()) == 4
    with pytest.raises(Unreadable, match=r"colon\.md:3: .*quotes"):
        cite(club.owner, "club", "colon")
    club.put("club", "colon.md", "mended")
    for name in ("latin.md", "huge.md", "nul.md", os.fsdecode(b"caf\xe9.md")):
        club.path("club", name).unlink()
    index.sync()
    assert problems() == {}


@pytest.mark.parametrize("wipe", [False, True])
def test_a_copy_does_not_take_the_permalink(club, wipe):
    shutil.copy(club.path("club", "reading-list.md"), club.path("club", "a copy.md"))
    index.sync(wipe=wipe)
    assert "belongs to reading-list.md" in problems()["a copy.md"][1]
    club.path("club", "reading-list.md").unlink()
    index.sync(paths={club.owner.domain("club").id: ["reading-list.md"]})
    assert (problems(), paths()) == ({}, ["MANIFEST.md", "a copy.md", "house-rules.md"])


@pytest.mark.parametrize("left_empty", [False, True])
def test_a_vanished_folder_is_no_deletion(club, synced, left_empty):
    domain = club.owner.domain("club")
    away = domain.root.rename(domain.root.with_name("away"))
    if left_empty:
        domain.root.mkdir()
    for options in ({}, {"wipe": True}, {"paths": {domain.id: ["reading-list.md"]}}):
        assert index.sync([domain], **options)[0].unavailable
    assert (len(paths()), synced) == (3, [])
    assert states([(domain.id, "reading-list")])[domain.id, "reading-list"].unavailable
    with pytest.raises(Unavailable):
        cite(club.owner, "club", "reading-list")
    away.replace(domain.root)
    assert index.sync([domain])[0][1:5] == (0, 0, 0, "")
    assert synced == [("club", None, False)]


@pytest.mark.parametrize("later", [manifest_text("club", "off"), "---\na: b: c\n---\n", "No frontmatter"])
def test_pages_never_become_engrams(club, later):
    club.put("club", "reflections/dune.md", "A page")
    club.put("club", "MANIFEST.md", later)
    index.sync(wipe=True)
    assert index.holds_pages(club.owner.domain("club"))
    assert "reflections/dune.md" not in paths()


def test_a_domain_that_never_had_reflection_keeps_engrams_there(club):
    club.put("diary", "reflections/monday.md", "A thought")
    domain = domains.add_domain(club.owner, "diary", club.path("diary", ""))
    assert (paths("diary"), index.holds_pages(domain)) == (["reflections/monday.md"], False)
    club.put("diary", "MANIFEST.md", "---\nreflection: on\nbroken: a: b\n---\n")
    index.sync()
    assert paths("diary") == []


def test_an_unregistered_domain_leaves_no_text_behind(club):
    domain = club.owner.domain("committee")
    domains.remove_domain(club.owner, "committee")
    index.sync()
    assert paths("committee") == []
    assert sql.rows("SELECT 1 FROM engrams_fingerprint WHERE domain = %s", domain.id) == []


def test_a_reported_page_stays_listed_until_it_is_taken_off(club):
    domain = club.owner.domain("club")
    index.report(domain, "reflections/a.md", Unreadable("bad block", 4))
    index.sync()
    assert problems() == {"reflections/a.md": (4, "bad block")}
    index.report(domain, "reflections/a.md", None)
    assert problems() == {}


@pytest.mark.parametrize(
    "identifier", ["committee:budget", "committee:BUDGET", "crystalline://committee/budget#top"]
)
def test_citing_what_is_hidden_is_citing_what_is_missing(club, identifier):
    assert cite(club.person("treasurer"), "club", identifier)[:3] == ("committee", "budget", "Budget")
    refusals = []
    for name in ("committee", "nowhere"):
        with pytest.raises(NotFound) as caught:
            cite(club.person("member"), "club", identifier.replace("committee", name))
        refusals.append(caught.value.message.replace(name, ""))
    assert refusals[0] == refusals[1]


def test_a_citation_has_the_checksum_of_this_moment(club, django_assert_num_queries):
    before = cite(club.owner, "club", "Reading list")
    club.put("club", "reading-list.md", engram_text("Reading list", "None.", status="Archived"))
    after = cite(club.owner, "club", "Reading list")
    key = (club.owner.domain("club").id, "reading-list")
    with django_assert_num_queries(1):
        assert states([key, (key[0], "gone")]) == {key: ("Reading list", after.checksum, True, False)}
    assert after.checksum != before.checksum
