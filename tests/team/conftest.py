import httpx2
import pytest

from tests.browser.conftest import chromium  # noqa: F401
from tests.browser.tab import Tab
from tests.club import PASSWORD, manifest_text
from tests.fake_github import FakeGitHub
from tests.fake_github.club import ORIGINS, repositories
from tests.team.stack import Stack, require_programs


class Instance(Stack):
    """The club's server. Browsers and webhooks go to the web processes, and agents to `serve`."""

    def tab(self):
        tab = Tab(self.browser, self.url, None, hosts=(self.github.url,))
        tab.expected_statuses.add(404)
        self.callback(tab.close)
        return tab

    def signed_in(self, login):
        page = self.tab().page
        page.goto("/login")
        page.get_by_role("button", name="Sign in with GitHub").click()
        page.locator("[name=login]").fill(login)
        page.get_by_role("button", name="Authorize").click()
        page.wait_for_url(f"{self.url}/")
        return page

    def api(self, method, path, **body):
        """As the treasurer's agent."""
        headers = {"Authorization": f"Bearer {self.token}"}
        reply = httpx2.request(
            method,
            f"{self.url}/api/v1{path}",
            headers=headers,
            json=body or None,
            trust_env=False,
            timeout=60,
        )
        assert reply.is_success, reply.text
        return reply.json()


@pytest.fixture(scope="package")
def running(chromium, tmp_path_factory):  # noqa: F811
    """From an empty database to a team domain with Reflection on, as an admin would get there."""
    require_programs()
    folder = tmp_path_factory.mktemp("team")
    with FakeGitHub(folder / "github") as github, Instance(folder, github) as club:
        club.browser = chromium
        club.books, club.committee = repositories(github)
        club.books.commit({"club/MANIFEST.md": manifest_text("club", "off")})
        club.start_postgres()
        club.start_redis()
        announced = club.start_server()
        club.workers = [club.start_worker()]
        club.start_beat()
        club.mcp_url, club.url = (
            announced["url"],
            club.start_server("web", "--web-only", "--workers", "2")["url"],
        )

        page = club.tab().page
        page.goto(announced["setup"].removeprefix(club.mcp_url))
        page.locator("[name=name]").fill("admin")
        for field in page.locator("[type=password]").all():
            field.fill(PASSWORD)
        page.get_by_role("button", name="Create the admin").click()
        page.wait_for_url(f"{club.url}/")
        assert club.set_app(club.url) == []
        for name, origin in ORIGINS.items():
            private = ["--private"] * (name == "committee")
            club.command("domain", "add", name, folder / name, "--origin", origin, *private)
        page.goto("/d/club/policies")
        page.locator("[name=reflection]").check()
        page.get_by_role("button", name="Save").click()
        page.get_by_role("link", name="Backup").wait_for()
        for name in ("chair", "treasurer"):
            club.command("users", "add", name, "--role", "editor")
            page.goto("/github")
            page.get_by_label("Account", exact=True).fill(name)
            page.get_by_label("GitHub login").fill(name)
            page.get_by_role("button", name="Link", exact=True).click()
            page.locator("#toasts").get_by_text(f"is linked to {name} on GitHub").wait_for()
        club.token = club.command("users", "mcp-token", "treasurer")["token"]
        yield club


@pytest.fixture
def instance(running):
    yield running
    running.github.recover()
    print(logs := running.logs())
    secrets = [*running.github.issued, running.github.app.client_secret, running.token, "walrus"]
    assert not any(secret in logs for secret in secrets)
