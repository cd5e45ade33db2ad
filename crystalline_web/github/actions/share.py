"""Sending a team domain's engram changes to GitHub, as a pull request unless its manifest says `direct`."""

import secrets
from collections.abc import Collection, Mapping
from typing import Any

from crystalline_web import limits, manifest
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.errors import Conflict, Invalid, NotFound
from crystalline_web.github import queries
from crystalline_web.github.actions import local
from crystalline_web.github.actions.pull import Pulled, pulling, remember
from crystalline_web.github.folder import version_of
from crystalline_web.github.git import Commit
from crystalline_web.github.models import Proposal


def share_changes(
    caller: Caller,
    name: str,
    *,
    title: str = "",
    description: str = "",
    proposal: int | None = None,
    files: Collection[str] = (),
) -> dict[str, Any]:
    """`files` narrows what is sent. A file that is in an open pull request already goes to that one."""
    domain = queries.writable_team_domain(caller, name)
    title = " ".join(title.split())
    limits.check("the title", len(title), 256, "characters")
    limits.check("the description", len(description), 60_000, "characters")
    with pulling(domain) as pulled:
        proposals = list(Proposal.objects.filter(domain=domain.id))
        changes = _chosen(pulled, proposals, files)
        if not changes:
            return {"domain": name, "outcome": "nothing_to_share", "files": []}
        commit = Commit(
            title or _summary(name, changes),
            {pulled.folder.prefix + path: data for path, data in changes.items()},
        )
        # A run's work is always reviewed, and only the policy that the team has merged counts.
        if pulled.manifest.sharing == "direct" and not (caller.unattended or proposal):
            return _push_directly(pulled, commit, changes) | {"domain": name, "files": sorted(changes)}
        row = _numbered(domain, proposal) if proposal else _fitting(domain, proposals, changes)
        outcome = "updated" if row.number else "proposed"
        parent = pulled.clone.fetch(row.branch) if row.number else None
        left_over = None if row.number else pulled.clone.fetch(row.branch)
        pulled.clone.push(
            pulled.clone.commit(parent or pulled.state.commit, commit), row.branch, replacing=left_over
        )
        if not row.number:
            _open(
                pulled,
                row,
                commit.message,
                f"{description}\n\nShared from Crystalline by `{caller.name}`.".strip(),
            )
        row.files |= {path: version_of(data) for path, data in changes.items()}
        row.save()
    return {
        "domain": name,
        "outcome": outcome,
        "proposal": row.number,
        "url": row.url,
        "files": sorted(changes),
    }


def _chosen(pulled: Pulled, proposals: list[Proposal], wanted: Collection[str]) -> dict[str, bytes | None]:
    if not pulled.folder.manifest.readable or not pulled.manifest.readable:
        raise Invalid("MANIFEST.md cannot be read, so it is not known what may be shared; mend it first")
    changes = {change.path: change for change in queries.changes(pulled.folder, pulled.state, proposals)}
    for path in wanted:
        if path not in changes:
            raise Invalid(f"{path!r} is not an engram or attachment with a change to share")
    paths = [path for path in wanted or changes if not changes[path].proposal]
    if conflicting := sorted(pulled.state.conflicts.keys() & set(paths)):
        raise Conflict(f"resolve the conflicts first, or name other files: {', '.join(conflicting)}")
    chosen = {path: pulled.folder.read(path) for path in paths}
    if any(data is None and manifest.is_manifest(path) for path, data in chosen.items()):
        raise Invalid("MANIFEST.md is missing here; bring it back with discard_changes")
    return chosen


def _summary(name: str, changes: Collection[str]) -> str:
    return (
        f"Update {next(iter(changes))} in {name}"[:256]
        if len(changes) == 1
        else f"Update {len(changes)} files in {name}"
    )


def _push_directly(pulled: Pulled, commit: Commit, changes: Mapping[str, bytes | None]) -> dict[str, Any]:
    made = pulled.clone.commit(pulled.state.commit, commit)
    pulled.clone.push(made, pulled.folder.origin.branch)
    for path, data in changes.items():
        remember(pulled.state, path, version_of(data))
    pulled.state.commit = made
    pulled.state.save()
    return {"outcome": "pushed", "commit": made}


def _numbered(domain: DomainFacts, number: int) -> Proposal:
    found = [row for row in Proposal.objects.filter(domain=domain.id) if row.number == number]
    if not found:
        raise NotFound(f"{domain.name} has no open pull request {number} from here; origin_status lists them")
    return found[0]


def _fitting(domain: DomainFacts, proposals: list[Proposal], paths: Collection[str]) -> Proposal:
    """The row comes first, so that a share which was cut off is finished and not made twice."""
    overlapping = [row for row in proposals if row.files.keys() & set(paths)]
    unfinished = [row for row in proposals if not row.number]
    if found := overlapping or unfinished:
        return found[-1]
    return Proposal.objects.create(domain_id=domain.id, branch=f"crystalline/changes-{secrets.token_hex(4)}")


def _open(pulled: Pulled, row: Proposal, title: str, body: str) -> None:
    remote = pulled.remote
    opened = remote.api.listing(f"{remote.path}/pulls?head={remote.facts['owner']['login']}:{row.branch}")
    asked = {"title": title, "body": body, "head": row.branch, "base": pulled.folder.origin.branch}
    pull = opened[0] if opened else remote.api.send("POST", f"{remote.path}/pulls", asked)
    row.number, row.url, row.title = pull["number"], pull["html_url"], pull["title"]


def withdraw_proposal(
    caller: Caller, name: str, proposal: int | None = None, *, revert: bool = False
) -> dict[str, Any]:
    """Close a pull request. Its changes stay here as unshared ones, unless `revert` discards them."""
    domain = queries.writable_team_domain(caller, name)
    with pulling(domain) as pulled:
        numbers = [row.number for row in Proposal.objects.filter(domain=domain.id) if row.number]
        if not proposal and len(numbers) != 1:
            raise Invalid(f"{name} has {len(numbers)} open pull requests from here; name one")
        row = _numbered(domain, proposal or numbers[0])
        # A file that has changed again holds more than was proposed, and is kept.
        proposed = queries.changes(pulled.folder, pulled.state, [row])
        reverted = [change.path for change in proposed if revert and change.proposal]
        local.check_may_replace(caller, domain, pulled.folder, reverted)
        pulled.remote.api.send("PATCH", f"{pulled.remote.path}/pulls/{row.number}", {"state": "closed"})
        row.delete()
    if reverted:
        local.discard_changes(caller, name, reverted)
    return {"domain": name, "withdrawn": row.number, "reverted": reverted}
