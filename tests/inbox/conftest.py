import pytest

from reflection.inbox import tasks
from tests.inbox.scene import work
from tests.reflection.pages import DUNE, write


@pytest.fixture
def page(club):
    """The Dune page, written by an agent, so that nobody watches it yet."""
    write(club.agent("chair"), markdown=DUNE, sources={"Paperback": ["reading-list"]})
    tasks.sweep_soon()
    work()
    return club
