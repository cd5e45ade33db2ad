from django.core.files.uploadedfile import SimpleUploadedFile

from crystalline_web.engrams.queries import reading
from tests.routes.matrix import COMMITTEE, EDITORS, VIEWERS, Row


def prepare(club):
    for domain in ("club", "committee"):
        club.put(domain, "assets/list.txt", "A list")
    return {"checksum": reading.read(club.owner, "reading-list", "club")["checksum"]}


def writing(method, url, **data):
    return Row(method, f"/d/club/{url}", EDITORS, "member", data)


ROWS = [
    Row("GET", "/d/club/engrams", VIEWERS),
    Row("GET", "/d/club/engrams?tag=layoffs", VIEWERS),
    Row("GET", "/d/club/e/reading-list", VIEWERS),
    Row("GET", "/d/club/files/assets/list.txt", VIEWERS),
    Row("GET", "/d/club/files/reading-list.md", VIEWERS),
    Row("GET", "/d/committee/engrams", COMMITTEE),
    Row("GET", "/d/committee/e/budget", COMMITTEE),
    Row("GET", "/d/committee/edit/budget", COMMITTEE),
    Row("GET", "/d/committee/files/assets/list.txt", COMMITTEE),
    writing("GET", "new"),
    writing("POST", "new", title="Venues", text="The library."),
    writing("GET", "edit/reading-list"),
    writing("POST", "edit/reading-list", text="Dune.", checksum="{checksum}"),
    writing("GET", "move/reading-list"),
    writing("POST", "move/reading-list", to="lists/reading.md"),
    writing("GET", "delete/reading-list"),
    writing("POST", "delete/reading-list", checksum="{checksum}"),
    writing("POST", "preview", text="[[committee:Budget]]"),
    writing("POST", "upload", file=lambda: SimpleUploadedFile("notes.txt", b"Notes")),
]
