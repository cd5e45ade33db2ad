"""Fixtures that point the product at the fake."""

import pytest

from crystalline_web import config
from crystalline_web.github import client, credentials, rest
from tests.fake_github import FakeGitHub
from tests.fake_github.club import Team


@pytest.fixture
def github(home, tmp_path):
    """A fake GitHub with nothing on it, as this instance's GitHub."""
    with FakeGitHub(tmp_path / "github") as fake:
        config.store("github.api_url", fake.api_url)
        yield fake
    # The next fake may get the same port.
    for memory in (rest._limited_until, rest._last_replies, client._installation_tokens):
        memory.clear()


def give_app(github):
    it = github.app
    credentials.store(
        private_key=it.private_key,
        webhook_secret=it.webhook_secret,
        client_id=it.client_id,
        client_secret=it.client_secret,
    )
    config.store("github.app_id", it.id)
    return it


@pytest.fixture
def app(github):
    """The instance has the App."""
    return give_app(github)


@pytest.fixture
def team(db, github, app, tmp_path):
    """The cast on an instance with the App, and no domain yet."""
    return Team(tmp_path / "domains", github)
