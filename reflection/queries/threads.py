"""Finding threads across a domain's pages."""

from typing import NamedTuple

from crystalline_web.access.caller import Caller
from crystalline_web.engrams import sql
from crystalline_web.errors import Invalid, NotFound
from reflection import projection
from reflection.format.content import Thread
from reflection.models import ThreadRow
from reflection.queries.pages import seen_pages


class Placed(NamedTuple):
    domain: str
    path: str
    thread: Thread


def no_such_thread(thread_id: str) -> NotFound:
    return NotFound(f"there is no thread {thread_id!r}")


def find(caller: Caller, domain: str, thread_id: str) -> Placed:
    rows = ThreadRow.objects.filter(page__domain=projection.served_domain(caller, domain).id)
    for seen in seen_pages(
        caller, set(rows.filter(thread=sql.storable(thread_id)).values_list("page", flat=True))
    ):
        if thread_id in seen.threads:
            return Placed(domain, seen.page.path, seen.threads[thread_id])
    raise no_such_thread(thread_id)


def listed(caller: Caller, domain: str | None, path: str | None = None, status: str = "all") -> list[Placed]:
    """Of one page, one domain, or all that the caller reads."""
    if status not in ("open", "resolved", "all"):
        raise Invalid(f"the status must be open, resolved or all, not {status!r}")
    if domain and path:
        pages = [projection.see(caller, domain, path)]
    else:
        rows = ThreadRow.objects.exclude(waiting_on="") if status == "open" else ThreadRow.objects.all()
        domains = [projection.served_domain(caller, domain)] if domain else caller.page_domains
        ids = rows.filter(page__domain__in=[one.id for one in domains]).values_list("page", flat=True)
        pages = list(seen_pages(caller, set(ids)))
    placed = (
        Placed(seen.domain.name, seen.page.path, thread) for seen in pages for thread in seen.threads.values()
    )
    return [one for one in placed if status in (one.thread.status, "all")]
