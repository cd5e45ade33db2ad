"""A section that is too wide reaches nobody new, by any way round."""

import pytest

from crystalline_web.access.actions import domains
from crystalline_web.engrams import index
from crystalline_web.engrams.actions import moving
from crystalline_web.errors import Conflict, CopiedText, Forbidden, Invalid, NotFound
from reflection import outgoing
from reflection.actions import files as file_actions
from reflection.actions import pages as page_actions
from reflection.actions import sharing, threads
from reflection.queries import files, history, pages, search
from reflection.queries import threads as thread_queries
from tests.club import SECRET
from tests.reflection.pages import LINE, edit_on_disk, items, newcomer, read, section, shared, write

FIRST, SECOND = LINE.split(". ")


@pytest.fixture
def late(dune):
    """A thread quotes the shared line and a chart hangs beside it. Then `late`, an editor, joins."""
    treasurer = dune.agent("treasurer")
    file_actions.write_file(treasurer, "club", "chart.png", b"walrus chart")
    write(treasurer, operation="append_to_section", section="Shelf money", content="![](assets/chart.png)")
    dune.thread = threads.open_thread(
        dune.person("member"), "club", "dune.md", "Why?", quote="walrus fund"
    ).thread
    newcomer(dune, "late", "editor")
    return dune


def everything(club, name):
    caller = club.person(name)
    numbers = [version.number for version in history.versions(caller, "club", "dune.md")]
    return repr(
        [
            read(club, name).markdown,
            read(club, name),
            [history.read_version(caller, "club", "dune.md", number) for number in numbers],
            search.search_pages(caller, "walrus"),
            thread_queries.listed(caller, "club"),
            files.list_files(caller, "club"),
            pages.tree(caller, "club"),
            items(club, name),
        ]
    )


def test_no_side_view_has_it(late):
    assert not [
        word for word in ("walrus", "Shelf money", "chart", "Why?") if word in everything(late, "late")
    ]
    assert all(word in everything(late, "member") for word in ("walrus fund", "chart.png", "Why?"))
    assert search.search_pages(late.person("late"), "walrus").total == 0
    assert len(history.versions(late.person("late"), "club", "dune.md")) == 1
    with pytest.raises(NotFound):
        files.read_file(late.person("late"), "club", "chart.png")
    with pytest.raises(NotFound):
        threads.answer(late.person("late"), "club", late.thread.id, "What?")
    assert "walrus" not in pages.read_page(late.run(), "club", "dune.md").markdown


def test_a_save_keeps_it_in_place_and_the_page_cannot_be_deleted(late):
    page = read(late, "late")
    write(late.person("late"), markdown=page.markdown + "## More\n\nText.\n", expected_checksum=page.checksum)
    assert [one.heading for one in read(late, "member").sections] == ["", "Paperback", "Shelf money", "More"]
    assert "awaits" not in late.path("club", "reflections/dune.md").read_text()
    with pytest.raises(Forbidden):
        page_actions.delete_page(late.person("late"), "club", "dune.md")


def test_its_id_its_heading_and_an_open_fence_get_no_hold_on_it(late):
    hidden = section(late, "chair", "Shelf money").id
    with pytest.raises(Invalid, match="fence"):
        write(late.person("late"), operation="append_to_section", section="Paperback", content="```\n")
    with pytest.raises(NotFound):
        write(late.person("late"), operation="remove_section", section=hidden)
    write(late.person("late"), markdown=f"## Shelf money\n<!-- r:{hidden} -->\n\nMine.\n")
    assert [one.hidden_sources for one in read(late, "late").sections] == [0, 0, 0]
    assert LINE in read(late, "member").markdown and "walrus" not in everything(late, "late")


def test_linking_its_file_does_not_open_the_file(late):
    write(late.person("late"), path="mine.md", markdown="![](assets/CHART.png) ![](assets/chart.png)\n")
    edit_on_disk(late, "![]", "See ![]", "mine.md")
    index.sync()
    file_actions.move_file(late.person("chair"), "club", "chart.png", "moved.png")
    assert files.list_files(late.person("late"), "club") == []
    assert files.read_file(late.person("member"), "club", "moved.png") == b"walrus chart"


def test_a_split_hands_on_sources_release_and_cleared_readers(dune):
    split = read(dune, "guest").markdown.replace(SECOND, f"\n\n## Hardback\n\n{SECOND}")
    write(dune.person("guest"), markdown=split)
    assert section(dune, "chair", "Hardback").disclosed and items(dune) == []
    newcomer(dune)
    merged = read(dune, "guest").markdown.replace("reprint.", f"reprint. {FIRST}.")
    write(dune.person("guest"), markdown=merged)
    assert [item["heading"] for item in items(dune)] == ["Shelf money", "Hardback", "Paperback"]
    assert "walrus" in section(dune, "member", "Paperback").text
    assert "walrus" not in read(dune, "newcomer").markdown


@pytest.mark.parametrize(
    "edit",
    [
        lambda text, marker: text.replace(marker, ""),
        lambda text, marker: text.replace(f"## Shelf money\n{marker}", ""),
        lambda text, marker: text.replace(f"Shelf money\n{marker}", "Renamed\n"),
        lambda text, marker: text.replace("Half of", "## Split\n\nHalf of"),
        lambda text, marker: text.replace("The club waited", "```\nThe club waited"),
        lambda text, marker: text + f"\n## Twin\n{marker}\nMore on the walrus.\n",
        lambda text, marker: text.replace("reflection:", "Reflection:").replace("domain:", "Domain:"),
    ],
)
def test_no_slip_of_an_editor_on_disk_parts_text_from_its_source(late, edit):
    place = late.path("club", "reflections/dune.md")
    place.write_text(edit(place.read_text(), f"<!-- r:{section(late, 'chair', 'Shelf money').id} -->\n"))
    assert "walrus" not in everything(late, "late")
    write(late.person("late"), operation="append_to_section", section="_top", content="Text.")
    index.sync(wipe=True)
    assert "walrus" not in everything(late, "late") and items(late)


def test_older_text_keeps_its_sources_after_the_section_is_gone(late):
    write(late.person("guest"), operation="remove_section", section="Shelf money")
    assert not [word for word in ("walrus", "chart", "Why?") if word in everything(late, "late")]
    assert read(late, "member").threads[0].anchor == "section_gone"
    sent = outgoing.outgoing(late.owner.domain("club"))
    assert "dune.md" in sent.files and not [data for data in sent.files.values() if b"walrus" in data]

    write(late.person("guest"), version=len(history.versions(late.person("guest"), "club", "dune.md")) - 1)
    assert LINE in read(late, "member").markdown and "walrus" not in everything(late, "late")


@pytest.mark.parametrize("keep", [None, "Ask the treasurer."])
def test_removing_the_source_with_its_text_clears_the_baseline_and_the_quotes(late, keep):
    sharing.remove_source_with_text(late.person("chair"), "club", "dune.md", "Shelf money", keep=keep)
    texts = [
        data for path, data in late.bytes_on_disk().items() if path.suffix == ".md" and "club" in path.parts
    ]
    assert not [data for data in texts if b"walrus" in data or b"committee" in data]
    assert items(late) == [] and ("Ask the" in read(late, "late").markdown) == bool(keep)
    assert "walrus" not in everything(late, "late")


def test_the_backup_holds_the_page_with_all_that_goes_with_it(late):
    write(late.person("chair"), path="other.md", markdown="Fine.\n")
    sent = outgoing.outgoing(late.owner.domain("club"))
    assert list(sent.files) == ["other.md"]
    assert set(sent.held) == {"dune.md", "dune.threads.md", ".reflected/dune.md", "assets/chart.png"}


def test_a_withheld_top_lends_the_page_no_title(club):
    shared(
        club.agent("chair"),
        markdown="---\nnote: walrus\n---\n# Walrus\n",
        sources={"_top": ["committee:budget"]},
    )
    newcomer(club, "late", "editor")
    assert "walrus" not in everything(club, "late").lower()
    write(club.person("late"), operation="append", content="## Mine\n\nText.")
    assert read(club, "member").title == "Walrus" and "note: walrus" in read(club, "member").markdown
    with pytest.raises(Forbidden):
        write(club.person("late"), markdown="# Mine\n")


def test_a_source_whose_domain_is_gone_is_for_admins_to_settle(dune):
    domains.remove_domain(dune.owner, "committee")
    newcomer(dune)
    (item,) = items(dune, "admin")
    assert (item["sources"][0]["state"], item["basis"], items(dune)) == ("unavailable", None, [])
    assert LINE in read(dune, "member").markdown and LINE not in read(dune, "newcomer").markdown


def test_a_moved_engram_takes_its_citations_and_their_release_along(dune):
    moving.move(dune.agent("chair"), "committee", "budget", "money/budget.md")
    source = section(dune, "chair", "Shelf money").sources[0]
    assert (source.permalink, source.state, items(dune)) == ("money/budget", "current", [])


def test_a_page_whose_block_breaks_is_served_as_it_was_and_can_be_mended(late):
    edit_on_disk(late, "    sources:\n    - domain", "    sources: {\n    - domain")
    assert "reprint" in read(late, "member").markdown and "walrus" not in everything(late, "late")
    assert read(late, "member").problem == "" and "line" in read(late, "chair").problem
    assert "page_unreadable" in [item["what"] for item in items(late)]
    with pytest.raises(Conflict):
        write(late.person("chair"), operation="append", content="More.")
    page_actions.restore_block(late.person("chair"), "club", "dune.md")
    assert [item["what"] for item in items(late)] == ["source_too_wide"]


def test_one_that_never_could_be_read_is_for_admins_alone(club):
    club.put("club", "reflections/odd.md", "---\nreflection: [oops]\n---\n# Walrus\n")
    index.sync()
    assert read(club, "admin", "odd.md").title == "Walrus"
    assert pages.tree(club.person("chair"), "club") == items(club) == []
    assert search.search_pages(club.person("chair"), "walrus").total == 0
    with pytest.raises(NotFound):
        read(club, "chair", "odd.md")


def test_a_text_file_cannot_carry_copied_text(club):
    with pytest.raises(CopiedText):
        file_actions.write_file(club.agent("treasurer"), "club", "notes.txt", SECRET.encode())


def test_a_reader_of_one_source_sees_its_section_beside_another_that_is_withheld(club):
    cited = {"abcd1234": "committee", "abcd5678": "gone"}
    block = "".join(
        f"  {key}: {{sources: [{{domain: {name}, engram: budget}}]}}\n" for key, name in cited.items()
    )
    body = "".join(f"## From {name}\n<!-- r:{key} -->\n\nSome words.\n\n" for key, name in cited.items())
    club.put("club", "reflections/dune.md", f"---\nreflection:\n{block}---\n\n# Mixed\n\n{body}")
    index.sync()
    shown = {
        name: [one.heading for one in read(club, name).sections if not one.withheld]
        for name in ("treasurer", "member")
    }
    assert shown == {"treasurer": ["", "From committee"], "member": [""]}
