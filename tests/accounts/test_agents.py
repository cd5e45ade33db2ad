"""What a token or an agent may and may not configure."""

import pytest
from django.test import Client

from crystalline_web import config
from crystalline_web.access.actions import accounts
from crystalline_web.accounts.models import Account
from crystalline_web.config_keys import SETTINGS
from crystalline_web.mcp.calls import call, result
from tests.club import PASSWORD


@pytest.fixture
def api(club):
    client = Client(headers={"Authorization": f"Bearer {accounts.issue_token(club.owner, 'admin')}"})
    return lambda method, path, **body: getattr(client, method)(f"/api/v1{path}", body, "application/json")


def test_a_token_manages_access_but_makes_no_other_way_in(club, api):
    assert api("post", "/users", name="Script", role="editor").json()["name"] == "script"
    assert api("put", "/domains/committee/members/script", level="viewer").status_code == 200
    assert club.person("script").may_open("committee")
    for answer in (
        api("post", "/users", name="second", password=PASSWORD),
        api("post", "/users", name="second", email="a@example.org"),
        api("patch", "/users/admin", password="another password"),
        api("patch", "/users/script", role="admin", email="a@example.org"),
        api("post", "/users/admin/link"),
        api("post", "/me/mcp-tokens"),
    ):
        assert (answer.status_code, answer.json()["code"]) == (403, "forbidden")
    assert Account.objects.get(username="script").role == "editor"


def test_the_api_tries_a_change_out(club, api):
    impact = api("put", "/domains/committee/visibility?dry_run=true", visibility="shared").json()["impact"]
    assert (
        impact["readers_gained"][0]["text"] == "member, runner, the next viewer account (engrams and pages)"
    )
    assert not club.person("member").may_open("committee")


def test_the_last_admin_stays(api):
    assert (
        api("patch", "/users/admin", enabled=False).status_code
        == api("delete", "/users/admin").status_code
        == 409
    )


def test_a_browser_signs_in_with_the_csrf_token(club):
    client, body = Client(enforce_csrf_checks=True), {"username": "member", "password": PASSWORD}
    assert client.post("/api/v1/auth/login", body, "application/json").status_code == 403
    headers = {"X-CSRFToken": client.get("/api/v1/auth/me").json()["csrf_token"]}
    me = client.post("/api/v1/auth/login", body, "application/json", headers=headers).json()
    made = client.post(
        "/api/v1/me/mcp-tokens", {}, "application/json", headers={"X-CSRFToken": me["csrf_token"]}
    )
    assert (me["name"], made.json()["token"][:4]) == ("member", "cmt_")


def test_an_agent_can_only_close_the_server(club):
    before, owner = config.config_file().read_bytes(), club.agent("owner")
    opening = {"auth.anonymous": True, "auth.mcp": False}
    for key in SETTINGS.keys() - {"github.poll_secs", "service.read_only"}:
        wanted = {"github.poll_secs": 9, key: opening.get(key, "http://127.0.0.1:1")}
        assert call(owner, "configure", {"set": wanted}).refusal, key
    assert call(owner, "configure", {"connect": "github", "token": "secret"}).refusal.code == "forbidden"
    assert config.config_file().read_bytes() == before
    closed = result(owner, "configure", set={"service.read_only": True, "github.poll_secs": 9})["settings"]
    assert (closed["service.read_only"], closed["github.poll_secs"]) == (True, 9)
    assert (
        call(club.agent("owner"), "configure", {"unset": ["service.read_only"]}).refusal.code == "forbidden"
    )


def test_which_folders_an_agent_may_register(club, tmp_path, home):
    (tmp_path / "letters").mkdir()
    (tmp_path / "letters/diary.md").write_text("Dear diary")
    (home / ".claude/commands").mkdir(parents=True)
    (tmp_path / "alias").symlink_to(home / ".claude/commands")
    for who, folder in (
        ("admin", tmp_path / "new"),
        ("owner", tmp_path / "letters"),
        ("owner", "~/.claude/commands"),
        ("owner", tmp_path / "alias"),
        ("owner", "relative"),
    ):
        assert call(club.agent(who), "add_domain", {"domain": "x", "folder": str(folder)}).refusal, folder
    assert list(config.load().domains) == ["club", "sci-fi", "committee"]
    assert result(club.agent("owner"), "add_domain", folder=str(tmp_path / "new"))["domain"] == "new"
    assert (tmp_path / "new/MANIFEST.md").exists()
    added = result(club.agent("admin"), "add_domain", domain="notes", private=True)
    assert (added["root"], added["owner"]) == (str(home / "Documents/Crystalline/notes"), "admin")


def test_only_a_virtual_domain_is_purged(club):
    admin = club.agent("admin")
    assert call(admin, "remove_domain", {"domain": "club", "purge": True}).refusal.code == "invalid"
    result(admin, "add_domain", domain="scratch", virtual=True)
    root = config.load().domains["scratch"].root
    result(admin, "remove_domain", domain="scratch", purge=True)
    result(admin, "remove_domain", domain="club")
    assert (root.exists(), club.path("club", "MANIFEST.md").exists()) == (False, True)
