"""What a domain's part of the branch should hold, and the changes that get it there."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from crystalline_web import files
from crystalline_web.access import rule
from crystalline_web.access import snapshot as snapshots
from crystalline_web.access.facts import FRESH_SECONDS, DomainFacts, Repo, Snapshot
from crystalline_web.errors import Conflict, Refusal, Unavailable
from crystalline_web.github.folder import file_version
from crystalline_web.github.git import blob_sha
from crystalline_web.markup.frontmatter import Document
from reflection import folder, store
from reflection.actions.pages import STARTER_PACT
from reflection.backup import sealing
from reflection.backup.models import Backup
from reflection.format import paths
from reflection.judge import Judge
from reflection.outgoing import Outgoing, held_by_index, outgoing
from reflection.store import Stored


@dataclass
class Wanted:
    """A domain's files as they may go out: judged, then sealed. `trouble` is why none can be read."""

    domain: DomainFacts
    judged: Outgoing
    trouble: Refusal | None = None

    @property
    def snapshot(self) -> Snapshot:
        return self.judged.snapshot

    @cached_property
    def versions(self) -> dict[str, str]:
        found = {path: blob_sha(data) for path, data in self.judged.files.items()}
        return found | {path: file_version(str(place)) for path, place in self.judged.assets.items()}

    def content(self, path: str) -> bytes:
        return (
            self.judged.assets[path].read_bytes() if path in self.judged.assets else self.judged.files[path]
        )

    def draws_on(self, path: str) -> set[str]:
        return self.judged.draws_on.get(path, set())

    def older_than(self, moment: float, sources: Collection[str]) -> set[Repo]:
        """The lists that text from these domains rests on, of those that were asked for before `moment`."""
        found: set[Repo] = set()
        for source in filter(None, map(self.snapshot.domains.get, sources)):
            by_a_yes = not rule.verdict(self.snapshot, self.domain, source).passes
            found |= rule.stale_repos(
                self.snapshot, self.domain, source, moment + FRESH_SECONDS, asking=by_a_yes
            )
        return found


@dataclass
class Plan:
    sent: set[str] = field(default_factory=set)
    held: set[str] = field(default_factory=set)
    deleted: set[str] = field(default_factory=set)
    # New text from other domains that stays here until its readers are known.
    waiting: set[str] = field(default_factory=set)

    @property
    def changes(self) -> set[str]:
        return self.sent | self.held | self.deleted


def wanted(domain: DomainFacts) -> Wanted:
    """While the pages cannot be read, nothing goes out or counts as deleted, but holds still apply."""
    try:
        judged = outgoing(domain)
    except (Conflict, Unavailable) as trouble:
        if folder.home_elsewhere(domain):
            raise
        return Wanted(domain := snapshots.current().domains[domain.name], held_by_index(domain), trouble)
    found = Wanted(judged.snapshot.domains[domain.name], judged)
    for path in filter(paths.is_page, judged.files):
        _seal(found, path)
    return found


def _seal(found: Wanted, path: str) -> None:
    domain, data = found.domain, found.judged.files[path]
    named = sealing.named_domains(Document.parse(files.decode(data)).head, domain.name)
    if hidden := {name for name in named if not _open_to_repository(found, name)}:
        found.judged.files[path] = sealing.seal(data, domain.name, hidden)
    # A name that goes out unsealed is news from that domain too.
    found.judged.draws_on[path] = found.draws_on(path) | (named - hidden)


def _open_to_repository(found: Wanted, name: str) -> bool:
    if (source := found.snapshot.domains.get(name)) is None:
        return False
    verdict = rule.verdict(found.snapshot, found.domain, source)
    return not verdict.github and verdict.reason not in (rule.Reason.NOT_ON_GITHUB, rule.Reason.UNKNOWN)


def plan(found: Wanted, state: Backup, copies: Mapping[str, str], since: float | None = None) -> Plan:
    """The way from `copies` to what is wanted. With `since`, new text needs lists that are no older."""
    result = Plan(sent={path for path, version in found.versions.items() if copies.get(path) != version})
    if paths.PACT in result.sent and paths.PACT in copies and paths.PACT not in state.ours:
        _spare_the_real_pact(found, result)
    if since is not None:
        unknown = {_owner(path) for path in result.sent if found.older_than(since, found.draws_on(path))}
        result.waiting = {path for path in result.sent if _owner(path) in unknown}
        result.sent -= result.waiting
    result.held = {
        path for path in copies if path in found.judged.held or path.lower() in found.judged.held
    } - found.versions.keys()
    if found.trouble:
        return result
    base, judge = folder.root(found.domain), Judge(found.snapshot, found.domain)
    for path in (copies.keys() & state.ours.keys()) - result.sent - result.held:
        if found.versions.get(path) == copies[path]:
            continue
        if path not in found.versions and not all(
            os.path.lexists(base / one) for one in (path, _owner(path))
        ):
            result.deleted.add(path)
        elif not all(map(judge.passes, set(state.ours[path]) - found.draws_on(path))):
            # This copy cannot be replaced yet, and has text that the page has since had to give up.
            result.held.add(path)
    return result


def _owner(path: str) -> str:
    """A page goes out together with its threads and its baseline."""
    return path if path.lower().startswith(paths.ASSETS) else paths.page_of(path)


def _spare_the_real_pact(found: Wanted, result: Plan) -> None:
    """A new instance starts with the template, and the branch has the pact that it is about to restore."""
    if (page := store.at(found.domain.id, paths.PACT)) and is_starter_pact(page):
        result.sent -= set(paths.with_companions(paths.PACT))


def is_starter_pact(page: Stored) -> bool:
    return "".join(section.all_text for section in page.content.sections).split() == STARTER_PACT.split()
