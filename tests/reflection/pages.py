"""Short ways to write and read the Dune page."""

import pytest

from crystalline_web.access.actions import accounts
from reflection.actions.write import Edit, write_page
from reflection.queries import pages, review
from reflection.question import NeedsYes

DUNE = "# Dune\n\nOur book for the spring.\n\n## Paperback\n\nThe club waited for the reprint.\n"
LINE = "Half of each first copy is paid from the walrus fund. That leaves nothing for a hardback."


def write(caller, domain="club", path="dune.md", basis=None, **edit):
    return write_page(caller, domain, path, Edit(**edit), basis=basis)


def asked(caller, **edit):
    with pytest.raises(NeedsYes) as refusal:
        write(caller, **edit)
    return refusal.value


def shared(caller, **edit):
    return write(caller, basis=asked(caller, **edit).question.basis, **edit)


def read(club, name, path="dune.md", domain="club"):
    return pages.read_page(club.person(name), domain, path)


def section(club, name, heading, path="dune.md"):
    return next(one for one in read(club, name, path).sections if one.heading == heading)


def items(club, name="chair"):
    """Those that the rule raises."""
    found = review.review_items(club.person(name))
    return [one for one in found if one["what"] in ("source_too_wide", "page_unreadable")]


def newcomer(club, name="newcomer", role="viewer"):
    accounts.add_account(club.owner, name, role=role)


def edit_on_disk(club, old, new, path="dune.md"):
    place = club.path("club", f"reflections/{path}")
    assert old.encode() in place.read_bytes()
    place.write_bytes(place.read_bytes().replace(old.encode(), new.encode()))
