"""View as: an admin reads through another's eyes. It changes nothing, and the log has each page."""

from dataclasses import replace

from crystalline_web.access.actions.change import audit, person
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import VISITOR
from crystalline_web.errors import Invalid


def start(caller: Caller, name: str) -> int:
    """The reader to view as: an account, or `visitor`."""
    caller.require_admin()
    reader = VISITOR if name.strip().lower() == "visitor" else person(caller, name).id
    if (viewed := _as(caller, reader)) is None:
        raise Invalid(f"{name} can read nothing on this server, so there is nothing to see")
    audit(caller, "view_as.start", subject=viewed.name)
    return reader


def look(caller: Caller, reader: int, path: str) -> Caller | None:
    """None once the admin is one no longer, or the other is shut out."""
    if (viewed := _as(caller, reader)) and path:
        audit(caller, "view_as.read", subject=viewed.name, path=path.replace("\0", "")[:1000])
    return viewed


def stop(caller: Caller, reader: int) -> None:
    audit(caller, "view_as.stop", subject=replace(caller, reader=reader).name)


def _as(caller: Caller, reader: int) -> Caller | None:
    viewed = replace(caller, reader=reader, viewed_by=caller.name)
    reads = viewed.identified or (reader == VISITOR and caller.snapshot.anonymous)
    return viewed if caller.is_admin and reads else None
