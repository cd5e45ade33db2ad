"""A page with a withheld section, an engram that it cites, and the changes that faults interrupt."""

from crystalline_web.engrams import index
from crystalline_web.engrams.models import Problem
from crystalline_web.mcp import calls
from tests.club import engram_text
from tests.reflection.pages import LINE

PAGE = f"""\
---
reflection:
  b0000001:
    sources:
    - domain: committee
      engram: budget
---

# Dune

## Paperback
<!-- r:a0000001 -->

The club waited for the reprint.

## Shelf money
<!-- r:b0000001 -->

{LINE}
"""


class Scene:
    """Each has names of its own, so that many fit in one club."""

    def __init__(self, club, name):
        self.club, self.name, self.path = club, name, f"{name}.md"
        club.put("club", self.path, engram_text(name, "Spice."))
        club.put("club", f"reflections/{self.path}", PAGE)
        index.sync()
        self.do("write_reflection", path=self.path, sources={"Paperback": [name]})
        self.do("discuss", path=self.path, quote="walrus fund", text="Is the walrus fund enough?")
        self.thread = self.do("discuss", path=self.path, quote="reprint", text="When?")["id"]

    def do(self, tool, who="chair", **arguments):
        return calls.result(self.club.agent(who), tool, domain="club", **arguments)

    def ask(self, tool, who="chair", **arguments):
        return calls.call(self.club.agent(who), tool, {"domain": "club"} | arguments).data

    def change(self, kind):
        """The tool's answer or refusal."""
        tool, arguments = CHANGES[kind](self)
        return self.ask(tool, **arguments)

    def state(self):
        """What a curator sees, the same for every scene that went through the same."""
        pages = [self.ask("read_reflection", path=path) for path in (self.path, f"old/{self.path}")]
        engrams = [self.ask("read_engram", identifier=name) for name in (self.name, f"{self.name}-new")]
        found = [
            [
                [one["heading"] for one in page["sections"]],
                page["markdown"].rpartition("# Dune")[2].split(),
                [[entry["text"] for entry in one["entries"]] for one in page["threads"]],
            ]
            for page in pages
            if page.get("path") and self.club.path("club", f"reflections/{page['path']}").exists()
        ]
        places = [page.get("path") for page in pages]
        texts = [(one.get("path"), one.get("content", "").rpartition("---")[2]) for one in engrams]
        return repr([found, places, texts]).replace(self.name, "NAME")

    def check_private(self):
        """Also once new pages stand where these stood, or were going to."""
        for path in (self.path, f"old/{self.path}"):
            self.ask("write_reflection", path=path, markdown="# Another\n", create=True)
            assert "walrus" not in str(self.do("read_reflection", "member", path=path))
        assert "walrus" not in str(self.do("discuss", "member", status="all"))
        assert not self.do("read_reflection", "member", query="walrus")["hits"]


def problems():
    return list(Problem.objects.values_list("path", "cause"))


def _page(scene, **arguments):
    return "write_reflection", {"path": scene.path} | arguments


def _engram(tool, scene, **arguments):
    return tool, {"identifier": scene.name} | arguments


CHANGES = {
    "write page": lambda s: _page(s, operation="append", content="## Next\n\nSolaris."),
    "move page": lambda s: _page(s, action="move", to=f"old/{s.path}"),
    "delete page": lambda s: _page(s, action="delete"),
    "answer": lambda s: ("discuss", {"thread": s.thread, "text": "In May."}),
    "write engram": lambda s: ("write_engram", {"title": f"{s.name}-new", "content": "Sand."}),
    "edit engram": lambda s: _engram("edit_engram", s, operation="append", content="Worms."),
    "move engram": lambda s: _engram("move_engram", s, destination=f"old/{s.path}"),
    "delete engram": lambda s: _engram("delete_engram", s),
}
