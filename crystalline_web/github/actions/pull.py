"""Bringing a team domain's folder up with its branch. A local change is never overwritten.

Files are written before the row that remembers them. After a crash in between, they are found equal
to GitHub's, so the next pull only has to note that.
"""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from crystalline_web import limits, manifest
from crystalline_web.access import epoch
from crystalline_web.access.actions.domains import remove_domain
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import index
from crystalline_web.errors import Invalid, Refusal
from crystalline_web.github import folder as folders
from crystalline_web.github import mirror, queries
from crystalline_web.github.actions import repositories
from crystalline_web.github.client import Remote
from crystalline_web.github.errors import GitHubError
from crystalline_web.github.folder import Folder, version_of
from crystalline_web.github.git import Clone, Entry
from crystalline_web.github.models import Checkout, Proposal
from crystalline_web.manifest import Manifest

# Files per hold of the write lock, and per read from the cache.
_BATCH = 100


@dataclass
class Pulled:
    """A domain just after a pull, with its cache still locked."""

    remote: Remote
    clone: Clone
    state: Checkout
    folder: Folder
    # GitHub's side.
    manifest: Manifest
    tree: Mapping[str, Entry]
    changed: list[str] = field(default_factory=list)


def update(caller: Caller, name: str | None = None, *, anew: bool = False) -> dict[str, Any]:
    """Pull one team domain, or all that the caller edits. With `anew`, missing files are fetched again."""
    if anew:
        caller.require_admin()
    done, errors = [], []
    for domain in [queries.edited_team_domain(caller, name)] if name else queries.edited_team_domains(caller):
        try:
            with pulling(domain, anew=anew) as pulled:
                changed = sorted(pulled.changed)
            done.append(queries.status_of(domain) | {"pulled": changed})
        except Refusal as error:
            errors.append({"domain": domain.name, **error.as_dict()})
    return {"domains": done, "errors": errors}


def first_pull(caller: Caller, domain: DomainFacts) -> None:
    """An origin that does not exist is a typing mistake, and leaves no domain behind."""
    origin, repo = queries.origin_of(domain)
    try:
        repositories.refresh(repo.id)
        with pulling(domain, anew=Folder(domain.root, origin).is_empty()):
            pass
    except Refusal as error:
        if isinstance(error, GitHubError) and error.answer not in (401, 404):
            raise GitHubError(
                f"{domain.name} is registered, and is pulled once this passes: {error.message}"
            ) from None
        remove_domain(caller, domain.name)
        with suppress(OSError):
            domain.root.rmdir()
        raise Invalid(error.message) from None


@contextmanager
def pulling(domain: DomainFacts, *, anew: bool = False) -> Iterator[Pulled]:
    """Pull, and let the block go on from there while nobody else can pull or share."""
    _, repo = queries.origin_of(domain)
    Checkout.objects.get_or_create(domain_id=domain.id)
    pulled = None
    try:
        remote = repositories.reach(repo.id) if repo.visibility else repositories.refresh(repo.id)
        with remote.clone("origin") as clone:
            pulled = _pull(domain, remote, clone, anew)
            yield pulled
    except Refusal as error:
        if pulled is None:
            Checkout.objects.filter(domain=domain.id).update(problem=error.message)
        raise
    finally:
        if pulled and pulled.changed:
            index.sync([domain], paths={domain.id: pulled.changed})


def _pull(domain: DomainFacts, remote: Remote, clone: Clone, anew: bool) -> Pulled:
    origin, _ = queries.origin_of(domain)
    state = Checkout.objects.get(domain=domain.id)
    if not state.pulled_at:
        repositories.keep_private(domain, origin, remote.id)
    if anew or state.root != str(domain.root):
        state.root, state.base = str(domain.root), {}
    # Asked before the fetch, so that the head has whatever is said to be merged.
    ended = list(_ended_proposals(domain, remote))
    if (head := clone.fetch(origin.branch)) is None:
        raise Invalid(
            f"{remote.name} has no branch {origin.branch}; its default is {remote.facts['default_branch']}"
        )
    whole = clone.tree(head)
    tree = folders.below(whole, origin.path)
    theirs = _their_manifest(clone, tree)
    folder = Folder(domain.root, origin, theirs)
    if not tree and (state.base or folder.is_empty()):
        raise Invalid(f"the branch {origin.branch} of {remote.name} has no files in {origin.path or 'it'}")
    queries.check_present(folder, state)
    pulled = Pulled(
        remote, clone, state, folder, theirs, {p: e for p, e in tree.items() if folder.is_pulled(p)}
    )
    for proposal in (proposal for proposal, merged in ended if merged):
        _count_as_common(pulled, proposal.files)
    _apply(pulled)
    mirror.update(domain, origin, clone, whole)
    state.commit, state.pulled_at, state.problem = head, time.time(), ""
    state.save()
    Proposal.objects.filter(pk__in=[proposal.pk for proposal, _ in ended]).delete()
    return pulled


def _ended_proposals(domain: DomainFacts, remote: Remote) -> Iterator[tuple[Proposal, bool]]:
    for proposal in Proposal.objects.filter(domain=domain.id).exclude(number=None):
        try:
            found = remote.api.get(f"{remote.path}/pulls/{proposal.number}").value
        except GitHubError as error:
            if error.answer not in (403, 404):
                raise
        else:
            if found["state"] != "open":
                yield proposal, bool(found["merged"])


def _their_manifest(clone: Clone, tree: Mapping[str, Entry]) -> Manifest:
    entry = tree.get(min(filter(manifest.is_manifest, tree), default=""))
    if entry is None or entry.size > limits.DOCUMENT_BYTES:
        return Manifest()
    return manifest.parse(clone.blobs([entry.sha])[entry.sha].decode(errors="replace"))


def _count_as_common(pulled: Pulled, merged: Mapping[str, str | None]) -> None:
    """What was proposed from here has arrived, so only what happened to it since counts as a change."""
    for path, version in merged.items():
        with suppress(Refusal, OSError):
            if version_of(pulled.folder.read(path)) != pulled.state.base.get(path):
                remember(pulled.state, path, version)


def remember(state: Checkout, path: str, version: str | None) -> None:
    """Note the version of a file that both sides have had."""
    state.conflicts.pop(path, None)
    if version:
        state.base[path] = version
    else:
        state.base.pop(path, None)


def _apply(pulled: Pulled) -> None:
    state, tree = pulled.state, pulled.tree
    state.conflicts = {}
    state.skipped = {path: "it is over 10 MiB" for path in tree if tree[path].size > limits.ATTACHMENT_BYTES}
    gone = [path for path in state.base if path not in tree]
    moved = gone + [
        path for path in tree if tree[path].sha != state.base.get(path) and path not in state.skipped
    ]
    pulled.folder.root.mkdir(parents=True, exist_ok=True)
    for start in range(0, len(moved), _BATCH):
        batch = moved[start : start + _BATCH]
        versions = [tree[path].sha for path in batch if path in tree] + [
            state.base[path] for path in batch if path in state.base
        ]
        blobs = pulled.clone.blobs(versions)
        with epoch.held():
            for path in batch:
                try:
                    _take(pulled, path, blobs)
                except (Refusal, OSError) as error:
                    state.skipped[path] = error.message if isinstance(error, Refusal) else error.strerror
    for path in tree.keys() - state.conflicts.keys() - state.skipped.keys():
        if not path.endswith(".md"):
            with suppress(Refusal, OSError):
                folders.set_mode(folders.place(pulled.folder.root, path), tree[path])


def _take(pulled: Pulled, path: str, blobs: Mapping[str, bytes]) -> None:
    entry, base, mine = pulled.tree.get(path), pulled.state.base.get(path), pulled.folder.read(path)
    version, wanted = (entry.sha, blobs[entry.sha]) if entry else (None, None)
    if mine != wanted and version_of(mine) != base:
        mergeable = mine is not None and wanted is not None and base in blobs
        wanted = pulled.clone.merge(mine or b"", blobs[base], wanted or b"") if mergeable else None
        if wanted is None:
            pulled.state.conflicts[path] = version
            return
    if mine != wanted:
        pulled.folder.put(path, wanted, seen=mine)
        pulled.changed.append(path)
    remember(pulled.state, path, version)
