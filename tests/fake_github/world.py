"""What exists on the fake GitHub: users, the App, and repositories with real git behind them."""

import os
import subprocess
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

ROLES = ["read", "triage", "write", "maintain", "admin"]
BACKUP = "crystalline/reflections"
GIT_ENVIRONMENT = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


@cache
def app_key():
    return rsa.generate_private_key(65537, 2048)


@dataclass
class App:
    id: int = 4711
    client_id: str = "Iv1.fakeclient"
    client_secret: str = "fake-client-secret"
    webhook_secret: str = "fake-webhook-secret"
    webhook_url: str = ""
    suspended: bool = False
    permissions: dict = field(
        default_factory=lambda: {
            "metadata": "read",
            "contents": "write",
            "pull_requests": "write",
            "members": "read",
        }
    )
    # What installations have accepted, where that is less than the App asks for.
    accepted: dict | None = None
    events: list = field(
        default_factory=lambda: [
            "member",
            "membership",
            "organization",
            "public",
            "push",
            "repository",
            "team",
            "team_add",
            "fork",
        ]
    )

    @property
    def granted(self):
        return dict(self.permissions if self.accepted is None else self.accepted)

    @property
    def private_key(self):
        return (
            app_key()
            .private_bytes(
                serialization.Encoding.PEM,
                serialization.PrivateFormat.TraditionalOpenSSL,
                serialization.NoEncryption(),
            )
            .decode()
        )


@dataclass(eq=False)
class User:
    id: int
    login: str
    type: str = "User"
    email: str | None = None

    def json(self):
        return {"id": self.id, "login": self.login, "type": self.type}


@dataclass
class Token:
    """A user's token, or, with `permissions`, that of the App's installation at `user`."""

    user: User
    scopes: str | None = None
    permissions: dict | None = None


@dataclass(eq=False)
class Repository:
    id: int
    owner: User
    short_name: str
    folder: Path
    visibility: str = "private"
    installed: bool = True
    forks: int = 0
    # Users and their roles; those in `teams` are hidden from a caller who may not see teams.
    direct: dict = field(default_factory=dict)
    teams: dict = field(default_factory=dict)
    pulls: list = field(default_factory=list)

    @property
    def name(self):
        return f"{self.owner.login}/{self.short_name}"

    def role(self, user):
        return "admin" if user is self.owner else self.direct.get(user) or self.teams.get(user)

    def git(self, *arguments, given=b""):
        command = ["git", "--git-dir", str(self.folder), *arguments]
        return subprocess.run(
            command, input=given, capture_output=True, check=True, env=GIT_ENVIRONMENT
        ).stdout

    def head(self, branch="main"):
        return (
            self.git("for-each-ref", "--format=%(objectname)", f"refs/heads/{branch}").decode().strip()
            or None
        )

    def branches(self):
        return self.git("for-each-ref", "--format=%(refname:strip=2)", "refs/heads").decode().split()

    def paths(self, branch="main"):
        head = self.head(branch)
        return self.git("ls-tree", "-r", "-z", "--name-only", head).decode().split("\0")[:-1] if head else []

    def read(self, path, branch="main"):
        return self.git("cat-file", "blob", f"refs/heads/{branch}:{path}")

    def files(self, branch="main"):
        return {path: self.read(path, branch) for path in self.paths(branch)}

    def everything(self, branch):
        """All that a clone of the branch reveals: each commit with its message and its changes."""
        return self.git("log", "--patch", "--text", f"refs/heads/{branch}").decode(errors="replace")

    def commit(self, files, branch="main"):
        """Someone pushes: text or bytes by path, None to delete, or (mode, text) for another kind of file."""
        stream = (
            f"commit refs/heads/{branch}\ncommitter A <a@example.com> 1767225600 +0000\ndata 0\n".encode()
        )
        if head := self.head(branch):
            stream += f"from {head}\n".encode()
        for path, content in files.items():
            mode, content = content if isinstance(content, tuple) else ("100644", content)
            data = content.encode() if isinstance(content, str) else content
            if data is None:
                stream += f"D {path}\n".encode()
            else:
                stream += f"M {mode} inline {path}\ndata {len(data)}\n".encode() + data + b"\n"
        self.git("fast-import", "--quiet", given=stream)

    def merge(self, number):
        """Squash a pull request into its base."""
        pull = self.pulls[number - 1]
        base, head = pull["base"]["ref"], pull["head"]["ref"]
        changed = (
            self.git("diff", "--name-only", "--no-renames", "-z", f"{base}...{head}")
            .decode()
            .split("\0")[:-1]
        )
        proposed = self.files(head)
        self.commit({path: proposed.get(path) for path in changed}, base)
        pull |= {"state": "closed", "merged": True, "merged_at": "2026-10-01T00:00:00Z"}

    def refuse_pushes(self, refuse=True):
        hook = self.folder / "hooks" / "pre-receive"
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(f"#!/bin/sh\nexit {int(refuse)}\n")
        hook.chmod(0o755)
