"""Past each stated limit a write is refused and changes nothing; on disk the file is reported."""

import base64

import pytest

from crystalline_web import limits
from crystalline_web.engrams import index
from tests.faults.scene import Scene, problems

ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(29))
DOCUMENTS = {
    "bytes": lambda: "é" * (limits.DOCUMENT_BYTES // 2 + 1),
    "sections": lambda: "## A\n" * (limits.SECTIONS + 1),
    "deep frontmatter": lambda: f"---\na: {'[' * 100_000}{']' * 100_000}\n---\n",
    "aliases": lambda: f"---\n{ALIASES}---\n",
}
DEEP = {"quotes": lambda: "> " * 20_000 + "x", "lists": lambda: "- " * 20_000 + "x"}


def test_past_a_limit_a_write_is_refused(club):
    scene = Scene(club, "dune")
    files, page = club.bytes_on_disk(), {"path": "dune.md"}
    attachment = base64.b64encode(b"x" * (limits.ATTACHMENT_BYTES + 1)).decode()
    texts = {name: make() for name, make in (DOCUMENTS | DEEP).items()}
    requests = {
        **{f"page: {name}": ("write_reflection", page | {"markdown": text}) for name, text in texts.items()},
        **{
            f"engram: {name}": ("write_engram", {"title": "New", "content": text})
            for name, text in texts.items()
            if name != "sections"
        },
        "sources": ("write_reflection", page | {"sources": {"_top": [str(n) for n in range(201)]}}),
        "file": ("write_reflection", {"action": "write_asset", "path": "assets/a.txt", "base64": attachment}),
        "comment": ("discuss", page | {"text": "x" * (limits.COMMENT_BYTES + 1)}),
        "deep comment": ("discuss", page | {"text": texts["quotes"]}),
        "query": ("read_reflection", {"query": "x" * (limits.QUERY_CHARACTERS + 1)}),
    }
    answers = {name: scene.ask(tool, **arguments) for name, (tool, arguments) in requests.items()}
    codes = {name: answer.get("error", {}).get("code") for name, answer in answers.items()}
    assert codes == dict.fromkeys(requests, "too_large")
    assert club.bytes_on_disk() == files


@pytest.mark.parametrize("name", [*DOCUMENTS, *DEEP])
def test_past_a_limit_on_disk_the_rest_is_served(club, name):
    club.put("club", "reflections/large.md", (DOCUMENTS | DEEP)[name]())
    club.put("club", "reflections/small.md", "# Small\n\nStill here.\n")
    index.sync()
    assert name in DEEP or [path for path, _ in problems()] == ["reflections/large.md"]
    client = club.client("chair")
    assert client.get("/d/club/reflection/large.md").status_code < 500
    assert "Still here." in client.get("/d/club/reflection/small.md").text
