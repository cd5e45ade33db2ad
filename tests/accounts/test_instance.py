"""Backing the instance up, restoring it, and its settings behind HTTPS."""

import json
import os
import subprocess
import sys
import zipfile

import pytest
from django.db import connection
from filelock import FileLock

from crystalline_web import assets, config, keys
from crystalline_web.access.actions import accounts, domains
from crystalline_web.access.caller import Caller, Session
from crystalline_web.serve.instance import lock_file
from tests.processes import crystalline


@pytest.fixture
def saved(transactional_db, club, cli, tmp_path):
    keys.secret_key()
    domains.add_domain(club.owner, "scratch", virtual=True)
    assert cli("instance backup", tmp_path / "saved.zip").code == 0
    return tmp_path / "saved.zip"


def test_a_restore_brings_access_back_and_opens_nothing(saved, club, cli, tmp_path):
    key, token = keys.secret_key(), accounts.issue_token(club.owner, "member")
    cli("instance backup", later := tmp_path / "later.zip")
    accounts.remove_account(club.owner, "member")
    domains.set_visibility(club.owner, "sci-fi", private=True)
    domains.add_domain(club.owner, "payroll", private=True)
    (config.state_dir() / "secret.key").write_text("another")
    assert "--force" in cli("instance restore", later).err
    with FileLock(lock_file("server")):
        assert "stop it first" in cli("instance restore --force", later).err
    done = cli("instance restore --force --json", later).json
    member = Caller.bearer(token, "mcp", Session())
    assert [domain.name for domain in member.engram_domains] == ["club", "scratch"]
    assert (sorted(done["kept_private"]), keys.secret_key()) == (["payroll", "sci-fi"], key)
    assert zipfile.ZipFile(done["former"]).read("state/secret.key") == b"another"
    assert saved.stat().st_mode & 0o077 == 0


def test_a_bad_archive_replaces_nothing(saved, club, cli, tmp_path):
    assert "exists already" in cli("instance backup", saved).err
    # In compressed runs of zeros, a flipped byte can unpack to the very same contents.
    with zipfile.ZipFile(saved) as packed, zipfile.ZipFile(tmp_path / "plain.zip", "w") as plain:
        for name in packed.namelist():
            plain.writestr(name, packed.read(name))
    data = bytearray((tmp_path / "plain.zip").read_bytes())
    data[len(data) // 2] ^= 0xFF
    (tmp_path / "damaged.zip").write_bytes(data)
    with zipfile.ZipFile(tmp_path / "newer.zip", "w") as newer:
        newer.writestr("instance.json", json.dumps({"format": 2, "version": "9.0"}))
    accounts.add_account(club.owner, "since")
    assert "damaged" in cli("instance restore --force", tmp_path / "damaged.zip").err
    assert "upgrade first" in cli("instance restore --force", tmp_path / "newer.zip").err
    assert club.owner.snapshot.account("since")


def test_another_machine_with_a_ruined_database_takes_the_archive(saved, tmp_path):
    if connection.vendor != "sqlite":
        pytest.skip("it ruins a SQLite file")
    state = tmp_path / "other/.local/state/crystalline"
    state.mkdir(parents=True)
    (state / "crystalline.db").write_text("not a database" * 100)
    env = os.environ | {"HOME": str(tmp_path / "other")}
    assert crystalline("instance", "restore", "--force", str(saved), env=env).stderr == ""
    found = json.loads(crystalline("status", "--json", env=env).stdout)
    assert found["accounts"] == 6
    assert [row["visibility"] for row in found["domains"]] == ["shared", "shared", "private", "shared"]
    assert (state / "secret.key").read_text() == keys.secret_key()
    assert (state / "virtual/scratch/MANIFEST.md").exists()


def test_the_deployment_check_is_clean_behind_https():
    manage = assets.folder("templates").parent / "manage.py"
    env = os.environ | {"CRYSTALLINE_SERVICE_PUBLIC_URL": "https://kb.example.org"}
    env["DJANGO_SETTINGS_MODULE"] = "crystalline_web.settings"
    del env["DJANGO_ALLOW_ASYNC_UNSAFE"]
    command = [sys.executable, manage, "check", "--deploy", "--fail-level", "WARNING"]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
