"""Registering domains, and whether they are shared or private."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from crystalline_web import config, files, manifest
from crystalline_web.access import places, signals
from crystalline_web.access.actions.change import audit, changing, choice, person
from crystalline_web.access.caller import MACHINE_OWNER, Caller, no_such_domain
from crystalline_web.access.facts import DomainFacts
from crystalline_web.access.models import Grant, Lease, Level
from crystalline_web.config import DomainEntry, Origin
from crystalline_web.domains.models import Domain
from crystalline_web.errors import Conflict, Forbidden, Invalid


def add_domain(
    caller: Caller,
    name: str,
    folder: Path | None = None,
    *,
    virtual: bool = False,
    origin: Origin | None = None,
    private: bool = False,
    owner: str | None = None,
    progress: Callable[[str, int, int], None] | None = None,
) -> DomainFacts:
    """Register a domain, and return once it is indexed. A folder that exists is not written to."""
    _require_registrar(caller)
    config.check_domain_name(name)
    if folder:
        _check_folder(caller, folder.expanduser(), for_origin=origin is not None)
    if owner and not private:
        raise Invalid("only a private domain has an owner")
    with changing(caller) as caller:
        caller.require_admin()
        settings = config.load()
        entry = _entry(settings, name, folder, virtual, origin)
        row = places.bind(entry, settings, fresh=True)
        if private:
            row.private = True
            row.owner_id = person(caller, owner).id if owner else row.owner_id or caller.reader or None
            row.save()
        audit(caller, "domain.add", name, private=row.private, origin=origin.repo if origin else None)
    # The row is committed first: an entry without one would be served as shared.
    if not entry.root.exists() or (caller.session and not any(entry.root.iterdir())):
        entry.root.mkdir(parents=True, exist_ok=True)
        if not origin:
            start_folder(entry.root, name)
    with changing(caller), config.editing() as tree:
        _entry(config.load(), name, folder, virtual, origin)
        config.branch(tree, "domains")[name] = _spelled(entry)
    caller = caller.refreshed()
    signals.domain_added.send(Domain, domain=caller.snapshot.domains[name], caller=caller, progress=progress)
    return caller.refreshed().snapshot.domains[name]


def _require_registrar(caller: Caller) -> None:
    caller.require_admin()
    if caller.session and caller.snapshot.read_only:
        raise Forbidden("this server is read-only")


def _check_folder(caller: Caller, folder: Path, *, for_origin: bool) -> None:
    """Registering a folder opens its files to readers, and lets agents write there."""
    if caller.reader != MACHINE_OWNER:
        raise Forbidden("only a command on the server's own machine names a folder; leave it out")
    if not caller.session:
        if not (for_origin or folder.exists()):
            raise Invalid(f"{folder} is not a folder; make one with 'crystalline domain init'")
        return
    real = Path(os.path.realpath(folder))
    if not folder.is_absolute():
        raise Invalid("the folder must be an absolute path")
    # Harnesses read skills, commands and agents from hidden folders.
    if any(part.startswith(".") for part in real.parts) or real.is_relative_to(config.state_dir().resolve()):
        raise Forbidden(
            "an agent cannot register a hidden folder; a person can, with 'crystalline domain add'"
        )
    if real.is_dir() and any(real.iterdir()) and not manifest.find(real).exists():
        raise Forbidden(
            f"{folder} holds files but no MANIFEST.md; a person runs 'crystalline domain init' first"
        )


def start_folder(folder: Path, name: str) -> bool:
    """Give a folder its first manifest. False when it has one."""
    if folder.is_file():
        raise Invalid(f"{folder} is a file, not a folder")
    if missing := not (path := manifest.find(folder)).exists():
        files.write(path, manifest.starter(name).encode())
    return missing


def origin_of(text: str | None, *, path: str | None = None, branch: str | None = None) -> Origin | None:
    if not text:
        if path or branch:
            raise Invalid("a path in a repository or a branch needs the repository too")
        return None
    origin = Origin.parse(text)
    return Origin.parse(f"{origin.repo}/{path or origin.path}@{branch or origin.branch}")


def is_private(visibility: str) -> bool:
    return choice("the visibility", visibility, ("private", "shared", "default")) == "private"


def _entry(
    settings: config.Config, name: str, folder: Path | None, virtual: bool, origin: Origin | None
) -> DomainEntry:
    if name.casefold() in map(str.casefold, settings.domains):
        raise Conflict(f"there is already a domain named {name!r}")
    if virtual:
        if folder or origin:
            raise Invalid("a virtual domain has neither a folder nor an origin")
        return DomainEntry(name, config.state_dir() / "virtual" / name, virtual=True)
    root = Path(os.path.realpath((folder or Path(settings.get("domains_root"), name)).expanduser()))
    if root.is_file():
        raise Invalid(f"{root} is a file, not a folder")
    entry, host = DomainEntry(name, root, origin=origin), places.github_host(settings)
    for other in settings.domains.values():
        if places.overlap(places.places_of(entry, host), places.places_of(other, host)):
            raise Conflict(f"that overlaps the domain {other.name}; no file can belong to two domains")
    return entry


def _spelled(entry: DomainEntry) -> dict[str, Any]:
    if entry.virtual:
        return {"kind": "virtual"}
    origin = {key: value for key, value in entry.origin._asdict().items() if value} if entry.origin else None
    return {"path": str(entry.root)} | ({"origin": origin} if origin else {})


def remove_domain(caller: Caller, name: str, *, purge: bool = False) -> None:
    """Its files and its access rows stay, so that a private folder never comes back shared."""
    with changing(caller) as caller, config.editing() as tree:
        _require_registrar(caller)
        if (entry := config.load().domains.get(name)) is None:
            raise no_such_domain(name)
        if purge and not entry.virtual:
            raise Invalid("only a virtual domain can be purged; a folder's files are never deleted")
        if config.branch(tree, "domains").pop(name, None) is None:
            raise Invalid(f"{name} comes from a CRYSTALLINE_DOMAIN_ variable; unset that instead")
        Lease.objects.filter(domain__name=name).delete()
        audit(caller, "domain.remove", name, purge=purge)
    if purge and entry.root.exists():
        shutil.rmtree(entry.root)


def set_visibility(caller: Caller, name: str, *, private: bool, owner: str | None = None) -> None:
    with changing(caller) as caller:
        domain = _owned(caller, name)
        if owner and not private:
            raise Invalid("only a private domain has an owner")
        owner_id = person(caller, owner).id if owner else domain.owner or caller.reader or None
        Domain.objects.filter(pk=domain.id).update(private=private, owner=owner_id if private else None)
        holder = caller.snapshot.accounts.get(owner_id or 0) if private else None
        audit(caller, "domain.visibility", name, private=private, owner=holder.name if holder else None)


def transfer(caller: Caller, name: str, to: str) -> None:
    """The former owner keeps whatever membership they have, and nothing more."""
    with changing(caller) as caller:
        domain, heir = _owned(caller, name), person(caller, to)
        if not domain.private:
            raise Invalid(f"{name} is shared, and only a private domain has an owner")
        Domain.objects.filter(pk=domain.id).update(owner=heir.id)
        Grant.objects.filter(domain=domain.id, account=heir.id, reflection="").exclude(
            level=Level.NONE
        ).delete()
        audit(caller, "domain.transfer", name, heir.name)


def _owned(caller: Caller, name: str) -> DomainFacts:
    domain = caller.managed_domain(name)
    if not (caller.is_admin or domain.owner == caller.reader):
        raise Forbidden(f"only an admin or the owner of {name} may do that")
    return domain
