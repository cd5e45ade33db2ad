"""The rule at the moment of a write, and sharing on purpose."""

import time

import pytest

from crystalline_web.access.actions import accounts, domains, grants, settings
from crystalline_web.access.models import AuditEntry
from crystalline_web.engrams import index
from crystalline_web.errors import CopiedText, Forbidden, NotFound, OutsideRun, ReadersChanged, SourceTooWide
from reflection.actions import pages, sharing
from reflection.actions.sourcing import TOO_WIDE
from reflection.models import Yes
from tests.club import SECRET
from tests.reflection.pages import (
    DUNE,
    LINE,
    asked,
    edit_on_disk,
    items,
    newcomer,
    read,
    section,
    shared,
    write,
)

CITING = {"markdown": f"## Shelf money\n\n{LINE}\n", "sources": {"Shelf money": ["committee:budget"]}}


def test_a_committee_page_draws_on_the_club_and_nobody_hears_a_thing(club):
    sources = {"Spent": ["budget", "crystalline://club/reading-list"]}
    write(club.agent("chair"), "committee", "spent.md", markdown="## Spent\n\nForty.\n", sources=sources)
    shown = read(club, "treasurer", "spent.md", "committee").sections[1]
    assert [(one.domain, one.title, one.state) for one in shown.sources] == [
        ("", "Budget", "current"),
        ("club", "Reading list", "current"),
    ]
    assert items(club) == []


@pytest.mark.parametrize("writer", ["treasurer", "admin", "owner"])
def test_a_club_page_may_not_draw_on_the_committee_whoever_writes(club, writer):
    before = club.bytes_on_disk()
    refusal = asked(club.agent(writer), **CITING)
    assert (refusal.code, refusal.message) == ("source_too_wide", TOO_WIDE)
    assert LINE in refusal.question.text and "the 6 accounts that may read club" in refusal.question.text
    assert club.bytes_on_disk() == before


def test_the_guests_grant_is_what_keeps_the_shelf_off_club_pages(club):
    edit = {"markdown": "## Sequels\n\nFive.\n", "sources": {"Sequels": ["sci-fi:dune-sequels"]}}
    assert "guest" not in asked(club.agent("runner"), **edit).message
    write(club.agent("runner"), "sci-fi", markdown="## A\n\nB.\n", sources={"A": ["club:reading-list"]})
    grants.remove_reflection_grant(club.owner, "club", "guest")
    assert write(club.agent("runner"), **edit).created


def test_a_source_that_the_writer_may_not_open_does_not_exist(club):
    def refusal(domain):
        with pytest.raises(NotFound) as found:
            write(club.agent("runner"), markdown=DUNE, sources={"_top": [f"{domain}:budget"]})
        return found.value.message.replace(domain, "?")

    assert refusal("committee") == refusal("nowhere")


def test_nobody_is_asked_where_no_person_is_behind_the_write(club):
    settings.set_setting(club.owner, "auth.mcp", False)
    edit = {"markdown": DUNE, "sources": {"_top": ["sci-fi:dune-sequels"]}}
    for caller in (club.agent("treasurer", forwarded=True), club.agent("open")):
        with pytest.raises(SourceTooWide):
            write(caller, **edit)
    with pytest.raises(NotFound):
        write(club.run(), **edit)
    with pytest.raises(OutsideRun):
        write(club.run(), "committee", markdown=DUNE)


def test_only_a_curator_sets_sources(club):
    with pytest.raises(Forbidden):
        write(club.person("guest"), markdown=DUNE, sources={"_top": ["reading-list"]})


def test_members_read_the_line_and_not_the_name_of_its_source(dune):
    member, chair = section(dune, "member", "Shelf money"), section(dune, "chair", "Shelf money")
    assert (LINE in member.text, member.sources, member.hidden_sources, member.disclosed) == (True, (), 1, ())
    assert "committee" not in read(dune, "member").markdown + repr(read(dune, "member"))
    assert (chair.sources[0].domain, chair.disclosed[0].by) == ("committee", "treasurer")
    assert "treasurer" not in dune.path("club", "reflections/dune.md").read_text()
    assert AuditEntry.objects.filter(action="yes.give", actor="treasurer").count() == 1
    assert items(dune) == []


def test_a_yes_is_for_its_giver_and_a_guest_can_still_fix_a_typo(dune):
    edit = {"operation": "append_to_section", "section": "Shelf money"}
    write(dune.agent("treasurer"), content="It is forty in all.", **edit)
    write(dune.person("guest"), markdown=read(dune, "guest").markdown.replace("forty", "Forty"))
    assert items(dune) == [] and "Forty" in section(dune, "member", "Shelf money").text
    assert section(dune, "chair", "Shelf money").sources[0].permalink == "budget"
    asked(dune.agent("chair"), content="And more.", **edit)


def test_an_answer_counts_once_for_its_person_its_text_and_ten_minutes(club, monkeypatch):
    treasurer, before = club.agent("treasurer"), club.bytes_on_disk()
    basis = asked(treasurer, **CITING).question.basis
    for caller, changes, answer in [
        (treasurer, {}, basis[:-2]),
        (treasurer, {}, ""),
        (club.agent("chair"), {}, basis),
        (treasurer, {"path": "other.md"}, basis),
        (treasurer, {"markdown": "## Shelf money\n\nAll the rest too.\n"}, basis),
    ]:
        with pytest.raises(SourceTooWide):
            write(caller, basis=answer, **CITING | changes)
    too_late = time.time() + 601
    with monkeypatch.context() as later, pytest.raises(SourceTooWide, match="ten minutes"):
        later.setattr(time, "time", lambda: too_late)
        write(treasurer, basis=basis, **CITING)
    assert club.bytes_on_disk() == before
    write(treasurer, basis=basis, **CITING)
    pages.delete_page(treasurer, "club", "dune.md")
    with pytest.raises(SourceTooWide):
        write(treasurer, basis=basis, **CITING)


def test_a_reader_who_arrives_during_the_question_voids_the_answer(club):
    basis = asked(club.agent("treasurer"), **CITING).question.basis
    newcomer(club)
    with pytest.raises(ReadersChanged):
        write(club.agent("treasurer"), basis=basis, **CITING)
    assert not Yes.objects.exists()


def test_a_block_in_the_submitted_text_has_no_effect(club):
    block = (
        "---\ntitle: Dune\nreflection:\n  _top:\n    sources: [committee:budget]\n    disclosed: chair\n---\n"
    )
    write(club.person("guest"), markdown=block + DUNE)
    assert "committee" not in club.path("club", "reflections/dune.md").read_text()
    assert read(club, "chair").sections[0].sources == ()


def test_a_new_reader_ends_the_yes_and_gets_nothing_until_it_is_given_again(dune):
    newcomer(dune)
    page = read(dune, "newcomer")
    assert [one.withheld for one in page.sections] == [False, False, True]
    assert "walrus" not in page.markdown + repr(page) and "Shelf money" not in page.markdown + repr(page)
    assert LINE in read(dune, "member").markdown
    assert items(dune, "runner") == items(dune, "member") == []
    (item,) = items(dune)
    assert (item["what"], item["heading"]) == ("source_too_wide", "Shelf money") and LINE in item["question"]

    assert (
        sharing.disclose(dune.person("chair"), "club", "dune.md", item["section"], item["basis"]).by
        == "chair"
    )
    assert items(dune) == [] and LINE in read(dune, "newcomer").markdown


def test_the_review_refuses_a_yes_for_readers_who_have_changed_or_from_a_token(dune):
    newcomer(dune)
    (item,) = items(dune)
    with pytest.raises(Forbidden):
        sharing.disclose(dune.agent("chair"), "club", "dune.md", item["section"], item["basis"])
    newcomer(dune, "second")
    with pytest.raises(ReadersChanged):
        sharing.disclose(dune.person("chair"), "club", "dune.md", item["section"], item["basis"])
    assert "the 8 accounts" in items(dune)[0]["question"]


def test_nothing_happens_when_the_source_narrows_or_a_recorded_admin_steps_down(dune):
    grants.remove_member(dune.owner, "committee", "treasurer")
    accounts.set_role(dune.owner, "admin", "viewer")
    assert items(dune) == []


def test_those_who_had_a_text_keep_it_when_its_source_turns_private(club):
    write(
        club.agent("chair"),
        "sci-fi",
        markdown="## List\n\nOcelot.\n",
        sources={"List": ["club:reading-list"]},
    )
    newcomer(club, "early")
    domains.set_visibility(club.owner, "club", private=True, owner="chair")
    newcomer(club, "late")
    assert "Ocelot" in read(club, "early", domain="sci-fi").markdown
    assert "Ocelot" not in read(club, "late", domain="sci-fi").markdown
    assert [item["domain"] for item in items(club)] == ["sci-fi"]


def test_a_change_on_disk_needs_a_yes_of_its_own(dune):
    edit_on_disk(dune, "for a hardback.", "for a hardback. The rent is ninety.")
    assert "ninety" not in read(dune, "member").markdown
    assert [item["heading"] for item in items(dune)] == ["Shelf money"]
    mended = read(dune, "treasurer").markdown.replace("The rent", "Our rent")
    assert "ninety" in asked(dune.agent("treasurer"), markdown=mended).question.text


def test_a_yes_follows_a_move_and_goes_with_the_last_citation(dune):
    pages.move_page(dune.person("guest"), "club", "dune.md", "books/dune.md")
    assert section(dune, "chair", "Shelf money", "books/dune.md").disclosed
    write(dune.agent("chair"), path="books/dune.md", operation="remove_section", section="Shelf money")
    assert not Yes.objects.exists()


def test_a_wipe_drops_the_yes_and_keeps_the_cleared_readers(dune):
    index.sync(wipe=True)
    assert len(items(dune)) == 1 and LINE in read(dune, "member").markdown


def test_a_yes_is_taken_back_by_its_giver_and_not_by_another_curator(dune):
    with pytest.raises(Forbidden):
        sharing.take_back(dune.person("chair"), "club", Yes.objects.get().pk)
    sharing.take_back(dune.person("treasurer"), "club", Yes.objects.get().pk)
    assert len(items(dune)) == 1


def test_copied_text_counts_as_naming_its_engram(club):
    disguised = "## Money\n\n> " + SECRET.upper().replace(" PAYS ", "\n> **pays** ")
    refusal = asked(club.agent("treasurer"), markdown=disguised)
    assert refusal.code == "copied_text" and "committee:budget" in refusal.message
    with pytest.raises(CopiedText):
        write(club.agent("treasurer", forwarded=True), markdown=disguised)
    shared(club.agent("treasurer"), markdown=disguised)
    assert section(club, "member", "Money").hidden_sources == 1


def test_a_writer_cannot_probe_a_domain_that_they_may_not_open(club):
    assert write(club.agent("runner"), markdown=SECRET).created


def test_dropping_a_source_looks_at_the_whole_section(club):
    shared(
        club.agent("treasurer"), markdown=f"## Money\n\n{SECRET}\n", sources={"Money": ["committee:budget"]}
    )
    assert asked(club.agent("chair"), sources={"Money": []}).code == "copied_text"
    write(club.agent("runner"), sources={"Money": ["reading-list"]})
    assert {one.permalink for one in section(club, "chair", "Money").sources} == {"reading-list", "budget"}


def test_copied_text_that_arrives_on_disk_is_withheld_until_it_is_gone(club):
    club.put("club", "reflections/dune.md", f"{DUNE}\n## Money\n\n{SECRET}\n")
    assert "zebra" not in read(club, "member").markdown
    assert "zebra" in items(club)[0]["sources"][0]["passage"]
    edit_on_disk(club, SECRET, "Ask the treasurer.")
    assert "Ask the treasurer" in read(club, "member").markdown and items(club) == []
