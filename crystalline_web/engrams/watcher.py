"""Indexing edits on disk as they happen.

Every long-lived process starts a Watcher. On one machine only one of them watches, and another takes over
when it ends.
"""

import logging
import os
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from django.db import connection
from filelock import BaseFileLock, FileLock, Timeout
lazy import watchfiles

from crystalline_web import config, files
from crystalline_web.access import snapshot
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import index, layout

_TICK_SECONDS = 0.5
# Network volumes report no changes made on other machines, and any system can drop events.
_SWEEP_SECONDS = 60.0
_SWEEP_SHARE_OF_TIME = 0.01

log = logging.getLogger(__name__)
_Watched = dict[Path, tuple[int, int]]


def catch_up(progress: index.Progress | None = None) -> None:
    """For a command that runs once: bring the index up to date, unless a watcher is keeping it so."""
    try:
        with _lock("current").acquire(blocking=False):
            pass
    except Timeout:
        return
    index.sync(progress=progress)


def _lock(role: str) -> BaseFileLock:
    database = connection.settings_dict
    instance = files.sha256(f"{database['HOST']} {database['NAME']} {config.config_file()}".encode())
    return FileLock(config.state_dir() / f"watcher-{instance[:12]}-{role}.lock")


class Watcher:
    def __init__(self) -> None:
        # Set once the first index is done.
        self.ready = threading.Event()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)
        self._polling = False

    def start(self) -> Watcher:
        self._thread.start()
        return self

    def stop(self) -> None:
        self._stop.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._stop.is_set():
            try:
                self._lead_or_follow()
            except InterruptedError:
                pass
            except Exception:
                log.exception("the watcher failed, and starts again")
                self._stop.wait(2)
            finally:
                connection.close()

    def _lead_or_follow(self) -> None:
        leader, current = _lock("leader"), _lock("current")
        while not self._stop.is_set():
            try:
                with leader.acquire(blocking=False):
                    self._lead(current)
            except Timeout:
                if not self.ready.is_set():
                    catch_up(self._check_stop)
                    self.ready.set()
                self._stop.wait(_TICK_SECONDS)

    def _lead(self, current: BaseFileLock) -> None:
        index.sync(progress=self._check_stop)
        with current:
            self.ready.set()
            while not self._stop.is_set():
                try:
                    self._watch()
                except FileNotFoundError:
                    self._stop.wait(_TICK_SECONDS)
                except OSError as error:
                    if self._polling or isinstance(error, InterruptedError):
                        raise
                    log.warning(
                        "the system cannot watch the domains' folders (%s), so they are polled", error
                    )
                    self._polling = True

    def _watch(self) -> None:
        """Until the set of folders changes. It syncs once it is watching, so that no edit falls between."""
        watched, sweep_at = _folders(), 0.0
        if not watched:
            index.sync(progress=self._check_stop)
            while not self._stop.wait(_TICK_SECONDS) and not _folders():
                pass
            return
        for changes in watchfiles.watch(
            *watched,
            watch_filter=None,
            debounce=400,
            stop_event=self._stop,
            rust_timeout=int(_TICK_SECONDS * 1000),
            yield_on_timeout=True,
            force_polling=self._polling or None,
            poll_delay_ms=1000,
            ignore_permission_denied=True,
        ):
            if _folders() != watched:
                return
            if time.monotonic() >= sweep_at:
                began = time.thread_time()
                index.sync(progress=self._check_stop)
                rest = min((time.thread_time() - began) / _SWEEP_SHARE_OF_TIME, 5 * _SWEEP_SECONDS)
                sweep_at = time.monotonic() + max(_SWEEP_SECONDS, rest)
            elif paths := _by_domain(path for _, path in changes):
                index.sync(paths, paths={one.id: paths[one] for one in paths}, progress=self._check_stop)

    def _check_stop(self, _domain: str, _done: int, _total: int) -> None:
        if self._stop.is_set():
            raise InterruptedError


def _folders() -> _Watched:
    """The folders that exist, each with what tells it from another folder in the same place."""
    found = {}
    for domain in snapshot.current().domains.values():
        try:
            found[domain.root] = (domain.id, os.stat(domain.root).st_ino)
        except OSError:
            continue
    return found


def _by_domain(changed: Iterable[str]) -> dict[DomainFacts, set[str]]:
    roots = {domain.root: domain for domain in snapshot.current().domains.values()}
    found = defaultdict(set)
    for path in map(Path, changed):
        if root := next((parent for parent in (path, *path.parents) if parent in roots), None):
            relative = path.relative_to(root).as_posix()
            hidden = any(part.startswith(".") for part in relative.split("/"))
            if (
                relative == "."
                or not hidden
                or (layout.is_below(relative, layout.PAGES) and path.suffix == ".md")
            ):
                found[roots[root]].add("" if relative == "." else relative)
    return found
