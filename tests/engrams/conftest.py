import pytest

from crystalline_web.errors import Refusal
from crystalline_web.mcp import calls


@pytest.fixture
def tool(club):
    """Calls a tool as the treasurer's agent, who edits all three domains, or as `by`'s."""
    return lambda name, by="treasurer", **arguments: calls.result(club.agent(by), name, **arguments)


@pytest.fixture
def refused(club, tool):
    """The code and message of a call that must be refused, and must change no byte."""

    def call(name, **arguments):
        before = club.bytes_on_disk()
        with pytest.raises(Refusal) as caught:
            tool(name, **arguments)
        assert club.bytes_on_disk() == before
        return caught.value.code, caught.value.message

    return call


@pytest.fixture
def write(tool):
    return lambda title, content="Text.", domain="club", **more: tool(
        "write_engram", domain=domain, title=title, content=content, **more
    )
