import pytest

from crystalline_web import artifact_folders, config
from crystalline_web.config import DomainEntry, Origin
from crystalline_web.errors import Invalid
from provisioning.sources import Listing
from tests.provisioning.machine import manifest, put, skill


def team(tmp_path, path="domains/club"):
    return DomainEntry("club", tmp_path / "club", origin=Origin("owner/book-club", path))


@pytest.mark.parametrize("declared", ["skills", "../club/skills", "x/../skills"])
def test_a_folder_in_a_team_domain_is_below_its_root(tmp_path, declared):
    assert artifact_folders.folder(team(tmp_path), declared) == tmp_path / "club/skills"


@pytest.mark.parametrize(
    ("declared", "path"),
    [
        ("../tools", "domains/tools"),
        ("../../.claude/skills", ".claude/skills"),
        ("../club2", "domains/club2"),
    ],
)
def test_a_folder_beside_a_team_domain_is_in_its_mirror(tmp_path, declared, path):
    assert artifact_folders.folder(team(tmp_path), declared) == artifact_folders.mirror_root("club") / path


@pytest.mark.parametrize(
    "declared",
    ["../../../x", "a/../../../../x", "..", "../..", "/etc", "~/x", "C:x", "a\\b", "../../.git/hooks"],
)
def test_a_team_path_stays_in_the_repository(tmp_path, declared):
    with pytest.raises(Invalid):
        artifact_folders.folder(team(tmp_path), declared)


def test_a_domain_that_is_the_whole_repository_has_nothing_beside_it(tmp_path):
    assert artifact_folders.folder(team(tmp_path, ""), "skills") == tmp_path / "club/skills"
    with pytest.raises(Invalid, match="leaves the repository"):
        artifact_folders.folder(team(tmp_path, ""), "../skills")


def test_a_local_domain_in_a_checkout_stays_in_it(tmp_path):
    (tmp_path / "repo/.git").mkdir(parents=True)
    entry = DomainEntry("club", tmp_path / "repo/club")
    assert artifact_folders.folder(entry, "../tools") == tmp_path / "repo/tools"
    with pytest.raises(Invalid, match="leaves the repository"):
        artifact_folders.folder(entry, "../../tools")
    with pytest.raises(Invalid, match="holds the domain"):
        artifact_folders.folder(entry, "..")


def test_a_symlink_is_not_followed(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(Invalid, match="symlink"):
        artifact_folders.folder(DomainEntry("club", tmp_path / "club"), "../link/skills")


@pytest.mark.parametrize(
    ("declared", "theirs", "ships"),
    [("../notes/skills", {}, False), ("../notes/skills", {"skills": "skills"}, True), ("../tools", {}, True)],
)
def test_the_engrams_of_another_team_domain_are_never_shipped(tmp_path, declared, theirs, ships):
    for name, folders in (("club", {"skills": declared}), ("notes", theirs)):
        put(tmp_path / name / "MANIFEST.md", manifest(name, **folders))
        with config.editing() as stored:
            origin = {"repo": "owner/book-club", "path": f"domains/{name}"}
            config.branch(stored, "domains")[name] = {"path": str(tmp_path / name), "origin": origin}
    entry = config.load().domains["club"]
    put(artifact_folders.folder(entry, declared) / "review/SKILL.md", skill("review"))
    listing = Listing(entry)
    assert list(listing.artifacts) == ["skills/review"] * ships
    assert ("another domain's engrams" in str(listing.notices)) != ships
