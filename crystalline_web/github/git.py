"""Git over HTTPS, in a bare cache that may be deleted at any time.

Nothing is ever checked out, so no file of a repository can run or lead outside the cache. The token
travels in the environment: never in a URL, an argument or a file.
"""

import base64
import hashlib
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

lazy from filelock import FileLock, Timeout

from crystalline_web import config
from crystalline_web.github.errors import GitHubError, PushRejected

TIMEOUT_SECS = 300
STALL_SECS = 30
FILE, EXECUTABLE = "100644", "100755"
_SETTINGS = {
    "credential.helper": "",
    "core.hooksPath": os.devnull,
    "gc.autoDetach": "false",
    "maintenance.autoDetach": "false",
    "http.followRedirects": "false",
    "http.lowSpeedLimit": "1",
}


class Entry(NamedTuple):
    mode: str
    sha: str
    size: int = 0


class Commit(NamedTuple):
    """A commit to make. A change is new bytes, a blob that the cache has, or None to remove the file."""

    message: str
    changes: Mapping[str, bytes | Entry | None]
    at: int | None = None


def blob_sha(data: bytes) -> str:
    """The name that git gives these bytes."""
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


@contextmanager
def opened(name: str, url: str, token: str) -> Iterator[Clone]:
    """The cache of this name, locked against every other process and thread."""
    folder = config.state_dir() / "git" / name
    held: list[int] = []
    try:
        lock = FileLock(f"{folder}.lock", on_acquired=held.append).acquire(TIMEOUT_SECS, poll_interval=0.02)
    except Timeout:
        raise GitHubError("another process is still at work on this repository") from None
    with lock:
        yield Clone(folder, url, token, held[0])


class Clone:
    def __init__(self, folder: Path, url: str, token: str, lock: int) -> None:
        self._folder, self._url, self._token, self._lock = folder, url, token, lock
        self._basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        # Whatever a killed git left behind would block the next one.
        for stale in (*folder.glob("*.lock"), *folder.glob("refs/**/*.lock")):
            stale.unlink()
        if not (folder / "ready").exists():
            self._create()

    def fetch(self, branch: str, *, history: bool = False) -> str | None:
        """The branch's head on GitHub now; None when there is no such branch."""
        ref = f"refs/fetched/{hashlib.sha256(branch.encode()).hexdigest()[:16]}"
        # Git's own number for "without limit", which also undoes an earlier shallow fetch.
        depth = f"--depth={2**31 - 1 if history else 1}"
        arguments = ("fetch", "--quiet", "--no-tags", depth, "--", self._url, f"+refs/heads/{branch}:{ref}")
        done = self._try(*arguments)
        if done.returncode and b"couldn't find remote ref" in done.stderr:
            return None
        if done.returncode and self._try("fsck", "--connectivity-only", "--no-dangling").returncode:
            self._create()
            return self.fetch(branch, history=history)
        if done.returncode:
            raise GitHubError(f"git could not fetch {branch}: {self._said(done)}")
        return self._run("rev-parse", ref).decode().strip()

    def tree(self, commit: str | None) -> dict[str, Entry]:
        """The ordinary files of a commit; symlinks and submodules are left out."""
        found = {}
        for line in self._run("ls-tree", "-r", "-l", "-z", commit).split(b"\0")[:-1] if commit else []:
            about, _, path = os.fsdecode(line).partition("\t")
            mode, _, sha, size = about.split()
            if mode in (FILE, EXECUTABLE):
                found[path] = Entry(mode, sha, int(size))
        return found

    def blobs(self, shas: Iterable[str]) -> dict[str, bytes]:
        """The bytes of those blobs that the cache has."""
        if not (wanted := "".join(f"{sha}\n" for sha in set(shas))):
            return {}
        output, found, at = self._run("cat-file", "--batch", given=wanted.encode()), {}, 0
        while at < len(output):
            end = output.index(b"\n", at)
            sha, *about = output[at:end].decode().split()
            at = end + 1
            if about[0] == "blob":
                found[sha] = output[at : at + int(about[1])]
                at += int(about[1]) + 1
        return found

    def history(self, head: str) -> list[Commit]:
        """The commits that lead to `head` by first parents, oldest first, each with what it changed."""
        shape = ("--format=%x00%ct %s", "--raw", "-z", "--no-abbrev", "--no-renames", "--root", "-m")
        fields = map(os.fsdecode, self._run("log", "--first-parent", "--reverse", *shape, head).split(b"\0"))
        commits: list[Commit] = []
        changes: dict[str, Entry | None] = {}
        for text in filter(None, (part.strip("\n") for part in fields)):
            if text.startswith(":"):
                _, mode, _, sha, status = text.split()
                changes[next(fields)] = None if status == "D" else Entry(mode, sha)
            else:
                at, _, message = text.partition(" ")
                commits.append(Commit(message, changes := {}, int(at)))
        return commits

    def commit(self, parent: str | None, *commits: Commit) -> str:
        """Make these commits in a row on `parent`, and give the last."""
        stream = [b"reset refs/made\n" + (f"from {parent}\n".encode() if parent else b"")]
        for commit in commits:
            who = f"committer Crystalline <crystalline@localhost> {commit.at or int(time.time())} +0000"
            stream += [f"commit refs/made\nmark :1\n{who}\n".encode(), _data(commit.message.encode())]
            removals_first = sorted(commit.changes.items(), key=lambda change: change[1] is not None)
            stream += [_change(path, change) for path, change in removals_first]
        stream.append(b"get-mark :1\ndone\n")
        return (
            self._run("fast-import", "--quiet", "--force", "--done", given=b"".join(stream)).decode().strip()
        )

    def push(self, commit: str, branch: str, *, replacing: str | None = None) -> None:
        """Move the branch forward; or anywhere, if it still stands at `replacing`."""
        lease = [f"--force-with-lease=refs/heads/{branch}:{replacing}"] if replacing else []
        done = self._try("push", "--porcelain", *lease, "--", self._url, f"{commit}:refs/heads/{branch}")
        refused = [line for line in done.stdout.decode(errors="replace").splitlines() if line.startswith("!")]
        if refused:
            raise PushRejected(f"GitHub rejected the push to {branch}: {refused[0].split(chr(9))[-1]}")
        if done.returncode:
            raise GitHubError(f"git could not push to {branch}: {self._said(done)}")

    def merge(self, mine: bytes, base: bytes, theirs: bytes) -> bytes | None:
        """Both sides' changes in one text; None where they touch the same lines, or it is no text."""
        with tempfile.TemporaryDirectory(dir=self._folder) as folder:
            paths = [Path(folder, name) for name in ("mine", "base", "theirs")]
            for path, data in zip(paths, (mine, base, theirs), strict=True):
                path.write_bytes(data)
            done = self._try("merge-file", "--stdout", "--quiet", *map(str, paths))
        return None if done.returncode else done.stdout

    def _create(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(parents=True)
        self._run("init", "--bare", "--quiet", "--template=")
        (self._folder / "ready").touch()

    def _run(self, *arguments: str, given: bytes = b"") -> bytes:
        done = self._try(*arguments, given=given)
        if done.returncode:
            (self._folder / "ready").unlink(missing_ok=True)
            raise GitHubError(f"git {arguments[0]} failed, so its cache starts anew: {self._said(done)}")
        return done.stdout

    def _try(self, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        try:
            # Git inherits the lock: a push that outlives a killed worker still keeps the next one waiting.
            return subprocess.run(
                ["git", *arguments],
                input=given,
                capture_output=True,
                env=self._environment(),
                cwd=self._folder,
                pass_fds=[self._lock],
                timeout=TIMEOUT_SECS,
                check=False,
            )
        except FileNotFoundError:
            raise GitHubError("git is not installed, and team domains need it") from None
        except subprocess.TimeoutExpired:
            raise GitHubError(f"git {arguments[0]} did not finish within {TIMEOUT_SECS} seconds") from None

    def _environment(self) -> dict[str, str]:
        """The machine's proxies and certificates, but no git setting of its user's: one may log the token."""
        settings = _SETTINGS | {"http.lowSpeedTime": str(STALL_SECS)}
        if self._token:
            settings[f"http.{self._url}.extraHeader"] = f"Authorization: Basic {self._basic}"
        environment = {
            name: value
            for name, value in os.environ.items()
            if name.startswith("GIT_SSL_CA") or not name.startswith(("GIT_", "CRYSTALLINE_", "SSH_ASKPASS"))
        }
        for number, (key, value) in enumerate(settings.items()):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return environment | {
            "GIT_CONFIG_COUNT": str(len(settings)),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_DIR": str(self._folder),
            "GIT_ALLOW_PROTOCOL": "https:http",
            "GIT_TERMINAL_PROMPT": "0",
            "LC_ALL": "C",
        }

    def _said(self, done: subprocess.CompletedProcess[bytes]) -> str:
        said = " ".join(done.stderr.decode(errors="replace").split())
        if "could not read Username" in said:
            return "GitHub did not accept the credentials"
        return (said.replace(self._token, "…").replace(self._basic, "…") if self._token else said)[:400]


def _data(data: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(data), data)


def _change(path: str, change: bytes | Entry | None) -> bytes:
    quoted = b'"%b"' % os.fsencode(path).replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
    if change is None:
        return b"D %b\n" % quoted
    if isinstance(change, Entry):
        return b"M %b %b %b\n" % (change.mode.encode(), change.sha.encode(), quoted)
    return b"M 100644 inline %b\n%b" % (quoted, _data(change))
