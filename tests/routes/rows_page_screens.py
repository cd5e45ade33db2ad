from django.core.files.uploadedfile import SimpleUploadedFile

from reflection.actions import threads
from reflection.views.article import key_of
from tests.fluid.scene import WIDE, whole_scene
from tests.reflection.pages import edit_on_disk, section, write
from tests.routes.matrix import COMMITTEE, EDITORS, SIGNED_IN, Row

WRITERS = f"{EDITORS} guest"


def prepare(club):
    return whole_scene(club) | {"key": key_of(section(club, "chair", "Paperback").text)}


def hide(club):
    chair = club.person("chair")
    edit_on_disk(club, "## Shelf money", "## Paperback money for Dune")
    edit_on_disk(club, "[Receipt]", "See the [notes](notes.md). [Receipt]")
    threads.open_thread(chair, "club", "dune.md", "More on the zebra fund.", section=WIDE)
    write(chair, "committee", markdown="# Dune\n\nA paperback.\n", sources={"_top": ["club:reading-list"]})


def editing(method, url, **data):
    return Row(method, f"/d/club/reflection-{url}", WRITERS, "member", data)


ROWS = [
    Row("GET", "/", SIGNED_IN),
    Row("GET", "/search", SIGNED_IN),
    Row("GET", "/search?q=paperback", SIGNED_IN),
    Row("GET", "/search?q=zebra", SIGNED_IN),
    Row("GET", "/search?q=mone", SIGNED_IN),
    Row("GET", "/review", SIGNED_IN),
    Row("GET", "/review/count", SIGNED_IN),
    Row("GET", "/graph", SIGNED_IN),
    Row("GET", "/d/club", SIGNED_IN),
    Row("GET", "/d/club/go?to=Notes", SIGNED_IN),
    Row("GET", "/d/club/go?to=committee:Budget", COMMITTEE),
    Row("GET", "/d/club/reflection", SIGNED_IN),
    Row("GET", "/d/club/reflection/dune.md", SIGNED_IN),
    Row("GET", "/d/club/reflection/assets/list.txt", SIGNED_IN),
    Row("GET", "/d/club/reflection/assets/receipt.txt", COMMITTEE),
    Row("GET", "/d/club/reflection/review", EDITORS, "member guest"),
    Row("GET", "/d/club/reflection-links/notes.md", SIGNED_IN),
    Row("GET", "/d/club/reflection-history/dune.md", SIGNED_IN),
    Row("GET", "/d/club/reflection-history/dune.md?version=3", COMMITTEE),
    Row("GET", "/d/club/reflection-comment/dune.md?section={section}", SIGNED_IN),
    Row("POST", "/d/club/reflection-comment/dune.md?section={section}", SIGNED_IN, data={"text": "Yes."}),
    Row("POST", f"/d/club/reflection-comment/dune.md?section={WIDE}", COMMITTEE, data={"text": "Yes."}),
    Row("GET", "/d/club/thread/{thread}", SIGNED_IN),
    Row("POST", "/d/club/thread/{thread}", SIGNED_IN, data={"do": "resolve"}),
    Row("GET", "/d/club/thread/{hidden_thread}", COMMITTEE),
    Row("GET", "/d/committee", COMMITTEE),
    Row("GET", "/d/committee/reflection", COMMITTEE),
    Row("GET", "/d/committee/reflection/spending.md", COMMITTEE),
    Row("GET", "/d/committee/reflection-history/spending.md", COMMITTEE),
    Row("GET", "/d/committee/reflection-edit/spending.md", COMMITTEE),
    Row("GET", "/d/committee/reflection/review", COMMITTEE),
    editing("GET", "new"),
    editing("POST", "new", title="Solaris", text="Next."),
    editing("GET", "edit/dune.md"),
    editing("GET", "edit/dune.md?section={section}"),
    editing("POST", "edit/notes.md", text="# Notes", checksum="{notes}"),
    Row("GET", f"/d/club/reflection-edit/dune.md?section={WIDE}", COMMITTEE, "member"),
    Row("POST", "/d/club/reflection-preview", SIGNED_IN, data={"text": "[[committee:Budget]]"}),
    editing("POST", "upload", file=lambda: SimpleUploadedFile("notes.txt", b"Notes")),
    editing("POST", "tick/dune.md", section="{section}", key="{key}", task="1", done="yes"),
    editing("GET", "move/notes.md"),
    editing("POST", "move/notes.md", to="old/notes"),
    editing("GET", "delete/dune.md"),
    editing("POST", "delete/notes.md", checksum="{notes}"),
    editing("GET", "restore/dune.md?version=1"),
    editing("POST", "restore/dune.md?version=1"),
    Row("GET", "/d/club/reflection-sources?q=paperback", EDITORS, "member guest"),
    Row("GET", f"/d/club/reflection-share/dune.md?section={WIDE}", COMMITTEE, "member guest"),
    Row("POST", f"/d/club/reflection-share/dune.md?section={WIDE}", COMMITTEE, "member guest"),
    Row("GET", f"/d/club/reflection-remove-source/dune.md?section={WIDE}", COMMITTEE, "member guest"),
    Row("POST", f"/d/club/reflection-remove-source/dune.md?section={WIDE}", COMMITTEE, "member guest"),
    Row("POST", "/d/club/reflection-keep/dune.md?section={section}", EDITORS, "member guest"),
    Row("POST", "/d/club/reflection-confirm/dune.md?section={section}", EDITORS, "member guest"),
    Row("POST", "/d/club/reflection-reply/{thread}", SIGNED_IN, data={"do": "resolve"}),
    Row("GET", "/d/club/reflection-delete-file/assets/list.txt", EDITORS, "member guest"),
    Row("POST", "/d/club/reflection-delete-file/assets/list.txt", EDITORS, "member guest"),
    Row("POST", "/d/club/reflection-delete-file/assets/receipt.txt", COMMITTEE, "member guest"),
    Row("GET", "/d/club/reflection-mend/dune.md", EDITORS, "member guest"),
    Row("POST", "/d/club/reflection-mend/dune.md", EDITORS, "member guest", status=409),
]
