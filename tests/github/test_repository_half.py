"""Each combination of the repository half, from GitHub's answers to a write, a yes and a run."""

import pytest

from crystalline_web import config
from crystalline_web.access.actions import domains, grants
from crystalline_web.errors import ReadersChanged, ReadersUnknown, Refusal
from crystalline_web.github import credentials
from tests.fake_github.club import domain_files
from tests.reflection.pages import DUNE, asked, items, shared, write

CITING = {"markdown": DUNE, "sources": {"Paperback": ["crystalline://sci-fi/dune-sequels"]}}
FEWER, MORE = {"member": "read"}, {"member": "read", "treasurer": "read"}
VISIBILITIES = ("public", "internal", "private", "forked")


def two_domains(team, page=("private", FEWER), source=("private", MORE)):
    """Both are shared, so only the repositories are in the way. Each: a visibility with people, or None."""
    made = []
    for name, place in (("club", page), ("sci-fi", source)):
        if place is None:
            for path, text in domain_files(name).items():
                team.put(name, path, text)
            domains.add_domain(team.owner, name, team.folder / name)
        else:
            facts = {"forks": 1} if place[0] == "forked" else {"visibility": place[0]}
            made.append(team.github.repository(f"chair/{name}", domain_files(name), place[1], **facts))
            domains.add_domain(team.owner, name, team.folder / name, origin=config.Origin(f"chair/{name}"))
    return made


def outcome(team, path="dune.md"):
    try:
        write(team.person("chair"), path=path, **CITING)
    except Refusal as refusal:
        assert not team.path("club", f"reflections/{path}").exists()
        return refusal.code
    return "written"


def become(team, repository, visibility, people):
    repository.visibility, repository.forks = ("private", 1) if visibility == "forked" else (visibility, 0)
    repository.direct = {team.github.user(login): role for login, role in people.items()}
    team.github.announce("repository-privatized", repository)


@pytest.mark.parametrize("page", VISIBILITIES)
def test_every_pair_of_repositories(team, page):
    ours, theirs = two_domains(team)
    for source in VISIBILITIES:
        for among in (True, False):
            become(team, ours, page, FEWER if among else MORE)
            become(team, theirs, source, MORE if among else FEWER)
            passes = source == "public" or (page == "private" and among)
            assert outcome(team, f"{source}-{among}.md") == ("written" if passes else "source_too_wide"), (
                source,
                among,
            )
            assert team.run().may_open("sci-fi") == passes


@pytest.mark.parametrize("visibility", VISIBILITIES)
def test_the_same_repository_always_passes_even_in_an_outage(team, visibility):
    team.books.visibility, team.books.forks = ("private", 1) if visibility == "forked" else (visibility, 0)
    team.add("club", "sci-fi").github.fail()
    grants.remove_reflection_grant(team.owner, "club", "guest")
    team.wait(7200)
    assert outcome(team) == "written"


def test_a_source_that_is_not_on_github_needs_a_yes(team):
    two_domains(team, source=None)
    assert outcome(team) == "source_not_on_github"
    assert not team.run().may_open("sci-fi")
    assert shared(team.person("chair"), **CITING).created


def test_a_page_that_is_not_on_github_has_no_repository_half(team):
    two_domains(team, page=None, source=("private", {}))
    assert outcome(team) == "written"


def test_a_stale_list_is_fetched_for_the_write_and_an_outage_refuses_it(team):
    ours, _ = two_domains(team)
    assert outcome(team, "first.md") == "written"
    team.wait(301)
    team.github.fail()
    assert outcome(team) == "readers_unknown"
    assert not team.run().may_open("sci-fi")
    assert not items(team)
    team.github.recover()
    team.github.add_collaborator(ours, "newcomer", silently=True)
    assert outcome(team) == "source_too_wide"
    assert [item["path"] for item in items(team)] == ["first.md"]


def test_after_a_webhook_a_young_list_releases_nothing(team):
    ours, _ = two_domains(team)
    team.github.add_collaborator(ours, "newcomer")
    team.github.fail()
    assert outcome(team) == "readers_unknown"


def test_an_organisation_without_the_members_permission_is_unknown(team, app):
    team.github.user("chair").type = "Organization"
    del app.permissions["members"]
    two_domains(team)
    assert outcome(team) == "readers_unknown"


@pytest.mark.parametrize(("login", "expected"), [("chair", "written"), ("member", "readers_unknown")])
def test_without_the_app_the_token_decides(team, login, expected):
    config.store("github.app_id", None)
    credentials.store(token=team.github.personal_token(login))
    two_domains(team)
    assert outcome(team) == expected


def test_the_question_names_the_repository_and_is_bound_to_its_readers(team):
    ours, _ = two_domains(team, page=("private", MORE), source=("private", FEWER))
    question = asked(team.person("chair"), **CITING).question
    assert "chair/club" in question.readers
    team.github.add_collaborator(ours, "newcomer")
    with pytest.raises(ReadersChanged):
        write(team.person("chair"), basis=question.basis, **CITING)
    question = asked(team.person("chair"), **CITING).question
    team.wait(301)
    team.github.fail()
    with pytest.raises(ReadersUnknown):
        write(team.person("chair"), basis=question.basis, **CITING)


def test_what_ends_a_yes_and_what_does_not(team):
    ours, theirs = two_domains(team, page=("private", MORE), source=("private", FEWER | {"auditor": "read"}))
    shared(team.person("chair"), **CITING)
    team.github.rename(ours, "renamed")
    team.github.add_collaborator(ours, "auditor")
    team.work()
    team.github.remove_collaborator(theirs, "auditor")
    team.work()
    assert not items(team)
    for visibility in ("internal", "public", "forked"):
        become(team, ours, visibility, MORE)
        team.work()
        assert len(items(team)) == 1
