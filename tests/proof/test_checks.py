"""Conditions of the judge, the projection and the backup that no story of a user happens to turn on."""

import pytest

from crystalline_web import files
from crystalline_web.access.actions import domains, grants, settings
from crystalline_web.engrams import index
from crystalline_web.errors import Invalid, NotFound
from reflection import outgoing, projection
from reflection.actions import files as file_actions
from reflection.actions import sharing, threads
from reflection.models import Yes
from reflection.queries import history, pages
from tests.club import engram_text
from tests.reflection.pages import DUNE, LINE, edit_on_disk, newcomer, read, section, shared, write


def test_a_view_tells_each_reader_only_what_is_theirs(late):
    raw = files.sha256(late.path("club", "reflections/dune.md").read_bytes())
    assert read(late, "chair").checksum == raw != read(late, "late").checksum
    assert section(late, "chair", "Shelf money").too_wide == ("committee",)
    assert "committee" not in repr(read(late, "member"))
    page = read(late, "late")
    assert "awaits review" in page.body and page.lines[""] == page.markdown.count("\n") - 1
    write(late.person("late"), operation="append", content="## Last\n\nText.")
    page = read(late, "late")
    assert page.markdown.split("\n")[page.lines[page.sections[-1].id] - 1] == "## Last"


def test_the_baseline_and_threads_of_a_withheld_section_go_with_it_though_they_are_older(club):
    write(club.agent("chair"), markdown=DUNE)
    threads.open_thread(club.person("member"), "club", "dune.md", "Why?", quote="the reprint")
    edit_on_disk(club, "The club waited for the reprint.", LINE)
    edit_on_disk(club, "    reflected:", "    sources: [committee:budget]\n    reflected:")
    seen = projection.see(club.person("runner"), "club", "dune.md")
    assert "reprint" not in repr([seen.baseline, seen.threads])


def test_the_hash_of_a_withheld_baseline_is_not_shown(late):
    digest = projection.see(late.owner, "club", "dune.md").section("Shelf money").digest
    assert digest in read(late, "member").markdown
    edit_on_disk(late, "    sources:\n    - domain: committee", "    once:\n    - domain: committee")
    edit_on_disk(late, LINE, "Ask.")
    assert "Ask." in read(late, "late").markdown and digest not in read(late, "late").markdown


def test_what_the_visitor_had_everyone_has(club):
    settings.set_setting(club.owner, "auth.anonymous", True)
    shared(club.person("chair"), markdown=f"## Money\n\n{LINE}\n", sources={"Money": ["committee:budget"]})
    sharing.take_back(club.owner, "club", Yes.objects.get().pk)
    newcomer(club)
    assert LINE in read(club, "newcomer").markdown
    write(club.person("guest"), operation="append", content="More.")
    assert LINE in read(club, "newcomer").markdown


def test_a_run_sees_a_section_only_if_all_its_readers_do(club):
    grants.remove_reflection_grant(club.owner, "club", "guest")
    write(club.person("chair"), markdown=f"## Shelf\n\n{LINE}\n", sources={"Shelf": ["sci-fi:dune-sequels"]})
    grants.set_reflection_grant(club.owner, "club", "guest", "reader")
    assert LINE in read(club, "runner").markdown
    assert LINE not in pages.read_page(club.run(), "club", "dune.md").markdown
    domains.set_visibility(club.owner, "sci-fi", private=True, owner="admin")
    on_committee = {"unattended": True, "domain": "committee"}
    assert LINE in pages.read_page(club.agent("chair", **on_committee), "club", "dune.md").markdown
    domains.remove_domain(club.owner, "sci-fi")
    assert LINE not in pages.read_page(club.agent("chair", **on_committee), "club", "dune.md").markdown


def test_a_source_that_passes_is_neither_shared_nor_too_wide(club):
    write(club.person("chair"), "committee", markdown=DUNE, sources={"Paperback": ["club:reading-list"]})
    shown = read(club, "chair", domain="committee").sections[1]
    assert (shown.too_wide, shown.disclosed, shown.sources[0].state) == ((), (), "current")


def test_only_a_curator_is_told_what_a_section_is_too_wide_for(late):
    grants.set_member(late.owner, "committee", "member", "viewer")
    assert section(late, "member", "Shelf money").too_wide == ()


def test_the_states_of_a_source(club):
    write(club.person("chair"), markdown=DUNE, sources={"Paperback": ["house-rules"]})
    states = []
    for status in ("stable", "deprecated", None):
        club.put("club", "house-rules.md", engram_text("House rules", "New.", status=status))
        club.path("club", "house-rules.md").unlink() if status is None else None
        index.sync()
        states.append(section(club, "chair", "Paperback").sources[0].state)
        assert section(club, "guest", "Paperback").sources == ()
    assert states == ["changed", "retired", "missing"]


def test_a_section_is_named_by_its_id_or_by_a_heading_that_only_it_has(club):
    write(club.person("chair"), markdown="# One\n\n## Twin\n\nA.\n\n## Twin\n\nB.\n")
    write(club.person("chair"), operation="replace_section", section="_top", content="# Two")
    assert history.read_version(club.person("chair"), "club", "dune.md", 1).title == "One"
    seen = projection.see(club.person("chair"), "club", "dune.md")
    for name, refusal in (("Twin", Invalid), ("Other", NotFound), ("##", NotFound)):
        with pytest.raises(refusal):
            seen.section(name)
    with pytest.raises(NotFound):
        read(club, "chair", "none.md")


def test_the_index_alone_holds_the_older_text_and_the_files_of_a_section_that_is_gone(late):
    file_actions.write_file(late.person("chair"), "club", "logo.png", b"logo")
    write(late.person("chair"), operation="append_to_section", section="_top", content="![](assets/logo.png)")
    companions = {"dune.threads.md", ".reflected/dune.md", "assets/chart.png"}
    for judged in (outgoing.outgoing, outgoing.held_by_index):
        assert set(judged(late.owner.domain("club")).held) == {*companions, "dune.md", "assets/logo.png"}
    write(late.person("guest"), operation="remove_section", section="Shelf money")
    assert set(outgoing.held_by_index(late.owner.domain("club")).held) == companions
    assert set(outgoing.outgoing(late.owner.domain("club")).held) == {"assets/chart.png"}


def test_whoever_saw_a_text_through_the_visitor_keeps_it_across_an_edit(club):
    settings.set_setting(club.owner, "auth.anonymous", True)
    shared(club.person("chair"), markdown=f"## Money\n\n{LINE}\n", sources={"Money": ["committee:budget"]})
    sharing.take_back(club.owner, "club", Yes.objects.get().pk)
    settings.set_setting(club.owner, "auth.anonymous", False)
    newcomer(club)
    write(club.person("guest"), operation="append", content="More.")
    assert LINE in read(club, "newcomer").markdown


def test_whoever_saw_a_text_as_a_reader_of_its_source_is_cleared_for_an_edit_of_it(late):
    newcomer(late, "later")
    grants.set_member(late.owner, "committee", "late", "viewer")
    write(late.person("guest"), operation="append_to_section", section="Shelf money", content="More.")
    grants.remove_member(late.owner, "committee", "late")
    assert LINE in read(late, "late").markdown


def test_an_old_version_and_the_page_are_not_taken_for_each_other(club):
    for text in ("Old.", "New."):
        write(chair := club.person("chair"), markdown=f"# Dune\n\n{text}\n")
    first = history.versions(chair, "club", "dune.md")[-1].number
    assert "New." in read(club, "chair").body
    assert "Old." in repr(history.read_version(chair, "club", "dune.md", first))
    assert "Old." not in read(club, "chair").body


def test_a_source_in_a_folder_that_is_away_is_unavailable(club):
    shared(club.person("chair"), markdown="## Next\n\nSequels.\n", sources={"Next": ["sci-fi:dune-sequels"]})
    club.path("sci-fi", "").rename(club.folder / "away")
    index.sync()
    assert [one.state for one in section(club, "chair", "Next").sources] == ["unavailable"]
