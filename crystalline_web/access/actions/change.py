"""What all changes of access share."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from crystalline_web.access import epoch, signals
from crystalline_web.access.caller import Caller, locked
from crystalline_web.access.facts import Person
from crystalline_web.access.models import AuditEntry, Epoch
from crystalline_web.errors import Invalid, NotFound


def audit(caller: Caller, action: str, domain: str = "", subject: str = "", **detail: Any) -> None:
    AuditEntry.objects.create(
        actor=caller.name, door=caller.door, action=action, domain=domain, subject=subject, detail=detail
    )


@contextmanager
def changing(caller: Caller) -> Iterator[Caller]:
    """The write lock around a change of access. A refusal inside it undoes everything."""
    with locked(caller) as caller:
        signals.access_changing.send(Epoch, snapshot=caller.snapshot)
        yield caller
        epoch.bump()
        signals.access_changed.send(Epoch)


def person(caller: Caller, name: str) -> Person:
    if (found := caller.snapshot.account(name)) is None:
        raise NotFound(f"there is no account named {name!r}")
    return found


def choice(what: str, given: str, allowed: Collection[str]) -> str:
    if (word := given.strip().lower()) not in allowed:
        raise Invalid(f"{what} must be one of {', '.join(filter(None, allowed))}, not {given!r}")
    return word


def reflection_level(given: str) -> str:
    level = choice("the Reflection level", given, ("default", "reader", "contributor", ""))
    return "" if level == "default" else level
