"""Every route, tool and command, on a small club: alone, or amid a large instance.

    python -m benchmarks.everything [--amid FOLDER] [--github] [--only REGEX] [--profile] [--json]

The routes and tools are the rows of the tests' role matrices, which must name them all. Each is called by the
first who may, within this process, and what it writes is rolled back. Commands are whole processes, run once
each. FOLDER is one that `benchmarks.large` has built; its database is copied. With --github the club's
domains are on the tests' fake GitHub, and only what needs GitHub is timed.
"""

import argparse
import os
import re
import shlex
import sqlite3
import sys
import tempfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, nullcontext
from functools import partial
from pathlib import Path
from shutil import copytree
from typing import Any

from benchmarks import large, library
from benchmarks.large_rows import Row, command
from provisioning.harnesses.known import HARNESSES

_DATABASE = ".local/state/crystalline/crystalline.db"
# In an order in which each succeeds. None stays running, or needs a harness.
_COMMANDS = """
    status; doctor; config show; config set service.read_only false; config unset service.read_only
    users list; users add spare; users role spare editor; users reflection spare reader
    users passwd spare --password-stdin; users invite spare; users disable spare; users enable spare
    users mcp-token spare; domain init {home}/more; domain add more {home}/more; domain list
    domain visibility more private --owner chair; domain transfer more treasurer
    domain members more add spare; domain members more list; domain members more reflection add guest
    domain members more reflection list; domain members more reflection remove guest
    domain members more remove spare; domain remove more; users remove spare; access explain club committee
    access readers club; access log; sync; reindex; search paperback; read club:reading-list
    write club Scratch --content Text; edit Scratch club append --content More; move Scratch club moved.md
    delete Scratch club; context crystalline://club/reading-list; recent; verify {home}/club/club
    tool list_domains {{}}; connect status; reflect status; reflect prompt --domain club; evolve status
    evolve prompt --domain club; install claude-code; provision; provision status; prompt system
    provision allow club; provision deny club; init --detect; uninstall claude-code
    connect server {server} --token {token}; connect off
    instance backup {home}/instance.zip; instance restore {home}/instance.zip --force
"""
_GITHUB_COMMANDS = """
    github app status; github waiting; github unlink member; github link member member; origin update
    origin resolve club house-rules.md --keep theirs
    write club Shared --content Text; origin status; origin share club; origin withdraw club
    origin discard club shared.md; backup now; backup status; backup restore --domain club
    backup purge dune.md --domain club; github admit stranger
    github dismiss passerby; github app set --app-id {app}; connect github --token {token}
"""


def open_copy(home: Path, amid: Path | None) -> None:
    """The large instance has a cast of the same names, which makes way."""
    if amid:
        copytree(amid / ".config", home / ".config")
        (home / _DATABASE).parent.mkdir(parents=True)
        with closing(sqlite3.connect(amid / _DATABASE)) as database:
            database.execute("VACUUM INTO ?", [str(home / _DATABASE)])
    for harness in HARNESSES.values():
        os.environ.pop(harness.variable or "", None)
    library.start(home)
    from django.conf import settings

    from crystalline_web.accounts.models import Account

    settings.ALLOWED_HOSTS.append("testserver")
    for account in Account.objects.filter(username__in=["admin", "chair", "member"]):
        account.username += "-of-the-rest"
        account.save()


def on_github(home: Path, stack: ExitStack) -> Any:
    from crystalline_web import config
    from crystalline_web.github.models import Applicant
    from tests.fake_github import FakeGitHub, fixtures
    from tests.fake_github.club import ORIGINS, WEBHOOK, Team
    from tests.reflection.pages import DUNE, write

    github = stack.enter_context(FakeGitHub(home / "github"))
    config.store("github.api_url", github.api_url)
    config.store("service.public_url", url := "https://club.example")
    fixtures.give_app(github).webhook_url = url + WEBHOOK
    club = Team(home / "club", github).add(*ORIGINS)
    write(club.person("chair"), markdown=DUNE)
    # Something to settle, and somebody to admit and to dismiss.
    club.put("club", "house-rules.md", "# As it is here\n")
    club.books.commit({"club/house-rules.md": "# As it is there\n"})
    for number, login in enumerate(("stranger", "passerby"), 9000):
        Applicant.objects.create(github_id=number, login=login)
    return club


def routes(club: Any, areas: dict[str, Any]) -> Iterator[Row]:
    from django.test import Client

    from crystalline_web.access.actions.accounts import issue_token
    from tests.routes.matrix import undone

    def send(row: Any, client: Any, cookies: dict[str, str], values: dict[str, Any], number: int) -> None:
        client.cookies.load(cookies)
        (response := row.send(client, values)).getvalue()
        assert response.status_code < 500, row
        if (status := response.status_code) >= 400 and status != row.status and not number:
            print(f"note: {row.method} {row.url} was refused with {status}", file=sys.stderr)

    for area in areas.values():
        with undone(club):
            values = getattr(area, "prepare", lambda club: None)(club) or {}
            for row in area.ROWS:
                client = club.client([*row.allowed.split(), "visitor"][0])
                if row.status == "sign in" and row.url.startswith("/api/"):
                    client = Client(headers={"Authorization": f"Bearer {issue_token(club.owner, 'admin')}"})
                cookies = {key: cookie.value for key, cookie in client.cookies.items()}
                around = nullcontext if row.method == "GET" else partial(undone, club)
                work = partial(send, row, client, cookies, values)
                yield Row(f"{row.method} {row.url}", work, around=around)


def tools(club: Any) -> Iterator[Row]:
    from crystalline_web.mcp import calls
    from tests.doors.tool_rows import ROWS
    from tests.routes import rows_page_api
    from tests.routes.matrix import undone

    def call(row: Any, _number: int) -> None:
        calls.call(club.agent("admin"), row.tool, row.arguments)

    with undone(club):
        rows_page_api.prepare(club)
        for row in ROWS:
            yield Row(
                f"tool {row.tool} {row.arguments}"[:100], partial(call, row), around=partial(undone, club)
            )


def commands(lines: str, **values: object) -> Iterator[Row]:
    for line in lines.strip().replace("\n", ";").split(";"):
        words = shlex.split(line.format_map({name: shlex.quote(str(one)) for name, one in values.items()}))
        yield Row(f"crystalline {line.strip()}", partial(command, words), once=True)


def second_server(home: Path, stack: ExitStack) -> dict[str, str]:
    from tests.processes import Server, crystalline

    home.mkdir()
    env = {"PATH": os.environ["PATH"], "HOME": str(home)}
    crystalline("users", "add", "far", env=env).check_returncode()
    token = re.findall(r"cmt_\S+", crystalline("users", "mcp-token", "far", env=env).stdout)[0]
    stack.callback((server := Server(home / "log", "--web-only", env=env)).stop)
    return {"server": server.url, "token": token}


def webhook(club: Any) -> Row:
    """A push, with GitHub's signature. The work that it asks for is a job."""
    sent: list[Any] = []

    def sign(_number: int) -> None:
        sent.append(club.github.webhook("push", club.books, ref="refs/heads/main"))

    def deliver(_number: int) -> None:
        assert club.deliver(*sent.pop()).status_code < 300

    return Row("POST /api/v1/github/webhook, signed", deliver, before=sign)


def rows(home: Path, *, github: bool) -> Generator[Row]:
    from tests.club import Club
    from tests.routes.matrix import areas

    with ExitStack() as stack:
        if github:
            club = on_github(home, stack)
            token = club.github.personal_token("treasurer")
            yield from commands(_GITHUB_COMMANDS, app=club.github.app.id, token=token)
            yield from routes(club, {name: areas()[name] for name in ("github", "backup")})
            yield webhook(club)
        else:
            yield from routes(club := Club(home / "club"), areas())
            yield from tools(club)
            yield from commands(_COMMANDS, home=home, **second_server(home / "far", stack))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--amid", type=Path)
    parser.add_argument("--github", action="store_true")
    large.add_options(parser)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="crystalline-benchmark-") as folder:
        open_copy(home := Path(folder).resolve(), given.amid)
        with closing(rows(home, github=given.github)) as found:
            large.run(found, given)


if __name__ == "__main__":
    main()
