"""Around a restore of the database: an older truth must not open what has been closed since."""

from collections.abc import Collection

from django.db import DatabaseError

from crystalline_web import config
from crystalline_web.access import epoch, places
from crystalline_web.access.models import AuditEntry
from crystalline_web.domains.models import Domain


def private_names() -> list[str]:
    try:
        return list(Domain.objects.filter(private=True).values_list("name", flat=True))
    except DatabaseError:
        return []


def keep_private(names: Collection[str]) -> list[str]:
    """Close these domains, and each in `config.yaml` that the restored rows do not know. Gives those closed.

    It asks for no snapshot, since building one would register the unknown ones as shared.
    """
    settings, closed = config.load(), []
    with epoch.held():
        known = set(Domain.objects.values_list("pk", flat=True))
        for entry in settings.domains.values():
            places.bind(entry, settings)
        for row in Domain.objects.filter(private=False):
            if row.name in names or row.pk not in known:
                Domain.objects.filter(pk=row.pk).update(private=True)
                AuditEntry.objects.create(
                    actor="owner", door="cli", action="domain.kept_private", domain=row.name
                )
                closed.append(row.name)
        AuditEntry.objects.create(actor="owner", door="cli", action="instance.restore")
        epoch.bump()
    return closed
