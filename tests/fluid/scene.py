"""The Dune page with a thread, a file, a history, and a section that is withheld from members."""

from crystalline_web.engrams import index
from reflection.actions import files, threads
from tests.club import SECRET
from tests.reflection.pages import DUNE, read, section, write

WIDE = "c0ffee01"


def dune(club):
    """Gives the id of the section "Paperback"."""
    write(club.person("chair"), markdown=DUNE, sources={"Paperback": ["reading-list"]})
    return section(club, "chair", "Paperback").id


def cite_committee_on_disk(club, text=SECRET):
    page = club.path("club", "reflections/dune.md")
    record = f"reflection:\n  {WIDE}:\n    sources:\n    - domain: committee\n      engram: budget\n"
    added = f"\n## Shelf money\n<!-- r:{WIDE} -->\n\n{text}\n"
    page.write_text(page.read_text().replace("reflection:\n", record, 1) + added)
    index.sync()


def whole_scene(club):
    chair, paperback = club.person("chair"), dune(club)
    write(chair, operation="append_to_section", section=paperback, content="- [ ] Buy it")
    write(chair, path="notes.md", markdown="# Notes\n\nSee [Dune](dune.md).\n")
    write(chair, "committee", "spending.md", markdown="# Spending\n\nThe zebra fund.\n")
    files.write_file(chair, "club", "list.txt", b"A list")
    thread = threads.open_thread(club.person("member"), "club", "dune.md", "Why?", quote="reprint").thread
    threads.answer(chair, "club", thread.id, "It is cheaper.")
    cite_committee_on_disk(club, f"{SECRET} [Receipt](assets/receipt.txt)")
    club.put("club", "reflections/assets/receipt.txt", "Paid from the zebra fund.")
    hidden = threads.open_thread(chair, "club", "dune.md", "The zebra fund?", section=WIDE).thread
    return {
        "section": paperback,
        "thread": thread.id,
        "hidden_thread": hidden.id,
        "notes": read(club, "chair", "notes.md").checksum,
        "checksum": read(club, "chair").checksum,
    }
