"""Seeded damage to a page, its threads and its baseline, sent by writers and made on disk."""

import os
import random

import pytest

from crystalline_web.engrams import index
from reflection.format import edits
from tests.faults.scene import Scene

# `make test-faults` asks for many more.
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "15"))

FILES = ("dune.md", "dune.threads.md", ".reflected/dune.md")
PIECES = [
    *("\n", "\r", "\r\n", "\t", " ", "\ufeff", "\u2028", "\x85", "\x0c", "\x1b", "\0", "İ", "²", "😀", "\\"),
    *("---\n", "...\n", "```\n", "~~~\n", "```yaml\n", "<!--", "-->", "<div>\n", "> ", "- [x] ", "$$", "|"),
    *("## ", "##\n", "# ", "\n## Paperback\n", "\n## t-1\n", "<!-- r:a0000001 -->\n", "<!-- r:_top -->\n"),
    *("[[", "]]", "[[committee:]]", "![a](assets/a.png)", "[a](../../%00.md)", "[a](http://[)", "[^1]"),
    *(": ", "? ", "&a ", "*a", "!!binary ", "{", "[", "'", '"', '"\\ud800"', '"\\0"', "null", "9" * 40),
    *("reflection:\n", "  _top:\n", "  _page:\n", "    sources:\n", "    - sealed: x\n", "title: [1]\n"),
    *("- 9999-99-99T00:00:00Z, comment by x (person): y\n", "- 1, resolve by  (agent)\n", "was: x\n"),
    *(
        f"    {key}: {value}\n"
        for key in ("changed_at", "changed_by", "answered_by")
        for value in (7, "{a: b}")
    ),
]
VALUES = ["", "[]", "[[1]]", "{a: 1}", "0", "-1", "1.5", "true", '"\\0"', "²", "x" * 1200, "0001-01-01", "|"]


def damaged(chance, text):
    lines = text.splitlines(keepends=True) or [""]
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(lines))
        line, piece = lines[at], chance.choice(PIECES)
        cut = chance.randint(0, len(line))
        lines[at] = chance.choice(
            [
                "",
                line[:cut],
                line + chance.choice(lines),
                line + piece,
                line[:cut] + piece + line[cut:],
                f"{line.partition(':')[0]}: {chance.choice(VALUES)}\n",
            ]
        )
    return "".join(lines)


def answered(scene, tool, who="chair", **arguments):
    answer = scene.ask(tool, who, **arguments)
    assert answer.get("error", {}).get("code") not in ("internal", "unavailable"), (tool, arguments)
    return answer


def look(scene, client):
    answered(scene, "read_reflection", "member", path=scene.path)
    answered(scene, "discuss", status="all")
    for screen in ("reflection/dune.md", "reflection/review", "reflection-history/dune.md"):
        assert client.get(f"/d/club/{screen}").status_code < 500
    for route in ("/api/v1/domains/club/reflection/queue", "/"):
        assert client.get(route).status_code == 200


@pytest.mark.parametrize("name", FILES)
def test_damage_on_disk(club, name):
    scene, client = Scene(club, "dune"), club.client("chair")
    clean = {one: club.path("club", f"reflections/{one}").read_text() for one in FILES}
    for seed in range(ROUNDS):
        text = damaged(random.Random(f"{name} {seed}"), clean[name])
        print(seed, repr(text))
        for one, content in (clean | {name: text}).items():
            club.put("club", f"reflections/{one}", content)
        index.sync()
        look(scene, client)
        for kind in ("answer", "write page"):
            assert scene.change(kind).get("error", {}).get("code") not in ("internal", "unavailable")


def as_read(scene):
    page = scene.do("read_reflection", path=scene.path)
    sections = [(one["id"], one["heading"], one["sources"]) for one in page["sections"]]
    threads = [(one["id"], one["status"], one["entries"]) for one in page["threads"]]
    return sections, threads, page["markdown"].split()


def test_what_a_write_indexed_is_what_its_files_say(club):
    scene, client = Scene(club, "dune"), club.client("chair")
    whole, written = scene.do("read_reflection", path=scene.path)["markdown"], 0
    clean = club.path("club", f"reflections/{scene.path}").read_text()
    for seed in range(ROUNDS):
        chance = random.Random(seed)
        text = damaged(chance, "Some words.\n\n## More\n\n- a list\n")
        operation = {"operation": chance.choice(edits.OPERATIONS), "section": "a0000001", "content": text}
        for edit in ({"markdown": damaged(chance, whole)}, operation):
            print(seed, edit)
            files = club.bytes_on_disk()
            refused = "error" in answered(scene, "write_reflection", path=scene.path, **edit)
            assert not refused or club.bytes_on_disk() == files
            written += not refused
        answered(scene, "discuss", path=scene.path, text=text)
        indexed = as_read(scene)
        index.sync([club.owner.domain("club")], wipe=True)
        assert as_read(scene) == indexed
        # Without its section, every later operation would be refused.
        if "a0000001" not in [section[0] for section in indexed[0]]:
            club.put("club", f"reflections/{scene.path}", clean)
    look(scene, client)
    assert written > ROUNDS / 2
