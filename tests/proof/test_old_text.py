"""Text keeps its sources in the history, the baseline and the threads, however it got there."""

import pytest

from crystalline_web.access.actions import accounts, grants
from crystalline_web.engrams import index
from crystalline_web.engrams.actions import moving
from crystalline_web.errors import Invalid, NotFound
from reflection import outgoing
from reflection.actions import sharing
from reflection.queries import files, history, review
from tests.club import SECRET
from tests.reflection.pages import DUNE, LINE, edit_on_disk, newcomer, read, section, shared, write
from tests.reflection.test_withholding import everything

BUDGET = ["committee:budget"]


def all_of(club, name):
    return everything(club, name) + repr(review.review_items(club.person(name)))


def leaving(club):
    return b"".join(outgoing.outgoing(club.owner.domain("club")).files.values()).decode()


@pytest.mark.parametrize("then", ["stays", "is removed", "is removed and restored"])
def test_a_text_that_got_its_source_later_is_withheld_in_its_earlier_versions(club, then):
    write(club.person("chair"), markdown=f"{DUNE}\n## Shelf money\n\n{LINE}\n")
    shared(club.person("chair"), sources={"Shelf money": BUDGET})
    newcomer(club, "late", "editor")
    if then != "stays":
        write(club.person("guest"), operation="remove_section", section="Shelf money")
    if then.endswith("restored"):
        write(club.person("guest"), version=1)
    assert "walrus" not in all_of(club, "late")
    assert LINE in history.read_version(club.person("member"), "club", "dune.md", 1).markdown


def test_a_withheld_section_has_no_earlier_versions_either(club):
    write(club.person("chair"), markdown="## Shelf money\n\nFrom the walrus fnud.\n")
    mended = {"operation": "replace_section", "section": "Shelf money", "content": "From the walrus fund."}
    shared(club.person("chair"), **mended, sources={"Shelf money": BUDGET})
    newcomer(club, "late", "editor")
    assert "walrus" not in all_of(club, "late") and "fnud" in all_of(club, "member")


def test_when_an_engram_moves_to_a_private_domain_the_history_of_its_text_follows(club):
    write(club.person("chair"), markdown=f"## Rules\n\n{LINE}\n", sources={"Rules": ["house-rules"]})
    moving.move(club.agent("chair"), "club", "house-rules", "rules.md", destination_domain="committee")
    write(club.person("guest"), operation="remove_section", section="Rules")
    newcomer(club, "late", "editor")
    assert "walrus" not in all_of(club, "late") and "walrus" in all_of(club, "member")


def test_a_restored_text_of_two_words_gets_its_source_back(club):
    chair = club.person("chair")
    shared(chair, markdown="## Money\n\nWalrus fund\n", sources={"Money": BUDGET})
    write(chair, operation="replace_section", section="Money", content="Ask.", sources={"Money": []})
    newcomer(club, "late", "editor")
    write(club.person("guest"), version=1)
    assert "Walrus" in read(club, "member").markdown and "Walrus" not in all_of(club, "late")


def test_a_passage_copied_from_a_withheld_section_across_two_sentences_keeps_its_source(club):
    first, second = "one two three four five six", "seven eight nine ten eleven walrus"
    text = f"## Money\n\nWe begin with {first}. {second} and so it ends.\n"
    shared(club.person("chair"), markdown=text, sources={"Money": BUDGET})
    newcomer(club, "late", "editor")
    write(club.person("guest"), operation="append", content=f"## More\n\n{first} {second}")
    assert "walrus" not in all_of(club, "late")


def test_an_old_baseline_that_comes_back_on_disk_keeps_its_sources(late):
    baseline = late.path("club", "reflections/.reflected/dune.md")
    old = baseline.read_text()
    sharing.remove_source_with_text(late.person("chair"), "club", "dune.md", "Shelf money")
    for text in (old, old.replace("hardback", "second copy")):
        baseline.write_text(text)
        index.sync()
        assert "walrus" not in all_of(late, "late") + leaving(late)


def test_what_a_page_deleted_on_disk_leaves_behind_does_not_surface_in_the_next(late):
    late.path("club", "reflections/dune.md").unlink()
    index.sync()
    write(late.person("late"), markdown="# Mine\n")
    index.sync()
    assert "walrus" not in all_of(late, "late") + leaving(late)


def test_a_thread_that_could_not_be_read_for_a_while_is_still_withheld(late):
    write(late.agent("guest"), operation="remove_section", section="Shelf money")
    edit_on_disk(late, "status: open", "status: opne", "dune.threads.md")
    assert "walrus" not in all_of(late, "late") + leaving(late)
    edit_on_disk(late, "status: opne", "status: open", "dune.threads.md")
    assert "walrus" not in all_of(late, "late") + leaving(late)
    assert read(late, "member").threads[0].quote == "walrus fund"


def test_a_page_that_never_could_be_read_leaves_no_open_version_and_no_open_file(club):
    body = f"## Money\n<!-- r:abcd -->\n\n{LINE} ![](assets/chart.png)\n"
    club.put("club", "reflections/assets/chart.png", "walrus")
    club.put("club", "reflections/dune.md", f"---\nreflection: [oops]\n---\n{body}")
    index.sync()
    with pytest.raises(NotFound):
        files.read_file(club.person("member"), "club", "chart.png")
    assert not outgoing.outgoing(club.owner.domain("club")).assets
    club.put("club", "reflections/dune.md", "# Dune\n")
    assert "walrus" not in everything(club, "member")
    assert len(history.versions(club.person("member"), "club", "dune.md")) == 1


def test_the_id_of_a_new_section_does_not_confirm_a_withheld_heading(late):
    guess = {"operation": "append", "content": "## Shelf money\n\nA guess."}
    write(late.person("late"), path="other.md", markdown="# Other\n")
    here, elsewhere = (write(late.person("late"), path=path, **guess) for path in ("dune.md", "other.md"))
    assert here.ids_assigned == elsewhere.ids_assigned


def test_a_fence_cannot_swallow_a_withheld_section_by_forging_its_id(late):
    hidden = section(late, "chair", "Shelf money").id
    [last] = write(late.person("late"), operation="append", content="## Last\n\nText.").ids_assigned
    forged = f"```\n## A\n<!-- r:{hidden} -->\n## B\n<!-- r:{last} -->\n"
    write(late.person("late"), operation="append_to_section", section=last, content=forged)
    with pytest.raises(Invalid, match="fence"):
        write(late.person("late"), operation="append_to_section", section="Paperback", content="```\n")


def test_merged_texts_reach_only_those_whom_both_their_yeses_were_for(club):
    """Each yes recorded one reader who has since left, and whom the other never knew."""
    for giver, reader, text in (("chair", "first", LINE), ("treasurer", "second", SECRET)):
        newcomer(club, reader, "none")
        grants.set_reflection_grant(club.owner, "club", reader, "reader")
        added = {"operation": "append", "content": f"## {giver}\n\n{text}"}
        shared(club.person(giver), **added, sources={giver: BUDGET})
        accounts.set_enabled(club.owner, reader, False)
    merged = f"## Both\n\n{LINE} {SECRET}\n"
    write(club.person("guest"), markdown=merged)
    assert LINE in read(club, "member").markdown
    for reader, word in (("first", "zebra"), ("second", "walrus")):
        accounts.set_enabled(club.owner, reader, True)
        assert word not in read(club, reader).markdown
        accounts.set_enabled(club.owner, reader, False)
