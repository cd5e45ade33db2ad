"""The queue over the JSON API."""

from typing import Any

from ninja import Query

from crystalline_web.api.base import Request, router
from reflection.queue import queries


@router.get("/domains/{domain}/reflection/queue")
def queue(
    request: Request,
    domain: str,
    kinds: Query[list[str]] = [],  # noqa: B006
    page: int = 1,
    limit: int = 100,
) -> dict[str, Any]:
    """What the `reflect` tool gives, for one domain."""
    return queries.reflect(request.caller, [domain], kinds, page, limit)
