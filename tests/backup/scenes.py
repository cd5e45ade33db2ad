"""Short ways to move the Dune page along, and to look at the branch itself."""

from reflection.actions import sharing
from reflection.backup import BRANCH
from tests.reflection.pages import LINE, items, shared

DUNE_FILES = {"dune.md", "dune.threads.md", ".reflected/dune.md", "assets/receipt.png"}


def share_the_line(club, line=LINE):
    content = f"{line} ![Receipt](assets/receipt.png) ![Logo](assets/logo.png)"
    edit = {"operation": "replace_section", "section": "Paperback", "content": content}
    shared(club.person("treasurer"), **edit, sources={"Paperback": ["crystalline://committee/budget"]})


def share_again(club):
    [item] = items(club)
    question = sharing.share_question(club.person("chair"), "club", "dune.md", item["section"])
    sharing.disclose(club.person("chair"), "club", "dune.md", item["section"], question.basis)


def settle(club, seconds=15):
    """Let the changes gather, and the worker do its work."""
    club.wait(seconds)
    club.work()


def on_branch(club):
    return {path.removeprefix("club/reflections/") for path in club.books.paths(BRANCH)}


def copy_of(club, path):
    return club.books.read(f"club/reflections/{path}", BRANCH).decode()


def pushes(club):
    return sum(request.is_push for request in club.github.requests)
