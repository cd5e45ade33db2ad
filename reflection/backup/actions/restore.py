"""Bringing pages back from the branch. They arrive as a change on disk does, and are judged as one."""

import os
from itertools import islice
from pathlib import Path
from typing import Any

from crystalline_web import files, limits
from crystalline_web.access.actions.change import audit
from crystalline_web.access.caller import Caller, locked
from crystalline_web.access.facts import DomainFacts, PageRight
from crystalline_web.engrams import layout
from crystalline_web.errors import NotFound, Refusal
from reflection import folder, index
from reflection.backup import BRANCH, queries, sealing
from reflection.backup.actions import branch as branches
from reflection.backup.plan import is_starter_pact
from reflection.format import paths

_BATCH = 200


def restore(caller: Caller, name: str) -> dict[str, Any]:
    """Add what is missing here. No file that is here changes, but for an untouched pact template."""
    caller.writable_page_domain(name, PageRight.CURATE)
    caller.managed_domain(name)
    domain = folder.require_served(queries.curated_team_domain(caller, name))
    base, restored = folder.root(domain), []
    with branches.opened(domain) as branch:
        _, entries = branch.fetch()
        if not entries:
            raise NotFound(f"the branch {BRANCH} has no pages of {name}")
        skipped = {path for path, entry in entries.items() if not _belongs(base, path, entry.size)}
        # One lock for all: a scan that saw half of a lost folder come back would take the rest for deleted.
        with locked(caller) as caller:
            replaced = _template(domain, base) if paths.PACT in entries else ()
            missing = (
                path
                for path in sorted(entries.keys() - skipped)
                if path in replaced or not _exists(base, path)
            )
            while batch := list(islice(missing, _BATCH)):
                blobs = branch.clone.blobs(entries[path].sha for path in batch)
                for path in batch:
                    data = blobs[entries[path].sha]
                    try:
                        files.write(
                            folder.place(base, path),
                            sealing.unseal(data, name) if paths.is_page(path) else data,
                        )
                        restored.append(path)
                    except FileExistsError, NotADirectoryError:
                        skipped.add(path)
            branch.state.ours = {path: [] for path in restored} | branch.state.ours
            branch.state.checked_at = 0
            branch.state.save()
            audit(caller, "backup.restore", name, files=len(restored))
    index.sync(domain)
    return {
        "domain": name,
        "restored": restored,
        "pages": sum(map(paths.is_page, restored)),
        "skipped": sorted(skipped),
    }


def _belongs(base: Path, path: str, size: int) -> bool:
    """Anyone who can push to the repository can put anything on the branch."""
    try:
        folder.place(base, path)
        if path.lower().startswith(paths.ASSETS):
            return size <= limits.ATTACHMENT_BYTES
        paths.check_page(paths.page_of(path))
    except Refusal:
        return False
    return size <= index.COMPANION_BYTES


def _exists(base: Path, path: str) -> bool:
    spelled = path if path.startswith(".") else layout.spelled(base, path)
    return os.path.lexists(base / spelled)


def _template(domain: DomainFacts, base: Path) -> tuple[str, ...]:
    page = index.current(domain, paths.PACT) if (base / paths.PACT).exists() else None
    return (paths.PACT, paths.baseline_of(paths.PACT)) if page and is_starter_pact(page) else ()
