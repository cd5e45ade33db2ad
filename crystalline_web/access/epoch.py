"""The epoch: read once by each request, moved by each change of access, locked by each write."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

from crystalline_web.access.facts import Stamp
from crystalline_web.access.models import Epoch


def read(*, lock: bool = False) -> Stamp:
    # Plain SQL: this runs on every request, and the ORM would cost five times as much.
    locking = " FOR UPDATE" if lock and connection.features.has_select_for_update else ""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT stamp, clock FROM access_epoch WHERE id = 1{locking}")
        row = cursor.fetchone()
    if row is None:
        Epoch.objects.get_or_create(pk=1, defaults={"stamp": secrets.token_hex(16)})
        return read(lock=lock)
    return Stamp(*row)


def bump() -> None:
    if not Epoch.objects.filter(pk=1).update(stamp=secrets.token_hex(16)):
        read()


def tick() -> None:
    """For a change to leases or to the age of an answer. What was worked out about the readers stands."""
    Epoch.objects.filter(pk=1).update(clock=secrets.token_hex(16))


@contextmanager
def held() -> Iterator[Stamp]:
    """A transaction during which no other process changes access or writes a domain's files."""
    with transaction.atomic():
        yield read(lock=True)
