"""What raises each item of the reflect queue, and what clears it."""

import shutil

import pytest

from crystalline_web import status_file
from crystalline_web.access.actions import domains, grants
from crystalline_web.engrams import index
from crystalline_web.errors import Conflict, Forbidden, Invalid, NotFound
from crystalline_web.mcp import calls, describing
from reflection.actions import pages, sharing, threads
from reflection.actions.settle import settle
from reflection.queries import review
from reflection.queue import queries, structure, tasks
from tests.queue.scene import put_engram, queue, whats
from tests.reflection.pages import DUNE, LINE, edit_on_disk, newcomer, read, shared, write


@pytest.fixture
def club(club):
    write(club.agent("chair"), markdown=DUNE, sources={"Paperback": ["reading-list"]})
    return club


def by_hand(club, old, new, name="guest"):
    write(club.person(name), markdown=read(club, name).body.replace(old, new))


def test_an_agents_writes_are_no_feedback(club):
    agent = club.agent("guest")
    write(agent, operation="append", content="## Dates\n\nIn May.")
    write(agent, markdown="# Dune, again\n\n## Dates\n\nIn June.\n")
    pages.move_page(agent, "club", "dune.md", "books/dune.md")
    assert queue(club) == []


def test_a_change_is_feedback_until_it_has_sources(club):
    by_hand(club, "the reprint", "the second reprint")
    (row,) = queue(club)
    assert (row["kind"], row["what"], row["heading"]) == ("feedback", "changed", "Paperback")
    assert "-The club waited for the reprint.\n+The club waited for the second reprint." in row["diff"]
    assert (row["changed_by"], row["sources"][0]["permalink"]) == (["guest"], "reading-list")
    write(club.run(), sources={"Paperback": ["reading-list"]})
    assert queue(club) == []


def test_new_and_removed_sections_are_feedback_until_settled(club):
    write(club.person("guest"), markdown="# Dune\n\nOur book for the spring.\n\n## Venue\n\nThe library.\n")
    rows = {row["what"]: row for row in queue(club)}
    assert {what: (row["heading"], row["changed_by"]) for what, row in rows.items()} == {
        "new": ("Venue", ["guest"]),
        "removed": ("Paperback", ["guest"]),
    }
    assert settle(club.run(), "club", "dune.md", ["Paperback"]).settled == [rows["removed"]["section"]]
    assert whats(club) == ["new"]
    settle(club.run(), "club", "dune.md")
    assert queue(club) == []
    assert "changed_by" not in club.path("club", "reflections/dune.md").read_text()
    index.sync(wipe=True)
    assert queue(club) == []


def test_settling_takes_a_curator_and_the_text_that_was_read(club):
    by_hand(club, "reprint", "second reprint")
    (row,) = queue(club)
    by_hand(club, "second", "third")
    with pytest.raises(Conflict):
        settle(club.run(), "club", "dune.md", expected_checksum=row["checksum"])
    with pytest.raises(Forbidden):
        settle(club.agent("guest"), "club", "dune.md")
    with pytest.raises(NotFound):
        settle(club.run(), "club", "dune.md", ["Nowhere"])
    assert whats(club) == ["changed"]


def test_settling_leaves_a_changed_source_open(club):
    by_hand(club, "reprint", "second reprint")
    put_engram(club, "reading-list.md", "Reading list", "Solaris first.")
    assert whats(club) == ["changed", "source_changed"]
    settle(club.run(), "club", "dune.md")
    assert whats(club) == ["source_changed"]


def test_an_edit_on_disk_is_feedback_and_other_line_ends_are_not(club):
    place = club.path("club", "reflections/dune.md")
    place.write_bytes(b"\xef\xbb\xbf" + place.read_bytes().replace(b"\n", b"\r\n"))
    index.sync()
    assert queue(club) == []
    edit_on_disk(club, "spring", "autumn")
    index.sync()
    assert [(row["what"], row["section"], row["changed_by"]) for row in queue(club)] == [
        ("changed", "_top", [])
    ]


def test_a_ticked_task_is_no_feedback_and_makes_none_of_an_agents_next_write(club):
    write(club.agent("chair"), operation="append", content="## Jobs\n\n- [ ] Book the room")
    by_hand(club, "[ ]", "[x]")
    assert queue(club) == []
    write(club.run(), markdown=read(club, "chair").body.replace("the room", "the hall"))
    assert queue(club) == []


def test_a_question_about_feedback_hides_it_while_it_is_open(club):
    by_hand(club, "reprint", "second reprint")
    asked = threads.open_thread(
        club.run(), "club", "dune.md", "question: Which?", section="Paperback", answers_feedback=True
    )
    assert queue(club) == []
    threads.answer(club.person("guest"), "club", asked.thread.id, "The blue one.")
    assert whats(club) == ["thread"]
    threads.resolve(club.person("guest"), "club", asked.thread.id)
    assert whats(club) == ["changed"]


def test_threads_wait_until_answered_or_resolved_and_blocking_ones_come_first(club):
    member = club.person("member")
    first, second = (
        threads.open_thread(member, "club", "dune.md", text, section="Paperback").thread.id
        for text in ("Why not the hardback?", "issue (blocking): The year is wrong.")
    )
    assert [(row["kind"], row["thread"], row["label"], row["blocking"]) for row in queue(club)] == [
        ("review", second, "issue", True),
        ("review", first, None, False),
    ]
    threads.answer(club.run(), "club", first, "Nobody wanted it.")
    threads.resolve(member, "club", second)
    assert queue(club) == []
    threads.answer(member, "club", first, "I did.")
    assert [row["text"] for row in queue(club)] == ["I did."]


@pytest.mark.parametrize("state", ["changed", "retired", "missing"])
def test_a_source_that_is_not_as_cited(club, state):
    put_engram(club, "reading-list.md", "Reading list", status="archived" if state == "retired" else "stable")
    if state == "missing":
        club.path("club", "reading-list.md").unlink()
        index.sync()
    (row,) = queue(club)
    assert (row["kind"], row["what"], row["hidden_sources"]) == ("update", f"source_{state}", 0)
    assert [(one["permalink"], one["state"]) for one in row["sources"]] == [("reading-list", state)]
    write(club.run(), sources={"Paperback": ["reading-list" if state == "changed" else "house-rules"]})
    assert queue(club) == []


def test_a_cited_domain_that_is_away_is_one_item_a_page(club):
    cited = ["club:reading-list", "club:house-rules"]
    write(club.agent("chair"), "sci-fi", markdown=DUNE, sources={"Paperback": cited, "_top": cited[:1]})
    shutil.move(club.folder / "club", club.folder / "away")
    index.sync()
    (row,) = queue(club, domain="sci-fi")
    assert (row["what"], row["source_domain"], row["count"]) == ("source_unavailable", "club", 3)
    assert len(row["sections"]) == 2
    shutil.move(club.folder / "away", club.folder / "club")
    index.sync()
    assert queue(club, domain="sci-fi") == []

    domains.remove_domain(club.owner, "club")
    assert queue(club, domain="sci-fi") == []
    assert len(queue(club, "source_unavailable", club.agent("admin"), "sci-fi")) == 1
    write(club.agent("admin"), "sci-fi", sources={"Paperback": [], "_top": []})
    assert queue(club, caller=club.agent("admin"), domain="sci-fi") == []


def test_unreflected_engrams_by_top_folder(club):
    for number in range(12):
        put_engram(club, f"minutes/2026/m{number}.md", f"Minutes {number}")
    put_engram(club, "old/gone.md", "Gone", status="superseded")
    write(club.agent("chair"), "committee", markdown=DUNE, sources={"Paperback": ["club:house-rules"]})
    rows = {row["folder"]: row for row in queue(club, "unreflected")}
    assert {folder: (row["count"], len(row["engrams"])) for folder, row in rows.items()} == {
        "": (1, 1),
        "minutes": (12, 10),
    }
    write(club.run(), sources={"_top": rows[""]["engrams"]})
    assert [row["folder"] for row in queue(club, "unreflected")] == ["minutes"]


def test_the_pact_and_its_structure(club):
    pact = "# Pact\n\n## Audience\n\nMembers.\n\n## Structure\n\n- `books/*.md`: one a book\n  - dune.md\n"
    write(club.agent("chair"), path="PACT.md", markdown=pact.partition("- `")[0])
    assert queue(club) == []
    write(club.person("chair"), path="PACT.md", markdown=pact)
    (changed,), (stray,) = queue(club, "pact_changed"), queue(club, "off_structure")
    assert (changed["sections"], "+- `books/*.md`" in changed["diff"]) == (["Structure"], True)
    assert (stray["path"], stray["structure"]) == ("dune.md", ["books/*.md"])
    settle(club.run(), "club", "PACT.md")
    pages.move_page(club.run(), "club", "dune.md", "books/dune.md")
    assert queue(club) == []
    write(club.agent("chair"), path="PACT.md", markdown=pact.replace("books", "films"))
    assert whats(club) == ["off_structure"]
    write(club.agent("chair"), path="PACT.md", markdown=pact + "\n*\u00a0books/** (all of them)\n")
    assert queue(club) == []


@pytest.mark.parametrize(
    ("pattern", "fitting", "others"),
    [
        ("*.md", ["a.md"], ["x/a.md"]),
        ("Books/*", ["books/a.md"], ["books/x/a.md", "a.md"]),
        ("books/", ["books/a.md", "books/x/a.md"], ["films/a.md"]),
        ("**/index", ["index.md", "a/b/index.md"], ["a/b.md"]),
        ("books/**.md", ["books/a.md", "books/x/a.md"], ["a.md"]),
        ("[old]/*.md", ["[old]/a.md"], ["o/a.md"]),
        ("*a" * 40 + "b", [], ["a" * 200 + ".md"]),
    ],
)
def test_patterns(pattern, fitting, others):
    assert [path for path in fitting + others if structure.fits(path, pattern)] == fitting


def test_files_and_links_that_do_not_meet(club):
    write(club.agent("chair"), operation="append", content="## Cover\n\n![Cover](assets/Cover.png)")
    assert [(row["what"], row["assets"]) for row in queue(club)] == [("asset_missing", ["assets/Cover.png"])]
    club.put("club", "reflections/assets/cover.png", b"png")
    index.sync()
    assert queue(club) == []
    edit_on_disk(club, "(assets/Cover.png)", "(../assets/scan.png)")
    index.sync()
    assert queue(club, "engram_attachment")[0]["targets"] == ["../assets/scan.png"]
    assert queue(club, "asset_unreferenced")[0]["asset"] == "assets/cover.png"
    edit_on_disk(club, "(../assets/scan.png)", "(assets/Cover.png)")
    index.sync()
    assert queue(club) == []


def shelf_money(club):
    sources = {"Shelf money": ["committee:budget", "house-rules"]}
    content = f"## Shelf money\n\n{LINE} ![](assets/gone.png)"
    shared(club.agent("treasurer"), operation="append", content=content, sources=sources)


def test_a_section_that_is_too_wide_until_it_is_shared_again(club):
    shelf_money(club)
    newcomer(club)
    (row,) = queue(club, "source_too_wide")
    assert queue(club, "source_too_wide", club.agent("runner")) == []
    chair = club.person("chair")
    (item,) = (one for one in review.review_items(chair) if one["what"] == "source_too_wide")
    sharing.disclose(chair, "club", "dune.md", row["section"], item["basis"])
    assert queue(club, "source_too_wide") == []


def test_a_hidden_source_that_changes_tells_nobody_outside(club):
    shelf_money(club)
    put_engram(club, "budget.md", "Budget", "All spent.", "committee")
    assert queue(club, "source_changed")[0]["sources"][0]["domain"] == "committee"
    assert queue(club, "source_changed", club.agent("runner")) == []
    assert queue(club, "source_changed", club.run()) == []


def test_nothing_of_a_withheld_section_is_an_item(club):
    def seen_by_newcomer():
        caller = club.agent("newcomer")
        rows = [row | {"age_secs": 0} for row in queries.reflect(caller, ["club"])["queue"]]
        return rows, queries.summary(caller, "club") | {"oldest_age_secs": 0}, describing.instructions(caller)

    newcomer(club, role="editor")
    grants.set_member(club.owner, "committee", "newcomer", "viewer")
    before = seen_by_newcomer()[0]
    edit_on_disk(
        club, "reprint.\n", f"reprint.\n\n## Money\n<!-- r:abcd1234 -->\n\n{LINE} ![](assets/x.png)\n"
    )
    sources = "[{domain: committee, engram: budget}, {engram: house-rules}, {engram: nothing}]"
    edit_on_disk(club, "reflection:\n", f"reflection:\n  abcd1234: {{sources: {sources}}}\n")
    grants.remove_member(club.owner, "committee", "newcomer")
    index.sync()
    threads.open_thread(club.person("chair"), "club", "dune.md", "Is this wise?", section="Money")
    assert {"new", "thread", "source_changed", "source_missing", "asset_missing"} < set(whats(club))
    hidden = seen_by_newcomer()
    assert hidden[0] == before
    assert settle(club.agent("newcomer"), "club", "dune.md").settled == []
    assert whats(club, club.run()) == []

    settle(club.agent("chair"), "club", "dune.md")
    write(club.person("chair"), markdown=read(club, "chair").body.partition("## Money")[0])
    assert "removed" in whats(club)
    assert seen_by_newcomer() == hidden


def test_the_queue_is_for_curators_and_pages_through(club):
    by_hand(club, "reprint", "second reprint")
    threads.open_thread(club.person("member"), "club", "dune.md", "Why?", section="Paperback")
    answer = calls.result(club.agent("chair"), "reflect", kinds=["review", "changed"], limit=1, page=2)
    assert (answer["total"], answer["queue"][0]["n"], list(answer["guidance"])) == (2, 2, ["thread"])
    assert answer["kinds"] == {"feedback": 1, "update": 3, "review": 1}
    assert calls.result(club.run(), "reflect")["scope"] == ["club"]
    assert calls.result(club.agent("member"), "reflect")["queue"] == []
    for refusal, name, arguments in [
        (Forbidden, "member", {"domains": ["club"]}),
        (NotFound, "runner", {"domains": ["committee"]}),
        (Invalid, "chair", {"kinds": ["other"]}),
        (Invalid, "chair", {"limit": 0}),
    ]:
        with pytest.raises(refusal):
            calls.result(club.agent(name), "reflect", **arguments)


def test_the_routing_block_counts_open_items(club):
    by_hand(club, "reprint", "second reprint")
    assert "(club: 2, sci-fi: 1)" in describing.instructions(club.agent("runner"))
    assert "Open Reflection items" not in describing.instructions(club.agent("member"))
    status_file.write(open_items={"former": 4})
    tasks.count()
    assert status_file.read().open_items == {"club": 2, "sci-fi": 1, "committee": 1}
