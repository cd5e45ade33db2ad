"""Adding and removing the files in a domain's `assets/`."""

from typing import Any

from crystalline_web import files, limits
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import attachment_rules, layout
from crystalline_web.engrams.actions import guards
from crystalline_web.engrams.actions.change import Change, changing, check_unchanged, existing
from crystalline_web.engrams.queries import attachments
from crystalline_web.errors import Conflict, NotFound


def put(caller: Caller, domain: str, path: str, data: bytes, *, overwrite: bool = False) -> dict[str, Any]:
    limits.check("the attachment", len(data), limits.ATTACHMENT_BYTES)
    with changing(caller) as change:
        facts = change.domain(domain)
        files.segments(path)
        attachment_rules.check_path(path := attachment_rules.in_assets(path))
        path, before = _put(change, facts, path, data, overwrite)
    action = "created" if before is None else "updated"
    return attachments.describe(domain, path, len(data)) | {"checksum": files.sha256(data), "action": action}


def delete(caller: Caller, domain: str, path: str, expected_checksum: str | None = None) -> dict[str, Any]:
    with changing(caller) as change:
        facts = change.domain(domain)
        found = attachments.read(change.caller, domain, path)
        guards.check_not_provisioned(change.caller, facts, found.path)
        check_unchanged(found.path, found.data, expected_checksum)
        change.put(facts, found.path, None, seen=found.data)
    return {"domain": domain, "path": found.path, "deleted": True}


def copy(change: Change, source: DomainFacts, target: DomainFacts, path: str) -> None:
    """For an engram that moves to another domain. The original stays, since others may link it."""
    try:
        found = attachments.read(change.caller, source.name, path)
    except NotFound:
        return
    _put(change, target, path, found.data, overwrite=False)


def _put(
    change: Change, domain: DomainFacts, path: str, data: bytes, overwrite: bool
) -> tuple[str, bytes | None]:
    path = layout.spelled(domain.root, path)
    guards.check_not_provisioned(change.caller, domain, path)
    before = existing(domain, path)
    if before not in (None, data) and not overwrite:
        raise Conflict(f"{domain.name} already has another file at {path}; rename one, or overwrite it")
    change.put(domain, path, data, seen=before)
    return path, before
