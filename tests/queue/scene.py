"""Short ways to ask for the queue and to change what it looks at."""

from crystalline_web.engrams import index
from crystalline_web.mcp import calls
from tests.club import engram_text


def queue(club, what=None, caller=None, domain="club"):
    """The rows of one `what`, or all but the unreflected engrams that every domain starts with."""
    rows = calls.result(caller or club.agent("chair"), "reflect", domains=[domain], limit=100)["queue"]
    return [row for row in rows if (row["what"] == what if what else row["what"] != "unreflected")]


def whats(club, caller=None):
    return [row["what"] for row in queue(club, caller=caller)]


def put_engram(club, path, title, body="Some words.", domain="club", **keys):
    club.put(domain, path, engram_text(title, body, **keys))
    index.sync()
