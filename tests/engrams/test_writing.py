import shutil
import threading
from datetime import UTC, datetime

import pytest
from django.db import connection

from crystalline_web import files
from crystalline_web.access.actions import domains
from crystalline_web.engrams import index
from crystalline_web.engrams.actions import writing
from crystalline_web.engrams.edits import Edit
from crystalline_web.errors import Conflict, Invalid
from crystalline_web.markup.frontmatter import Document

LIST = {"domain": "club", "identifier": "reading-list"}
SECTIONS = "# T\n\n## A\n\n- one\n\n### Sub\n\nsub\n\n```\n## B\n```\n\n## B\n\nb"


def test_a_new_engram_is_a_plain_file_and_is_found_at_once(club, tool, write):
    body = "- [rule] Feed #daily once a day #routine (twice (in summer))\n"
    body += "- [ ] no\n- depends_on [[Reading list]]"
    done = write(
        "Rye starter",
        body,
        folder="Bread",
        type="guide",
        tags=["rye"],
        metadata={"stale_after": "2030-01-02"},
    )
    assert (done["permalink"], done["path"], done["action"]) == (
        "bread/rye-starter",
        "Bread/rye-starter.md",
        "created",
    )
    assert club.path("club", done["path"]).read_text() == (
        "---\ntype: guide\ntitle: Rye starter\npermalink: bread/rye-starter\ntags: [rye]\nstatus: stable\n"
        f"recorded_at: {datetime.now(UTC).date()}\nstale_after: 2030-01-02\n---\n\n{body}\n"
    )
    read = tool("read_engram", identifier="rye STARTER")
    assert read["checksum"] == done["checksum"] == files.sha256(read["content"].encode())
    assert read["observations"] == [
        {
            "category": "rule",
            "content": "Feed #daily once a day",
            "tags": ["routine"],
            "context": "twice (in summer)",
            "line": 11,
        }
    ]
    assert [(one["type"], one["permalink"]) for one in read["relations"]] == [("depends_on", "reading-list")]
    assert tool("search_engrams", query="feeding")["hits"][0]["permalink"] == "bread/rye-starter"
    assert write("Spelt", folder="BREAD")["path"] == "Bread/spelt.md"


@pytest.mark.parametrize(
    "title", ["Deploy: step 2", "No", "予算", "Бюджет", "🎉", "C# notes", "1984", "x" * 900]
)
def test_any_title_reads_back_intact(tool, write, title):
    done = write(title, tags=["on", "off"], metadata={"on": "yes"})
    for identifier in (title, done["permalink"], done["url"]):
        read = tool("read_engram", identifier=identifier, domain="club")
        assert (read["title"], read["tags"], read["frontmatter"]["on"]) == (title, ["on", "off"], "yes")


def test_overwriting_is_asked_for_and_keeps_what_is_not_given(club, write, refused):
    club.put("club", "Old Note.md", "\ufeff---\r\ntitle: Old note # mine\r\nowner: chair\r\n---\r\nOld\r\n")
    index.sync()
    assert refused("write_engram", domain="club", title="Old note", content="New")[0] == "conflict"
    assert write("Old note", "New\nlines", overwrite=True)["path"] == "Old Note.md"
    text = club.path("club", "Old Note.md").read_bytes().decode()
    assert text.startswith("\ufeff---\r\ntitle: Old note # mine\r\nowner: chair\r\n")
    assert text.endswith("---\r\n\r\nNew\r\nlines\r\n") and "\n" not in text.replace("\r\n", "")


def test_content_that_was_read_can_be_written_back(tool, write):
    first = write("Loaf", folder="bread", tags=["a"])
    content = tool("read_engram", identifier="Loaf")["content"]
    assert write("Loaf", content, overwrite=True)["checksum"] == first["checksum"]


def test_an_edit_keeps_bom_line_ends_and_comments(club, tool):
    text = "\ufeff---\r\nTitle: No\r\nstatus: draft # ask legal\r\ntags: [a, b]\r\n---\r\nOne\r\nTwo\r\n"
    path = club.put("club", "reading-list.md", text)
    tool("edit_engram", **LIST, operation="set_frontmatter", key="status", value="stable")
    tool("edit_engram", **LIST, operation="set_frontmatter", key="tags", values=["a", "on"])
    tool("edit_engram", **LIST, operation="find_replace", find_text="One\nTwo", content="1\n2")
    expected = text.replace("draft", "stable").replace("b]", '"on"]').replace("One", "1").replace("Two", "2")
    assert path.read_bytes().decode() == expected
    assert tool("read_engram", **LIST)["title"] == "No"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("edit", "old", "new"),
    [
        (Edit("append", "c"), "\n\nb", "\n\nb\n\nc\n"),
        (Edit("prepend", "top"), "# T", "top\n\n# T"),
        (Edit("replace_section", "new", "a"), "- one", "new"),
        (Edit("replace_section", "## A\n\nnew\n", "## A"), "- one", "new"),
        (Edit("replace_section", "", "A"), "- one\n\n", ""),
        (
            Edit("replace_section", "x", "A", include_subsections=True),
            "- one\n\n### Sub\n\nsub\n\n```\n## B\n```",
            "x",
        ),
        (Edit("insert_before_section", "- two", "A > Sub"), "- one", "- one\n- two"),
        (Edit("insert_after_section", "## New", "A"), "```\n\n## B", "```\n\n## New\n\n## B"),
    ],
)
def test_section_edits(edit, old, new, newline):
    edited = edit.apply(Document.parse(SECTIONS.replace("\n", newline)))
    assert edited.text == SECTIONS.replace(old, new).replace("\n", newline)


@pytest.mark.parametrize(
    ("edit", "error", "advice"),
    [
        (Edit("replace_section", "x", "C"), Invalid, "the headings are: '# T', '## A'"),
        (Edit("find_replace", "x", find_text="## B"), Conflict, "occurs 2 times"),
        (Edit("find_replace", "x", find_text="nowhere"), Invalid, "does not occur"),
        (Edit("find_replace", find_text="one"), Invalid, "needs `content`"),
        (Edit("set_frontmatter", key="valid_to", value="2026-02-30"), Invalid, "must be a date"),
    ],
)
def test_an_edit_that_does_not_fit_says_why(edit, error, advice):
    with pytest.raises(error, match=advice):
        edit.apply(Document.parse(SECTIONS))


def test_a_stale_write_loses_to_an_edit_on_disk(club, tool, refused):
    stale = {"expected_checksum": tool("read_engram", **LIST)["checksum"]}
    club.put("club", "reading-list.md", "A person's text")
    assert refused("edit_engram", **LIST, **stale, operation="append", content="x")[0] == "conflict"
    assert refused("delete_engram", **LIST, **stale)[0] == "conflict"
    overwrite = {"domain": "club", "title": "Reading list", "content": "x", "overwrite": True}
    assert refused("write_engram", **overwrite, **stale)[0] == "conflict"
    with pytest.raises(Conflict):
        writing.save(club.owner, "club", "reading-list", "x", **stale)
    tool("edit_engram", **LIST, operation="append", content="More")
    assert club.path("club", "reading-list.md").read_text() == "A person's text\n\nMore\n"


def test_two_writers_lose_no_update(club, transactional_db):
    def append(name):
        for number in range(10):
            writing.edit(club.agent(name), "club", "reading-list", Edit("append", f"- {name} {number}"))
        connection.close()

    threads = [threading.Thread(target=append, args=[name]) for name in ("chair", "treasurer", "admin")]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert club.path("club", "reading-list.md").read_text().count("\n- ") == 30


def test_a_writer_is_never_guessed_for(tool, write, refused):
    write("C")
    write("Twin", folder="a")
    write("Twin", folder="b")
    assert refused("delete_engram", domain="club", identifier="C#notes")[0] == "not_found"
    assert (
        "crystalline://club/a/twin, crystalline://club/b/twin" in refused("read_engram", identifier="Twin")[1]
    )
    assert (
        refused("delete_engram", domain="club", identifier="crystalline://sci-fi/dune-sequels")[0]
        == "invalid"
    )
    assert tool("delete_engram", domain="club", identifier="a/twin")["deleted"]
    assert tool("read_engram", identifier="Twin")["path"] == "b/twin.md"


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"title": "!!!"}, "invalid"),
        ({"title": "Index"}, "invalid"),
        ({"content": "---\ntitle: a: b\n---\n"}, "invalid"),
        ({"content": "x" * (2 * 1024 * 1024)}, "too_large"),
        ({"folder": "reading-list.md"}, "invalid"),
        ({"metadata": {"permalink": "house-rules"}}, "conflict"),
        ({"by": "member"}, "forbidden"),
        ({"by": "guest"}, "not_found"),
    ],
)
def test_bad_writes(refused, arguments, code):
    assert (
        refused("write_engram", **{"domain": "club", "title": "New", "content": "x"} | arguments)[0] == code
    )


def test_a_write_does_not_bring_a_vanished_folder_back(club, refused):
    shutil.rmtree(club.path("club", ""))
    assert refused("write_engram", domain="club", title="New", content="x")[0] == "unavailable"
    assert not club.path("club", "").exists()


def test_a_virtual_domain_holds_engrams_like_any_other(club, tool, write):
    domains.add_domain(club.owner, "notes", virtual=True)
    write("Idea", "A lighthouse evening", domain="notes")
    index.sync(wipe=True)
    assert tool("search_engrams", query="lighthouse")["hits"][0]["url"] == "crystalline://notes/idea"
    assert {"kind": "virtual", "path": None, "engrams": 2}.items() <= tool("list_domains", by="admin")[
        "domains"
    ][-1].items()
