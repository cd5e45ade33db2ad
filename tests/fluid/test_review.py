import html
import re

import pytest

from tests.queue.scene import put_engram
from tests.reflection.pages import DUNE, section, write


def offered(client):
    review = client.get("/review").content.decode()
    return html.unescape(re.search(r'formaction="([^"]*reflection-confirm[^"]*)"', review)[1])


@pytest.mark.parametrize("meanwhile", ["source", "section"])
def test_it_still_agrees_holds_only_for_what_was_shown(club, meanwhile):
    write(club.agent("chair"), markdown=DUNE, sources={"Paperback": ["reading-list"]})
    put_engram(club, "reading-list.md", "Reading list", "Solaris comes first.")
    chair = club.client("chair")
    shown = offered(chair)
    if meanwhile == "source":
        put_engram(club, "reading-list.md", "Reading list", "Dune is off the list.")
    else:
        write(
            club.person("guest"), operation="replace_section", section="Paperback", content="Nobody waited."
        )
    assert chair.post(shown).status_code == 409
    assert section(club, "chair", "Paperback").sources[0].state == "changed"
    assert chair.post(offered(chair)).status_code == 302
    assert section(club, "chair", "Paperback").sources[0].state == "current"
