"""The API for engrams."""

from crystalline_web import files
from crystalline_web.engrams import index
from tests.club import engram_text
from tests.routes.matrix import COMMITTEE, EDITORS, SIGNED_IN, VIEWERS, Row

API = "/api/v1"
NEW = {"title": "New", "content": "Text"}


def prepare(club):
    for domain in ("club", "committee"):
        club.put(domain, "assets/plan.png", b"png")
        club.put(domain, "note.md", "The club: [[committee:layoffs]] [[club:reading-list]]")
    index.sync()
    return {"note_checksum": files.sha256(club.path("club", "note.md").read_bytes())}


def hide(club):
    club.put(
        "committee", "layoffs.md", engram_text("Layoffs", "The club ends [[club:note]]", tags="[layoffs]")
    )
    club.put("committee", "assets/pay.png", b"png")
    index.sync()


def of_domain(name, readers, editors, viewers=""):
    base = f"{API}/domains/{name}"
    for path in ("tree", "manifest", "issues", "engrams", "engrams/note", "files", "files/assets/plan.png"):
        yield Row("GET", f"{base}/{path}", readers)
    for method, path, data in [
        ("POST", "engrams", NEW),
        ("PUT", "engrams/note", {"content": "Text", "expected_checksum": "{note_checksum}"}),
        ("PATCH", "engrams/note", {"operation": "append", "content": "Text"}),
        ("DELETE", "engrams/note", {}),
        ("POST", "move", {"identifier": "note", "destination": "moved"}),
        ("PUT", "files/new.json", {}),
        ("DELETE", "files/plan.png", {}),
    ]:
        yield Row(method, f"{base}/{path}", editors, viewers, data)


ROWS = [
    *(
        Row("GET", f"{API}/{path}", SIGNED_IN)
        for path in ("search?q=club", "activity", "graph", "vocabulary")
    ),
    *of_domain("club", VIEWERS, EDITORS, "member"),
    *of_domain("committee", COMMITTEE, COMMITTEE),
    Row(
        "PATCH",
        f"{API}/domains/club/manifest",
        "admin",
        "chair treasurer runner member",
        {"sharing": "direct"},
    ),
    Row("PATCH", f"{API}/domains/committee/manifest", "admin chair", "treasurer", {"sharing": "direct"}),
]
