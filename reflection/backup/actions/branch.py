"""One domain's part of the backup branch, while nobody else can touch that branch."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from crystalline_web.access.facts import DomainFacts
from crystalline_web.github.actions import repositories
from crystalline_web.github.folder import below
from crystalline_web.github.git import Clone, Entry
from crystalline_web.github.queries import origin_of
from reflection.backup import BRANCH, queries
from reflection.backup.models import Backup
from reflection.format import paths


@dataclass
class Branch:
    clone: Clone
    # Where the domain's `reflections/` would lie in the repository. Several domains can share the branch.
    folder: str
    state: Backup

    def fetch(self, *, history: bool = False) -> tuple[str | None, dict[str, Entry]]:
        """The head on GitHub now, and the domain's files in it."""
        head = self.clone.fetch(BRANCH, history=history)
        return head, below(self.clone.tree(head), self.folder)


@contextmanager
def opened(domain: DomainFacts) -> Iterator[Branch]:
    """The lock is the repository's, so two workers never push it at once."""
    origin, repo = origin_of(domain)
    Backup.objects.get_or_create(domain_id=domain.id)
    with repositories.reach(repo.id).clone("backup") as clone:
        yield Branch(clone, f"{origin.path}/{paths.FOLDER}".lstrip("/"), queries.state_of(domain))
