import re
from contextlib import nullcontext

import pytest

from crystalline_web import config
from crystalline_web.engrams import index
from tests.club import engram_text
from tests.routes.matrix import EVERYONE, areas, outcome, routes, undone

AREAS = areas()
# CSRF tokens, and the opaque tokens of versions.
_MASKED_TOKEN = re.compile(rb"\b[a-zA-Z0-9]{64}\b|age_secs\": \d+")


def prepared(area, club):
    return getattr(area, "prepare", lambda club: None)(club) or {}


def _leads_nowhere(client, response):
    target = response.get("Location", "")
    return target.startswith("/") and client.get(target, follow=True).status_code >= 400


def test_every_route_has_a_row():
    listed = {row.route for area in AREAS.values() for row in area.ROWS}
    assert sorted(set(routes()) - listed) == []


@pytest.mark.parametrize("area", AREAS.values(), ids=AREAS)
def test_each_of_the_cast_gets_what_the_row_says(area, club):
    values, wrong = prepared(area, club), []
    for name in EVERYONE.split():
        client = club.client(name)
        cookies = {key: cookie.value for key, cookie in client.cookies.items()}
        for row in area.ROWS:
            client.cookies.load(cookies)
            before = club.bytes_on_disk()
            with nullcontext() if row.method == "GET" else undone(club):
                got = outcome(response := row.send(client, values))
                if got == "through" and name == "admin" and _leads_nowhere(client, response):
                    got = f"a redirect to nothing at {response['Location']}"
                if (
                    row.method == "GET" or name not in row.allowed.split()
                ) and club.bytes_on_disk() != before:
                    got = "changed files"
            if got != row.expected(name):
                wrong.append(f"{name}: {row.method} {row.url} gave {got}, not {row.expected(name)}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("area", AREAS.values(), ids=AREAS)
def test_what_a_reader_may_not_read_changes_none_of_their_answers(area, club):
    values = prepared(area, club)
    config.store("auth.anonymous", True)
    clients = {name: club.client(name) for name in ("runner", "member", "guest", "visitor")}

    def answers():
        asked = ((name, row) for name in clients for row in area.ROWS if row.method == "GET")
        sent = (((name, row.url), row.send(clients[name], values)) for name, row in asked)
        return {key: (answer.status_code, _MASKED_TOKEN.sub(b"", answer.getvalue())) for key, answer in sent}

    before = answers()
    for number in range(3):
        body = "- depends_on [[club:Reading list]]\n\nDune, the paperback and the zebra fund. #layoffs"
        club.put("committee", f"hidden/{number}.md", engram_text(f"Dune {number}", body, tags="[layoffs]"))
    index.sync()
    getattr(area, "hide", lambda club: None)(club)
    after = answers()
    for key, (status, content) in before.items():
        assert (status, *content.splitlines()) == (after[key][0], *after[key][1].splitlines()), key
    assert [key for key, (_, content) in after.items() if b"zebra fund" in content] == []
