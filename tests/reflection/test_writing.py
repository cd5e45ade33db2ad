"""Writing pages: what changes, what stays byte for byte, and what is refused."""

import shutil

import pytest

from crystalline_web import limits
from crystalline_web.engrams import index
from crystalline_web.engrams.actions import policies
from crystalline_web.errors import Conflict, Forbidden, Invalid, NotFound, TooLarge, Unavailable
from crystalline_web.markup import sections
from reflection.actions import pages as page_actions
from reflection.actions import threads
from reflection.queries import history, pages
from tests.club import manifest_text
from tests.reflection.pages import DUNE, edit_on_disk, read, section, write

TWO = "# T\n\n## A\n\nOne.\n\n## B\n\nTwo.\n"


def on_disk(club, path="dune.md"):
    return club.path("club", f"reflections/{path}").read_bytes().decode()


def outline(club):
    return [(one.heading, one.body.strip()) for one in read(club, "chair").sections[1:]]


def test_the_hash_of_a_section_is_the_documented_one():
    piece = sections.split("## The starter\r\n<!-- r:b41c09de -->\r\n\r\nFeed it every morning.  \r\n\r\n")[1]
    assert sections.digest(piece.text) == "f31ae638d6ec67abf68eff08bafe62e5433acf291e572baa66fd58c77228c1ff"


def test_a_write_assigns_ids_and_restores_dropped_ones_by_heading(club):
    first = write(
        club.agent("chair"), markdown=TWO + "\n```\n## Code\n```\n", sources={"B": ["Reading list"]}
    )
    assert len(first.ids_assigned) == 2 and first.unsourced_sections == first.ids_assigned[:1]
    again = write(club.agent("chair"), markdown="## B\n\nTwo!\n\n## B\n\nThree.\n")
    shown = read(club, "chair").sections
    assert (shown[1].id, shown[1].sources[0].permalink) == (first.ids_assigned[1], "reading-list")
    assert again.ids_assigned == [shown[2].id] and shown[2].sources == ()


@pytest.mark.parametrize(
    ("operation", "content", "expected"),
    [
        ("replace_section", "New.", [("A", "New."), ("B", "Two.")]),
        ("replace_section", "## C\n\nNew.", [("C", "New."), ("B", "Two.")]),
        ("append_to_section", "More.", [("A", "One.\n\nMore."), ("B", "Two.")]),
        ("insert_before_section", "## C\nNew.", [("C", "New."), ("A", "One."), ("B", "Two.")]),
        ("insert_after_section", "## C\nNew.", [("A", "One."), ("C", "New."), ("B", "Two.")]),
        ("remove_section", "", [("B", "Two.")]),
        ("append", "## C\nNew.", [("A", "One."), ("B", "Two."), ("C", "New.")]),
    ],
)
def test_each_operation(club, operation, content, expected):
    write(club.agent("chair"), markdown=TWO)
    write(club.agent("chair"), operation=operation, section="a", content=content)
    assert outline(club) == expected
    assert read(club, "chair").markdown == on_disk(club)


def test_a_write_keeps_the_bom_the_line_ends_and_the_comments(club):
    before = "\ufeff---\r\n# ask legal\r\ntags: [a, b]\r\n---\r\n# T  \r\n"
    before += "\r\n\r\n## A\r\n<!-- r:aaaa -->\r\nOne.\r\n"
    club.put("club", "reflections/dune.md", before + "## B\r\n\r\n<!-- r:bbbb -->\r\n\r\nTwo.")
    write(club.agent("chair"), operation="replace_section", section="aaaa", content="Uno.")
    after = on_disk(club)
    assert after.startswith(before[: before.index("One.")]) and "\n" not in after.replace("\r\n", "")
    assert after.endswith("Uno.\r\n\r\n## B\r\n\r\n<!-- r:bbbb -->\r\n\r\nTwo.")
    write(club.agent("chair"), markdown=read(club, "chair").markdown)
    assert on_disk(club) == after


def test_a_persons_change_stays_out_of_the_baseline_until_it_has_sources(club):
    write(club.agent("chair"), markdown=TWO)
    write(club.person("guest"), operation="replace_section", section="A", content="Guest's.")
    write(
        club.agent("chair"),
        markdown=read(club, "chair").markdown.replace("Guest's", "Ours").replace("Two", "2"),
    )
    assert [one.changed for one in read(club, "chair").sections] == [False, True, False]
    assert "- guest" in on_disk(club) and "One." in on_disk(club, ".reflected/dune.md")
    assert (section(club, "chair", "B").author, section(club, "chair", "B").author_kind) == (
        "agent for chair",
        "agent",
    )
    write(club.agent("chair"), sources={"A": ["reading-list"]})
    assert not section(club, "chair", "A").changed and "changed_by" not in on_disk(club)


def test_a_stale_write_is_a_conflict_and_the_edit_on_disk_survives(club):
    checksum = write(club.agent("chair"), markdown=TWO).checksum
    edit_on_disk(club, "One.", "Uno.")
    with pytest.raises(Conflict):
        write(club.agent("chair"), markdown=TWO, expected_checksum=checksum)
    assert "Uno." in on_disk(club)


def test_edits_to_different_sections_merge_and_to_the_same_do_not(club):
    write(club.agent("chair"), markdown=TWO)
    page = read(club, "guest")
    write(club.person("chair"), markdown=page.body.replace("One.", "Uno.") + "\n## C\n\nTres.\n")
    stale = {"expected_checksum": page.checksum, "merge": True}
    write(club.person("guest"), markdown=page.body.replace("Two.", "Dos."), **stale)
    assert outline(club) == [("A", "Uno."), ("B", "Dos."), ("C", "Tres.")]
    with pytest.raises(Conflict, match="'A'"):
        write(club.person("guest"), operation="replace_section", section="A", content="Eins.", **stale)


@pytest.mark.parametrize(
    ("edit", "refusal"),
    [
        ({"path": "../x.md"}, Invalid),
        ({"path": ".reflected/dune.md"}, Invalid),
        ({"path": "dune.threads.md"}, Invalid),
        ({"path": "Assets/x.md"}, Invalid),
        ({"path": "x.txt"}, Invalid),
        ({"path": "link/x.md"}, Invalid),
        ({"path": "DUNE.md"}, Conflict),
        ({"path": "dune.md/x.md"}, Conflict),
        ({"create": True}, Conflict),
        ({"markdown": "---\ntitle: a: b\n---\n"}, Invalid),
        ({"markdown": "a\0b"}, Invalid),
        ({"markdown": "![](../assets/pay.png)"}, Invalid),
        ({"markdown": "![](crystalline://committee/assets/pay.png)"}, Invalid),
        ({"markdown": "x" * (limits.DOCUMENT_BYTES + 1)}, TooLarge),
        ({"markdown": "## x\n" * (limits.SECTIONS + 1)}, TooLarge),
        ({"sources": {"_top": ["reading-list"] * (limits.SOURCES + 1)}}, TooLarge),
        ({"sources": {"Nowhere": ["reading-list"]}}, NotFound),
        ({"sources": {"_top": ["no-such-engram"]}}, NotFound),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_refused_write_changes_no_byte(club, edit, refusal):
    write(club.agent("chair"), markdown=DUNE)
    club.path("club", "reflections/link").symlink_to(club.folder / "committee")
    before = club.bytes_on_disk()
    with pytest.raises(refusal):
        write(club.agent("chair"), **{"markdown": "# X\n"} | edit)
    assert club.bytes_on_disk() == before


def test_a_move_takes_threads_history_and_links_along(club):
    write(club.agent("chair"), markdown="![](assets/a.png) [B](b.md#top) [web](https://example.org/x)\n")
    threads.open_thread(club.person("member"), "club", "dune.md", "Nice.")
    page_actions.move_page(club.person("guest"), "club", "dune.md", "books/dune.md")
    page = read(club, "member", "books/dune.md")
    assert "![](../assets/a.png) [B](../b.md#top) [web](https://example.org/x)" in page.markdown
    assert len(page.threads) == 1 and not page.sections[0].changed
    assert pages.moved_to(club.person("member"), "club", "dune.md") == "books/dune.md"
    assert len(history.versions(club.person("member"), "club", "books/dune.md")) == 2
    page_actions.delete_page(club.person("guest"), "club", "books/dune.md")
    assert not [path for path in club.bytes_on_disk() if "reflections" in path.parts]


def test_a_page_renamed_on_disk_keeps_its_yes(dune):
    dune.path("club", "reflections/dune.md").rename(dune.path("club", "reflections/arrakis.md"))
    index.sync()
    assert section(dune, "chair", "Shelf money", "arrakis.md").disclosed


def test_a_missing_folder_is_an_error_and_all_is_there_when_it_returns(dune, tmp_path):
    shutil.move(dune.path("club", "reflections"), tmp_path / "away")
    index.sync()
    with pytest.raises(Unavailable):
        read(dune, "member")
    shutil.move(tmp_path / "away", dune.path("club", "reflections"))
    assert section(dune, "chair", "Shelf money").disclosed


@pytest.mark.parametrize("manifest", [manifest_text("club", "off"), "---\nreflection: [\n---\n"])
def test_while_reflection_is_off_nobody_is_served_and_nothing_is_dropped(dune, manifest):
    dune.put("club", "MANIFEST.md", manifest)
    index.sync()
    with pytest.raises(Conflict):
        read(dune, "admin")
    dune.put("club", "MANIFEST.md", manifest_text("club"))
    index.sync()
    assert section(dune, "chair", "Shelf money").disclosed


def test_switching_on_makes_the_pact_which_is_the_curators(club):
    for state in (False, True):
        policies.set_policies(club.owner, "club", {"reflection": state})
    assert read(club, "guest", "PACT.md").sections[1].heading == "Audience"
    with pytest.raises(Forbidden):
        write(club.person("guest"), path="PACT.md", markdown="Mine.")
    with pytest.raises(Invalid):
        page_actions.delete_page(club.person("chair"), "club", "PACT.md")


def test_a_source_says_whether_it_is_still_current(dune):
    engram = dune.path("club", "reading-list.md")
    states = []
    for change in (lambda text: text + "More.", lambda text: text.replace("stable", "archived"), None):
        engram.write_text(change(engram.read_text())) if change else engram.unlink()
        index.sync()
        states.append(section(dune, "member", "Paperback").sources[0].state)
    assert states == ["changed", "retired", "missing"]
    assert (
        section(dune, "guest", "Paperback").sources,
        section(dune, "guest", "Paperback").hidden_sources,
    ) == ((), 1)
