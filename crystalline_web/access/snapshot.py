"""The snapshot of this moment: one query while the epoch and `config.yaml` stand still."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from django.db import DatabaseError

from crystalline_web import config
from crystalline_web.access import epoch, places, signals
from crystalline_web.access.facts import DomainFacts, Grant, Heard, LeaseFacts, Person, Repo, Snapshot, Stamp
from crystalline_web.access.models import AuditEntry, Epoch, Lease
from crystalline_web.access.models import Grant as GrantRow
from crystalline_web.accounts.models import Account, Token
from crystalline_web.domains.models import Collaborator, Domain, Repository
from crystalline_web.errors import ReadersUnknown

# The settings that decide who reads what.
SETTINGS = ("auth.anonymous", "auth.mcp", "github.app_id", "github.agent_identity")

# The newest, and one more: a change that is tried out and undone returns to the one before.
_recent: list[tuple[config.Config, Snapshot]] = []


def current(stamp: Stamp | None = None) -> Snapshot:
    """`stamp` is the epoch, from a caller that has just read it."""
    try:
        settings, stamp = config.load(), stamp or epoch.read()
        while not (found := _with_readers(settings, stamp)) or found.epoch != stamp:
            found = found or _build(settings)
            found = found and _timed(found, stamp)
            # Rows read across a change may not fit together: only an epoch that stood still counts.
            before, settings, stamp = settings, config.load(), epoch.read()
            if found and before is settings and found.epoch.readers == stamp.readers:
                _keep(settings, found)
    except DatabaseError as error:
        raise ReadersUnknown("the accounts store cannot be opened, so nothing was done; try again") from error
    if found is not _recent[0][1]:
        _keep(settings, found)
    return found


def _with_readers(settings: config.Config, stamp: Stamp) -> Snapshot | None:
    alike = (one for its, one in _recent if its is settings and one.epoch.readers == stamp.readers)
    return next(alike, None)


def _keep(settings: config.Config, snapshot: Snapshot) -> None:
    global _recent
    others = [one for one in _recent if one[1].memo is not snapshot.memo]
    _recent = [(settings, snapshot), *others[:1]]


def _timed(snapshot: Snapshot, stamp: Stamp) -> Snapshot:
    leases = Lease.objects.values_list("domain__name", "loop", "account", "expires_at", "credential")
    times = Repository.objects.values_list("id", "seen_at", "listed_at", "doubted_at")
    heard = {pk: Heard(*row) for pk, *row in times}
    return replace(snapshot, leases=tuple(LeaseFacts(*row) for row in leases), heard=heard, epoch=stamp)


def _settings(settings: config.Config, state: Epoch) -> dict[str, Any]:
    own = {key: settings.get(key) for key in SETTINGS}
    return own | {key: value for key, value in state.served.items() if key not in settings.overridden}


def _build(settings: config.Config) -> Snapshot | None:
    """None when the rows first had to catch up with `config.yaml`."""
    host = places.github_host(settings)
    wanted = {name: places.places_of(entry, host) for name, entry in settings.domains.items()}
    rows = {row.name: row for row in Domain.objects.all()}
    state = Epoch.objects.get(pk=1)
    values = _settings(settings, state)
    moved = [name for name in wanted if name not in rows or rows[name].places != wanted[name]]
    # A variable that only this process has is no news to the others.
    agreed = (
        values | {key: state.settings.get(key) for key in settings.overridden & set(SETTINGS)} | state.served
    )
    if moved or state.settings != agreed:
        _catch_up(settings, moved, agreed)
        return None

    fields = ("id", "username", "role", "reflection", "is_active", "github_id", "display")
    accounts = {row[0]: Person(*row) for row in Account.objects.values_list(*fields)}
    grants: dict[int, dict[int, Grant]] = defaultdict(dict)
    for domain, account, *grant in GrantRow.objects.values_list("domain", "account", "level", "reflection"):
        grants[domain][account] = Grant(*grant)
    repos, refused = _repos(), places.refused(wanted)
    domains = {
        name: DomainFacts(
            row.pk,
            name,
            entry.root,
            row.private,
            row.owner_id,
            grants[row.pk],
            repos.get(row.repository_id or 0),
            entry.origin,
            entry.virtual,
        )
        for name, entry in settings.domains.items()
        if name not in refused and (row := rows[name])
    }
    identity = str(values["github.agent_identity"] or "").lower()
    return Snapshot(
        accounts,
        domains,
        anonymous=values["auth.anonymous"],
        open_tier=not values["auth.mcp"],
        has_app=bool(values["github.app_id"]),
        agent_identity=next((person for person in accounts.values() if person.name == identity), None),
        read_only=settings.get("service.read_only"),
        tokens=dict(Token.objects.values_list("digest", "account")),
        refused=refused,
    )


def _repos() -> dict[int, Repo]:
    listed: dict[int, dict[int, str]] = defaultdict(dict)
    for repository, github_id, level in Collaborator.objects.values_list("repository", "github_id", "level"):
        listed[repository][github_id] = level
    return {
        row.pk: Repo(
            row.pk,
            str(row),
            f"{row.host}#{row.github_id}" if row.github_id else f"{row.host}/{row.name}",
            row.visibility,
            listed[row.pk],
        )
        for row in Repository.objects.all()
    }


def _catch_up(settings: config.Config, moved: list[str], values: dict[str, Any]) -> None:
    """An edit of `config.yaml` is a change of access like any other."""
    with epoch.held():
        if config.load() is not settings:
            return
        for name in moved:
            places.bind(settings.domains[name], settings)
            AuditEntry.objects.create(actor="owner", door="config", action="domain.register", domain=name)
        before = Epoch.objects.get(pk=1).settings
        for key in (key for key in values if before and before.get(key) != values[key]):
            detail = {"value": values[key]}
            AuditEntry.objects.create(
                actor="owner", door="config", action="setting", subject=key, detail=detail
            )
        Epoch.objects.filter(pk=1).update(settings=values)
        epoch.bump()
        signals.access_changed.send(Epoch)
