"""Recording what GitHub says of a repository, and asking for it when a write cannot do without."""

import time
from collections.abc import Collection, Iterable
from contextlib import nullcontext
from typing import NamedTuple

from crystalline_web.access import epoch, signals
from crystalline_web.access.actions.change import audit, changing
from crystalline_web.access.caller import Caller, locked
from crystalline_web.access.facts import Repo
from crystalline_web.domains.models import Collaborator, Repository


class Listed(NamedTuple):
    github_id: int
    login: str
    # viewer, editor or manager
    level: str


def record_repository(
    repository_id: int,
    *,
    asked_at: float,
    github_id: int,
    name: str,
    visibility: str,
    collaborators: Iterable[Listed] | None,
    problem: str = "",
) -> None:
    """Store one answer, unless a later one is there. `collaborators` is a complete list, or None."""
    listed = None if collaborators is None else {one.github_id: one for one in collaborators}
    with locked(Caller.owner("job")) as caller:
        row = Repository.objects.get(pk=repository_id)
        if asked_at < row.seen_at:
            return
        stored = {Listed(*one) for one in row.collaborators.values_list("github_id", "login", "level")}
        if listed is None and row.github_id not in (None, github_id):
            # Another repository has taken the name, and the old one's list says nothing of it.
            wanted, row.listed_at = set(), 0
        else:
            wanted = stored if listed is None else set(listed.values())
        first = not row.seen_at or (listed is not None and not row.listed_at)
        differs = first or wanted != stored or (row.github_id, row.visibility) != (github_id, visibility)
        if name != row.current_name and not differs:
            epoch.bump()
        with changing(caller) if differs else nullcontext():
            row.github_id, row.current_name, row.visibility = github_id, name, visibility
            row.seen_at, row.problem = asked_at, problem
            row.listed_at = row.listed_at if listed is None else asked_at
            row.save()
            row.collaborators.filter(github_id__in=[one.github_id for one in stored - wanted]).delete()
            Collaborator.objects.bulk_create(
                Collaborator(repository=row, **one._asdict()) for one in wanted - stored
            )
            if differs:
                added, removed = (
                    [one.login for one in sorted(part)] for part in (wanted - stored, stored - wanted)
                )
                audit(caller, "repository", subject=name, visibility=visibility, added=added, removed=removed)
        epoch.tick()


def record_problem(repository_id: int, problem: str) -> None:
    """A failed fetch takes nothing away: the last complete list only grows older."""
    Repository.objects.filter(pk=repository_id).update(problem=problem)


def doubt_repositories(repository_ids: Collection[int]) -> None:
    """GitHub says that something changed: until these are fetched again, they release nothing new."""
    with epoch.held():
        Repository.objects.filter(pk__in=repository_ids).update(doubted_at=time.time())
        epoch.tick()


def fetch_readers(repos: Collection[Repo]) -> None:
    """Try to make these lists fresh. Never under the write lock."""
    if repos:
        signals.readers_wanted.send(Repository, repos=list(repos))
