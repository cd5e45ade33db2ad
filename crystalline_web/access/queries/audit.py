"""The audit log, filtered, and as a spreadsheet."""

import csv
import io
import json
from collections.abc import Iterator
from datetime import date

from django.db.models import QuerySet

from crystalline_web.access.caller import Caller
from crystalline_web.access.models import AuditEntry

COLUMNS = ("at", "actor", "door", "action", "domain", "subject", "detail")


def entries(
    caller: Caller,
    *,
    actor: str = "",
    action: str = "",
    domain: str = "",
    subject: str = "",
    since: date | None = None,
    until: date | None = None,
) -> QuerySet[AuditEntry]:
    """Newest first. `action` matches from its start, so that `account` finds `account.role`."""
    caller.require_admin()
    given = {
        "actor__iexact": actor,
        "action__istartswith": action,
        "domain__iexact": domain,
        "subject__icontains": subject,
        "at__date__gte": since,
        "at__date__lte": until,
    }
    return AuditEntry.objects.filter(**{key: value for key, value in given.items() if value}).order_by("-pk")


def as_csv(rows: QuerySet[AuditEntry]) -> Iterator[str]:
    """With a BOM, without which Excel misreads every script but its own."""
    yield "\ufeff" + _line(COLUMNS)
    for at, *words, detail in rows.values_list(*COLUMNS).iterator():
        yield _line((at.isoformat(timespec="seconds"), *words, json.dumps(detail, ensure_ascii=False)))


def _line(cells: tuple[str, ...]) -> str:
    """A cell that a spreadsheet would take for a formula gets an apostrophe."""
    out = io.StringIO()
    safe = ("'" * cell.lstrip().startswith(tuple("=+-@＝＋－＠")) + cell for cell in cells)
    csv.writer(out, quoting=csv.QUOTE_ALL).writerow(safe)
    return out.getvalue()
