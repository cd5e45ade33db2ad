"""Setting the club up, through the same actions as everyone else."""

import shutil
from pathlib import Path

from crystalline_web.access.actions import accounts, domains, grants
from crystalline_web.access.caller import Caller, Session
from crystalline_web.engrams import index
from crystalline_web.engrams.queries import lookup
from reflection.actions import pages, threads
from reflection.actions.write import Edit, write_page
from reflection.question import NeedsYes

# Each account's role, and what it is for.
CAST = {
    "member": ("viewer", "reads and comments"),
    "chair": ("editor", "curates, reads committee, and has an item in the Review"),
    "treasurer": ("editor", "curates, and reads committee"),
    "guest": ("none", "edits the club's pages, and sees no engram"),
    "runner": ("editor", "the scheduled agent's account"),
    "admin": ("admin", "everything"),
}

_HERE = Path(__file__).parent
_PAPERBACK = "The club reads Dune in paperback"
_PAGES = {
    ("club", "welcome.md"): {
        "When and where": ["meetings"],
        "This year's books": ["reading-list", "books/left-hand-of-darkness"],
        "Four rules": ["house-rules"],
    },
    ("club", "dune.md"): {
        _PAPERBACK: ["books/dune"],
        "How far to read": ["books/dune"],
        "Questions for the evening": ["books/dune", "house-rules"],
    },
    ("sci-fi", "after-dune.md"): {
        "Which sequel first": ["dune-sequels"],
        "Before you borrow": ["club:books/dune", "lending"],
    },
    ("committee", "spending.md"): {
        "Books": ["budget", "club:reading-list"],
        "The room": ["room-agreement", "budget"],
    },
}
_RECORD = (
    "  c0ffee01:\n    sources:\n    - domain: committee\n      engram: room-agreement\n      checksum: '{}'\n"
)
_ADDED = (
    "\n## A different room in May\n<!-- r:c0ffee01 -->\n\n"
    "The library mends its roof in May, so that month we meet in the reading room downstairs.\n"
)


def set_up(folder: Path, password: str) -> None:
    for name, (role, _) in CAST.items():
        accounts.add_account(Caller.owner(), name, role=role, password=password)
    shutil.copytree(_HERE / "domains", folder, dirs_exist_ok=True)
    for name, owner in (("club", None), ("sci-fi", None), ("committee", "chair")):
        domain = domains.add_domain(Caller.owner(), name, folder / name, private=bool(owner), owner=owner)
        pages.create_pact(Caller.owner(), domain)
    grants.set_member(Caller.owner(), "committee", "treasurer", "editor")
    grants.set_reflection_grant(Caller.owner(), "club", "guest", "contributor")
    for (name, path), sources in _PAGES.items():
        markdown = (_HERE / "pages" / path).read_text(encoding="utf-8")
        write_page(_agent("treasurer"), name, path, Edit(markdown, sources=sources))
    _talk()
    _share_a_line()
    _edit_on_disk(folder / "club" / "reflections" / "welcome.md")


def _agent(account: str) -> Caller:
    return Caller.named(account, "mcp", Session("agent"))


def _talk() -> None:
    member, guest = (Caller.named(name, "browser") for name in ("member", "guest"))
    question = "question: Could the club buy one for the shelf? It is the edition that would last."
    hardback = threads.open_thread(
        member, "club", "dune.md", question, section=_PAPERBACK, quote="the hardback"
    )
    run = Caller.named("runner", "mcp", Session("agent", unattended=True, domain="club"))
    reply = "note: What I can read says nothing about money for the shelf. I leave this open for the chair."
    threads.answer(run, "club", hardback.thread.id, reply)
    door = threads.open_thread(guest, "club", "welcome.md", "question: Is there a lift?", quote="upstairs")
    threads.resolve(
        Caller.named("chair", "browser"), "club", door.thread.id, "Yes, just inside the side door."
    )


def _share_a_line() -> None:
    line = (
        "## Who pays\n\nThis year the club pays half of your first copy. That is where the shelf money went."
    )
    edit = Edit(
        operation="insert_after_section",
        section=_PAPERBACK,
        content=line,
        sources={"Who pays": ["committee:budget"]},
    )
    try:
        write_page(_agent("treasurer"), "club", "dune.md", edit)
    except NeedsYes as asked:
        write_page(_agent("treasurer"), "club", "dune.md", edit, basis=asked.question.basis)


def _edit_on_disk(page: Path) -> None:
    """No write can be refused here, so this is the item that waits in the Review."""
    record = _RECORD.format(lookup.cite(Caller.owner(), "committee", "room-agreement").checksum)
    text = page.read_text(encoding="utf-8").replace("reflection:\n", f"reflection:\n{record}", 1)
    page.write_text(text + _ADDED, encoding="utf-8")
    baseline = page.parent / ".reflected" / page.name
    baseline.write_text(baseline.read_text(encoding="utf-8") + _ADDED, encoding="utf-8")
    index.sync()
