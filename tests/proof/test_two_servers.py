"""Non-interference: two servers that differ only in what is hidden give the same answers, to writes too.

The requests are the rows of `tests/routes` and `tests/doors`, where every route and tool must have one.
"""

import difflib
import io
import json
import re
import time
import zipfile
from contextlib import nullcontext

import pytest

from crystalline_web import config
from crystalline_web.access.actions import accounts, domains, grants, leases
from crystalline_web.engrams import index
from crystalline_web.markup.frontmatter import Document
from crystalline_web.mcp import calls, describing, registry
from reflection.actions import threads
from tests.club import engram_text, manifest_text
from tests.doors import tool_rows
from tests.doors.test_matrix import bearer
from tests.reflection.pages import DUNE, write
from tests.routes import rows_page_api
from tests.routes.matrix import areas, undone

AREAS = areas()
# Nothing is hidden from the admin.
PEOPLE = ("chair", "treasurer", "runner", "member", "guest", "visitor")
SECRETS = re.compile("narwhal|vault|cellar", re.IGNORECASE)
# What ships with the product is all that a cache may keep.
BUNDLED = ("/static/", "/bundles/", "/.well-known/", "/favicon", "/robots.txt")
# CSRF and version tokens, new secrets and ids, the clock, and a question's basis.
_VARYING = re.compile(
    r"\b[a-zA-Z0-9]{64}\b|\bcm[a-z]_[\w-]+|\bt-[0-9a-f]{8}|\"id\": \d+|/\d+/|\d\d:\d\d(:\d\d(\.\d+)?)?"
    r"|_secs\": \d+|just now|\d+\s(second|minute)s?( ago)?|\bWy[\w-]+:\w+:[\w-]+"
)


def private_domain(club, name):
    club.put(name, "MANIFEST.md", manifest_text(name))
    club.put(name, "plan.md", engram_text("Plan", "A narwhal."))
    domains.add_domain(club.owner, name, club.folder / name, private=True, owner="admin")


def withhold(club, heading, text, engram="plan"):
    """Puts a section from `vault` at the end of the Dune page, on disk, in place of the last such."""
    place = club.path("club", "reflections/dune.md")
    document = Document.parse(place.read_text())
    block = document.meta().get("reflection", {}) | {"feed": {"sources": [f"vault:{engram}"]}}
    kept = re.sub(
        r"(?s)\n## [^\n]*\n<!-- r:feed -->.*?(?=\n## |\Z)", "", document.with_key("reflection", block).text
    )
    place.write_text(f"{kept}\n## {heading}\n<!-- r:feed -->\n\n{text}\n")
    index.sync()


def little_hidden(club):
    withhold(club, "Narwhal", "One line.")


def much_hidden(club):
    """It has the words, titles and names that the rows ask about."""
    private_domain(club, "cellar")
    body = (
        "- depends_on [[club:Reading list]]\n- cites [[committee:Budget]]\n\nThe narwhal paperback. #narwhal"
    )
    for title in ("Dune sequels", "House rules", "Budget", "New"):
        club.put("vault", f"{title}.md", engram_text(title, body, tags="[books, narwhal]"))
    index.sync()
    write(club.owner, "vault", markdown=DUNE + "\nA narwhal.\n", sources={"Paperback": ["club:reading-list"]})
    accounts.add_account(club.owner, "warden", role="none")
    grants.set_member(club.owner, "vault", "warden", "viewer")
    links = "[Notes](notes.md) [[Solaris]] ![](assets/narwhal.txt) ![](assets/missing-narwhal.png)"
    for heading in ("Narwhal", "Money", "Paperback"):
        withhold(
            club,
            heading,
            f"The narwhal waited for the paperback reprint, @member.\n\n{links}\n\n- [ ] Pay",
            "new",
        )
        threads.open_thread(club.person("admin"), "club", "dune.md", "A narwhal, @chair?", section="feed")
    club.put("club", "reflections/assets/narwhal.txt", "A narwhal.")
    club.put("club", "reflections/odd.md", "---\nreflection: [narwhal]\n---\n# Narwhal\n\nThe paperback.\n")
    index.sync()


@pytest.fixture
def on_both(club, monkeypatch, caplog):
    def compare(answers):
        if not club.path("club", "reflections/dune.md").exists():
            write(club.owner, markdown=DUNE)
        private_domain(club, "vault")
        config.store("auth.anonymous", True)
        config.store("auth.mcp", False)
        now, found = time.time(), []
        monkeypatch.setattr(time, "time", lambda: now)
        for hide in (little_hidden, much_hidden):
            with undone(club):
                hide(club)
                found.append({key: _VARYING.sub("", said) for key, said in answers()})
        little, much = found
        differences = {
            key: [
                line[:200]
                for line in difflib.ndiff(*map(_pieces, (little[key], much[key])))
                if line[0] in "+-"
            ][:6]
            for key in little
            if little[key] != much[key]
        }
        assert not differences, "\n".join(map(str, differences.items()))
        assert [key for key, said in much.items() if SECRETS.search(said)] == []
        assert "narwhal" not in caplog.text

    return compare


def _pieces(text):
    return re.split(r"\n|, \"|><", text)


def said(response):
    assert "no-store" in response["Cache-Control"] or response.request["PATH_INFO"].startswith(BUNDLED)
    data = response.getvalue()
    if zipfile.is_zipfile(io.BytesIO(data)):
        archive = zipfile.ZipFile(io.BytesIO(data))
        data = b"\n".join(name.encode() + archive.read(name) for name in archive.namelist())
    headers = {name: value for name, value in response.items() if name not in ("Content-Length", "Expires")}
    return f"{response.status_code} {headers}\n{data.decode(errors='replace')}"


@pytest.mark.parametrize("area", AREAS.values(), ids=AREAS)
def test_every_url_answers_alike(area, club, on_both):
    values = getattr(area, "prepare", lambda club: None)(club) or {}

    def asked(name, client, rows):
        cookies = {key: cookie.value for key, cookie in client.cookies.items()}
        for number, row in enumerate(rows):
            client.cookies.clear()
            client.cookies.load(cookies)
            with nullcontext() if row.method == "GET" else undone(club):
                yield (name, number, row.method, row.url), said(row.send(client, values))

    def answers():
        for name in PEOPLE:
            yield from asked(name, club.client(name), area.ROWS)
        run = bearer(leases.take_lease(club.person("admin"), "club", "reflect").credential)
        yield from asked("run", run, [row for row in area.ROWS if row.url.startswith("/api/")])

    on_both(answers)


def test_every_tool_answers_alike(club, on_both):
    rows_page_api.prepare(club)

    def answers():
        for name in (*PEOPLE[:-1], "open", "run"):
            caller = club.run() if name == "run" else club.agent(name)
            yield name, describing.instructions(caller)
            for row in tool_rows.ROWS:
                with nullcontext() if registry.tools()[row.tool].effect == "reads" else undone(club):
                    answer = calls.call(caller.refreshed(), row.tool, row.arguments)
                yield (name, row.tool, str(row.arguments)), json.dumps(answer.data)

    on_both(answers)
