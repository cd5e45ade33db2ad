"""How team domains stand to GitHub, and who waits to be let in. Nothing here asks GitHub."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from django.db.models import Count

from crystalline_web import files
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts, Repo, Right
from crystalline_web.access.queries.status import Problem
from crystalline_web.accounts.models import Account
from crystalline_web.config import Origin
from crystalline_web.domains.models import Repository
from crystalline_web.engrams.dates import utc
from crystalline_web.engrams.models import Engram
from crystalline_web.errors import Forbidden, Invalid, NotFound, Refusal, Unavailable
from crystalline_web.github import client, credentials, git
from crystalline_web.github.folder import Folder, version_of
from crystalline_web.github.models import Applicant, Checkout, Proposal


class Change(NamedTuple):
    path: str
    # added, changed or deleted
    kind: str
    # The open pull request that has this very version.
    proposal: int | None = None


def origin_of(domain: DomainFacts) -> tuple[Origin, Repo]:
    if domain.origin is None or domain.repo is None:
        raise Invalid(f"{domain.name} is not a team domain: it has no origin on GitHub")
    return domain.origin, domain.repo


def edited_team_domains(caller: Caller) -> list[DomainFacts]:
    return [domain for domain in caller.engram_domains if domain.origin and edits(caller, domain)]


def edited_team_domain(caller: Caller, name: str) -> DomainFacts:
    """Unlike a write, a pull is open on a read-only server: that is how one stays current."""
    if not edits(caller, domain := caller.domain(name)):
        caller.writable_domain(name)
        raise Forbidden(f"you may read {name} but not write to it")
    origin_of(domain)
    return domain


def writable_team_domain(caller: Caller, name: str) -> DomainFacts:
    caller.writable_domain(name)
    return edited_team_domain(caller, name)


def edits(caller: Caller, domain: DomainFacts) -> bool:
    within_run = caller.run_domains is None or domain.name in caller.run_domains
    return within_run and not caller.viewed_by and caller.right(domain) >= Right.EDITOR


def folder_of(domain: DomainFacts) -> Folder:
    return Folder(domain.root, origin_of(domain)[0])


def checkout_of(domain: DomainFacts) -> Checkout:
    """Unsaved and blank for a folder that was never pulled into."""
    state = Checkout.objects.filter(domain=domain.id).first() or Checkout(domain_id=domain.id)
    return (
        state
        if state.root == str(domain.root)
        else Checkout(state.pk, domain_id=domain.id, problem=state.problem)
    )


def check_present(folder: Folder, state: Checkout) -> None:
    if len(state.base) > 1 and folder.is_empty():
        raise Unavailable(
            "the domain's folder is missing or empty, which is never taken for a deletion; "
            "bring it back, or fetch it again with `crystalline origin update --anew`"
        )


@contextmanager
def cache_of(domain: DomainFacts) -> Iterator[git.Clone]:
    """What the last pull fetched. Holding it keeps pulls and shares out."""
    github_id = Repository.objects.get(pk=origin_of(domain)[1].id).github_id
    with git.opened(client.cache_name(credentials.load(), github_id or 0, "origin"), "", "") as clone:
        yield clone


def their_version(state: Checkout, path: str) -> str | None:
    version: str | None = state.conflicts.get(path, state.base.get(path))
    return version


def their_files(clone: git.Clone, state: Checkout, paths: Collection[str]) -> dict[str, bytes | None] | None:
    """GitHub's side of these files at the last pull; None when the cache has lost one."""
    versions = {path: their_version(state, path) for path in paths}
    blobs = clone.blobs(filter(None, versions.values()))
    if any(version and version not in blobs for version in versions.values()):
        return None
    return {path: blobs[version] if version else None for path, version in versions.items()}


def changes(folder: Folder, state: Checkout, proposals: Iterable[Proposal]) -> list[Change]:
    """The engrams and attachments that differ from what GitHub and the folder last had in common."""
    check_present(folder, state)
    try:
        here = folder.versions() if folder.root.exists() else {}
    except OSError as error:
        raise Unavailable(f"the domain's folder cannot be read: {error.strerror}") from None
    proposed = {(path, version): row.number for row in proposals for path, version in row.files.items()}
    paths = (here.keys() | filter(folder.is_shared, state.base)) - state.skipped.keys()
    return [
        Change(
            path,
            "deleted" if path not in here else "changed" if path in state.base else "added",
            proposed.get((path, here.get(path))),
        )
        for path in sorted(paths)
        if here.get(path) != state.base.get(path)
    ]


def origin_status(caller: Caller, name: str | None = None) -> dict[str, Any]:
    """One team domain, or all whose engrams the caller reads."""
    if name:
        return {"domains": [status_of(caller.domain(name))], "errors": []}
    found, errors = [], []
    for domain in (domain for domain in caller.engram_domains if domain.origin):
        try:
            found.append(status_of(domain))
        except Refusal as error:
            errors.append({"domain": domain.name, **error.as_dict()})
    return {"domains": found, "errors": errors}


def status_of(domain: DomainFacts) -> dict[str, Any]:
    (origin, repo), folder, state = origin_of(domain), folder_of(domain), checkout_of(domain)
    proposals = list(Proposal.objects.filter(domain=domain.id).exclude(number=None))
    return {
        "domain": domain.name,
        "repo": repo.name,
        "path": origin.path,
        "branch": origin.branch,
        "commit": state.commit or None,
        "pulled_at": moment(state.pulled_at),
        "problem": state.problem or None,
        "changes": [
            one._asdict() for one in changes(folder, state, proposals) if one.path not in state.conflicts
        ],
        "conflicts": sorted(state.conflicts),
        "skipped": [{"path": path, "cause": cause} for path, cause in sorted(state.skipped.items())],
        "proposals": [{"number": row.number, "title": row.title, "url": row.url} for row in proposals],
        "sharing": folder.manifest.sharing,
        "reflection_home": folder.manifest.reflection_home or None,
    }


def both_sides(caller: Caller, name: str, path: str) -> dict[str, Any]:
    """A changed or conflicting engram here and on GitHub. A side that has no such file is None."""
    domain = edited_team_domain(caller, name)
    with cache_of(domain) as clone:
        folder, state = folder_of(domain), checkout_of(domain)
        known = path in state.conflicts or any(one.path == path for one in changes(folder, state, []))
        if not known or not (folder.is_shared(path) or caller.manages(domain)):
            raise NotFound(f"{name} has no local change in {path!r}")
        if (theirs := their_files(clone, state, [path])) is None:
            raise Unavailable("GitHub's version is not here; update the domain and try again")
    sides = {"mine": folder.read(path), "theirs": theirs[path]}
    is_text = path.casefold().endswith(".md")
    return {
        "path": path,
        "conflict": path in state.conflicts,
        "is_text": is_text,
        "checksum": conflict_checksum(*sides.values()),
        **{
            side: None if data is None else data.decode(errors="replace") * is_text
            for side, data in sides.items()
        },
    }


def conflict_checksum(mine: bytes | None, theirs: bytes | None) -> str:
    return files.sha256(repr((mine, theirs)).encode())


def waiting(caller: Caller) -> list[dict[str, Any]]:
    caller.require_admin()
    linked = {person.github_id for person in caller.snapshot.accounts.values()}
    rows = Applicant.objects.order_by("asked_at").values("github_id", "login", "display", "asked_at")
    return [dict(row) for row in rows if row["github_id"] not in linked]


def moment(seconds: float) -> str | None:
    return utc(seconds) if seconds else None


def last_pulls() -> dict[int, float]:
    """By domain id, for the poll."""
    return dict(Checkout.objects.values_list("domain", "pulled_at"))


def own_login(caller: Caller) -> str:
    """Whom the caller's account is linked to on GitHub; empty when it is not."""
    if not (caller.account and caller.account.github_id):
        return ""
    return Account.objects.get(pk=caller.reader).github_login or f"#{caller.account.github_id}"


def problems(domains: Iterable[DomainFacts]) -> list[Problem]:
    """What `status` and `doctor` should say of these team domains, as of the last contact."""
    found = []
    for domain in (domain for domain in domains if domain.repo):
        state = checkout_of(domain)
        repository = Repository.objects.get(pk=origin_of(domain)[1].id)
        found += [Problem(domain.name, cause) for cause in {state.problem, repository.problem} if cause]
        found += [Problem(domain.name, f"not pulled: {cause}", path) for path, cause in state.skipped.items()]
        found += [Problem(domain.name, "changed both here and on GitHub", path) for path in state.conflicts]
    return found


def overview(caller: Caller) -> dict[str, Any]:
    """All that an admin sees of GitHub, as of the last contact."""
    applicants, secrets = waiting(caller), credentials.load()
    domains: dict[int, list[str]] = {}
    for domain in (domain for domain in caller.engram_domains if domain.repo):
        domains.setdefault(origin_of(domain)[1].id, []).append(domain.name)
    rows = Repository.objects.filter(pk__in=domains).annotate(count=Count("collaborators")).order_by("name")
    return {
        "host": secrets.host,
        "app_id": secrets.app_id,
        "waiting": applicants[-200:],
        "repositories": [
            {"name": str(row), "domains": domains[row.pk], "count": row.count}
            | {key: getattr(row, key) for key in ("visibility", "listed_at", "problem")}
            for row in rows
        ],
    }


def unshared(caller: Caller, domain: DomainFacts, permalink: str) -> tuple[str, str] | None:
    """For an editor, if an engram differs from GitHub's: its path, and conflict, proposed or changed."""
    if not (domain.origin and edits(caller, domain)):
        return None
    path = Engram.objects.filter(domain=domain.id, permalink=permalink).values_list("path", flat=True).first()
    folder = folder_of(domain)
    if not path or not folder.is_shared(path):
        return None
    state, version = checkout_of(domain), version_of(folder.read(path))
    if path in state.conflicts:
        return path, "conflict"
    if version == state.base.get(path):
        return None
    proposed = any(row.files.get(path) == version for row in Proposal.objects.filter(domain=domain.id))
    return path, "proposed" if proposed else "changed"
