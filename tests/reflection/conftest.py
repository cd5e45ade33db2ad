import pytest

from tests.reflection.pages import DUNE, LINE, shared, write


@pytest.fixture
def dune(club):
    """The Dune page, with a line from `committee` that the treasurer shared on purpose."""
    write(club.agent("treasurer"), markdown=DUNE, sources={"Paperback": ["reading-list"]})
    shared(
        club.agent("treasurer"),
        operation="append",
        content=f"## Shelf money\n\n{LINE}",
        sources={"Shelf money": ["committee:budget"]},
    )
    return club
