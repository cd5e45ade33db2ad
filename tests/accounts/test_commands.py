import csv
import io

import pytest

from crystalline_web import config
from crystalline_web.access.caller import Caller, Session
from crystalline_web.access.models import AuditEntry
from crystalline_web.accounts.models import Account
from crystalline_web.errors import Unauthenticated


def test_an_account_from_start_to_end(cli):
    assert cli("users add Chair --role editor --password-stdin", stdin="a long password\r\n").code == 0
    assert Account.objects.get(username="chair").check_password("a long password")
    assert cli("users passwd chair --password-stdin", stdin="another password\n").code == 0
    assert Account.objects.get(username="chair").check_password("another password")
    for line in ("role chair viewer", "reflection chair contributor", "disable chair"):
        assert cli(f"users {line}").code == 0
    (row,) = cli("users list --json").json["users"]
    assert (row["role"], row["reflection"], row["enabled"]) == ("viewer", "contributor", False)
    assert cli("users remove chair").code == 0
    assert cli("--json users list").json == {"users": []}


BAD_INPUT = [
    ("users add member", "already an account"),
    ("users add owner", "cannot be an account's name"),
    ("users add new --role king", "must be one of none, viewer, editor, admin"),
    ("users add new --password-stdin", "too short"),
    ("users add new --email nonsense", "valid email"),
    ("users role nobody admin", "no account named 'nobody'"),
    ("users mcp-token member --revoke 99999999999999999999", "has no token"),
    ("users invite member --send", "sends no email"),
    ("domain add club", "already a domain"),
    ("domain add new /no/such/folder", "not a folder"),
    ("domain add new --branch main", "needs the repository"),
    ("domain add new --owner chair", "only a private domain"),
    ("domain visibility club secret", "must be one of private"),
    ("domain members club add member", "club is shared"),
    ("domain members nowhere list", "no domain named 'nowhere'"),
    ("config set auth.anonymous maybe", "true or false"),
    ("config set colour blue", "no setting 'colour'"),
    ("access explain club nowhere", "no domain named"),
]


def test_bad_input_is_one_line_and_changes_nothing(club, cli):
    before = config.config_file().read_bytes(), AuditEntry.objects.count()
    for line, cause in BAD_INPUT:
        printed = cli(line)
        assert (printed.code, printed.out, printed.err.count("\n")) == (1, "", 1), line
        assert cause in printed.err, line
    assert (config.config_file().read_bytes(), AuditEntry.objects.count()) == before


def test_tokens_are_printed_once_rotated_and_revoked(club, cli):
    first = cli("users mcp-token member --label laptop").out.strip()
    assert Caller.bearer(first, "mcp", Session()).name == "member"
    listing = cli("users mcp-token member --list --json")
    assert first not in listing.out
    second = cli("users mcp-token member --json --rotate", listing.json["tokens"][0]["id"]).json
    assert second["label"] == "laptop"
    cli("users mcp-token member --revoke", second["id"])
    for token in (first, second["token"]):
        with pytest.raises(Unauthenticated):
            Caller.bearer(token, "mcp", Session())


def test_init_keeps_a_manifest_and_add_takes_each_kind(cli, tmp_path, home):
    assert cli("domain init --json", tmp_path / "notes").json["created"]
    (tmp_path / "notes/MANIFEST.md").write_text("# Mine\n")
    assert not cli("domain init --json", tmp_path / "notes").json["created"]
    assert (tmp_path / "notes/MANIFEST.md").read_text() == "# Mine\n"
    assert cli("domain add notes", tmp_path / "notes").code == 0
    assert cli("domain add fresh --private").code == cli("domain add scratch --virtual").code == 0
    rows = cli("domain list --json").json["domains"]
    assert [(row["kind"], row["visibility"], row["path"]) for row in rows] == [
        ("file", "shared", str(tmp_path / "notes")),
        ("file", "private", str(home / "Documents/Crystalline/fresh")),
        ("virtual", "shared", None),
    ]


def test_a_private_folder_comes_back_private_and_says_so(club, cli):
    cli("domain remove committee")
    printed = cli("domain add minutes", club.folder / "committee")
    assert "private domain minutes" in printed.out
    assert "as it was" in printed.err


def test_members_and_grants(club, cli):
    cli("domain members committee add member --level viewer --reflection contributor")
    cli("domain members committee reflection add guest --level reader")
    cli("domain members committee remove treasurer")
    cli("domain transfer committee runner")
    assert [line.split() for line in cli("domain members committee list").out.splitlines()[2:]] == [
        ["guest", "-", "reader"],
        ["member", "viewer", "contributor"],
        ["runner", "owner", "-"],
    ]
    cli("domain members committee reflection remove guest")
    cli("domain visibility committee default")
    assert club.person("treasurer").may_open("committee")
    assert "committee" not in [domain.name for domain in club.person("guest").page_domains]


def test_explain_names_who_is_in_the_way(club, cli):
    assert "guest (a Reflection grant as contributor)" in cli("access explain club sci-fi").out
    assert cli("access explain committee club --json").json["allowed"]
    in_the_way = cli("access explain club committee --json").json["in_the_way"]["accounts"]
    assert in_the_way == ["guest", "member", "runner", "the next viewer account"]


def test_a_dry_run_tells_and_saves_nothing(club, cli):
    entries = AuditEntry.objects.count()
    impact = cli("domain members sci-fi reflection add guest --dry-run --json").json["impact"]
    assert impact["readers_gained"] == [{"domain": "sci-fi", "text": "guest (pages)"}]
    assert [(one["domain"], "reads club" in one["text"]) for one in impact["run_loses"]] == [("sci-fi", True)]
    assert AuditEntry.objects.count() == entries
    assert [domain.name for domain in club.person("guest").page_domains] == ["club"]


def test_settings_keep_comments_and_hide_secrets(cli, monkeypatch):
    config.config_file().parent.mkdir(parents=True)
    config.config_file().write_text("# ours\nauth:\n  mcp: true  # keep\n")
    assert cli("config set auth.anonymous on").out == "auth.anonymous is true.\n"
    assert Caller.owner().snapshot.anonymous
    cli("config unset auth.anonymous")
    assert config.config_file().read_text() == "# ours\nauth:\n  mcp: true  # keep\n"
    printed = cli("config set email.password -", stdin="hunter2\n").out
    printed += cli("config set database.url postgres://kb:hunter2@db/kb").out + cli("config show --json").out
    assert "hunter2" not in printed + str(list(AuditEntry.objects.values()))
    assert config.load().get("email.password") == "hunter2"
    assert config.config_file().stat().st_mode & 0o077 == 0
    monkeypatch.setenv("CRYSTALLINE_GITHUB_POLL_SECS", "5")
    assert "CRYSTALLINE_GITHUB_POLL_SECS overrides it" in cli("config set github.poll_secs 9").err


def test_the_log_is_filtered_and_stays_text_in_a_spreadsheet(club, cli):
    AuditEntry.objects.create(actor="chair", action="yes.give", subject='=SUM(1,"2")\nx.md')
    rows = list(csv.reader(io.StringIO(cli("access log --action yes --csv").out.removeprefix("\ufeff"))))
    assert [row[5] for row in rows] == ["subject", '\'=SUM(1,"2")\nx.md']
    assert [row["subject"] for row in cli("access log --action grant --json").json["entries"]] == ["guest"]
    assert cli("access log --until 2001-01-01 --json").json == {"entries": []}


def test_status_names_a_domain_that_is_not_served(club, cli):
    with config.editing() as tree:
        tree["domains"]["all"] = {"path": str(club.folder)}
    found = cli("status --json").json
    assert (found["accounts"], len(found["domains"])) == (6, 3)
    assert [problem["domain"] for problem in found["problems"]] == ["all"]


def test_a_mistyped_setting_is_named(cli):
    config.config_file().parent.mkdir(parents=True)
    config.config_file().write_text("service:\n  read-only: true\n  http: ':1'\nauth.mcp: false\ngithub:\n")
    assert "ignored: auth.mcp, service.read-only." in cli("config show").err
    assert "config.yaml: service.read-only is ignored" in cli("status").out
