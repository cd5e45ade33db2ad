"""Taking a page out of the branch's history. Everything else keeps its history."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from crystalline_web.access.actions.change import audit
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts, PageRight
from crystalline_web.errors import Forbidden, Invalid
from crystalline_web.github.git import Commit, Entry
from crystalline_web.jobs.actions import enqueue
from reflection import folder, store
from reflection.backup import BRANCH, JOB, queries
from reflection.backup import plan as planning
from reflection.backup.actions import branch as branches
from reflection.backup.actions.branch import Branch
from reflection.backup.plan import Wanted
from reflection.format import paths
from reflection.models import Redirect

WHAT_MAY_REMAIN = (
    "This rewrites the branch, and no more. What was pushed stays in every clone and fork, and GitHub keeps "
    "the old commits: whoever reads the repository, now or later, can find them in its activity view and "
    "open them. Only GitHub Support, or a site admin of an Enterprise host, can delete those."
)
_IDS = re.compile(r"^<!-- r:([0-9a-f]{8,16}) -->|^## (t-[0-9a-f]{8})", re.MULTILINE)
_BATCH = 200


def check(caller: Caller, name: str, pages: Collection[str]) -> tuple[DomainFacts, list[str]]:
    """A curator purges the held pages of their Review. A manager also purges a page's earlier versions."""
    caller.writable_page_domain(name, PageRight.CURATE)
    domain = folder.require_served(queries.curated_team_domain(caller, name))
    held = [one["path"] for one in queries.held(caller, domain)]
    for path in pages:
        if path not in held and not caller.manages(domain):
            raise Forbidden(f"{path} is not a held page in your Review; an admin can purge any page")
        paths.check_page(path)
    if not (pages or held):
        raise Invalid(f"no page of {name} is held; name a page to purge its earlier versions")
    return domain, sorted(set(pages or held))


def purge(caller: Caller, name: str, pages: Collection[str] = ()) -> dict[str, Any]:
    """Without `pages`, every held page. One that is not held keeps its present copy."""
    if caller.viewed_by or caller.unattended:
        raise Forbidden("only a person can purge")
    domain, pages = check(caller, name, pages)
    with branches.opened(domain) as branch:
        head, _ = branch.fetch(history=True)
        commits = branch.clone.history(head) if head else []
        if (found := planning.wanted(domain)).trouble:
            raise found.trouble
        doomed = _doomed(branch, found, pages, commits)
        if doomed:
            kept = list(_without(commits, branch.folder, doomed)) or [Commit("Start the backup", {})]
            branch.clone.push(branch.clone.commit(None, *kept), BRANCH, replacing=head)
            branch.state.checked_at = 0
            branch.state.save()
    audit(caller, "backup.purge", name, ", ".join(pages), versions=len(doomed))
    enqueue(JOB, name)
    return {"domain": name, "purged": pages, "versions": len(doomed), "notice": WHAT_MAY_REMAIN}


def _doomed(
    branch: Branch, found: Wanted, pages: Collection[str], commits: list[Commit]
) -> set[tuple[str, str]]:
    """Path and hash of each version that goes: the pages under any name, and files only they linked."""
    versions = {
        (path.removeprefix(f"{branch.folder}/"), entry.sha)
        for commit in commits
        for path, entry in commit.changes.items()
        if isinstance(entry, Entry) and path.startswith(f"{branch.folder}/")
    }
    # What may go out today is no secret, whatever it has in common with those pages.
    versions -= found.versions.items()
    names, ids = _marks(found.domain, pages)
    doomed, linked = set(), set()
    for path, sha, text in _texts(branch, versions):
        if path in names or not ids.isdisjoint(map("".join, _IDS.findall(text))):
            doomed.add((path, sha))
            linked |= {file.lower() for file in paths.linked_files(paths.page_of(path), text)}
    linked -= {path.lower() for path in found.versions}
    return doomed | {(path, sha) for path, sha in versions if path.lower() in linked}


def _marks(domain: DomainFacts, pages: Collection[str]) -> tuple[set[str], set[str]]:
    """The paths that the pages have had, and the ids of their sections and threads."""
    rows = [
        row for path in pages if (row := store.at(domain.id, path) or store.at(domain.id, path, gone=True))
    ]
    former = Redirect.objects.filter(page__in=[row.id for row in rows]).values_list("path", flat=True)
    ids = {one.id for row in rows for one in row.content.sections} | {
        one.id for row in rows for one in row.content.threads
    }
    return {name for path in (*pages, *former) for name in paths.with_companions(path)}, ids


def _texts(branch: Branch, versions: Collection[tuple[str, str]]) -> Iterator[tuple[str, str, str]]:
    texts = [(path, sha) for path, sha in versions if not path.lower().startswith(paths.ASSETS)]
    for start in range(0, len(texts), _BATCH):
        blobs = branch.clone.blobs(sha for _, sha in texts[start : start + _BATCH])
        yield from (
            (path, sha, blobs.get(sha, b"").decode(errors="replace"))
            for path, sha in texts[start : start + _BATCH]
        )


def _without(commits: list[Commit], below: str, doomed: set[tuple[str, str]]) -> Iterator[Commit]:
    """The same commits with those versions never added. One that then changes nothing is left out."""
    gone = {(f"{below}/{path}", sha) for path, sha in doomed}
    tree: dict[str, Any] = {}
    for commit in commits:
        changes: Mapping[str, Any] = {
            path: None if isinstance(entry, Entry) and (path, entry.sha) in gone else entry
            for path, entry in commit.changes.items()
        }
        if changes := {path: entry for path, entry in changes.items() if tree.get(path) != entry}:
            tree |= changes
            yield commit._replace(changes=changes)
