"""The evolve queue over the JSON API."""

from typing import Any

from ninja import Query, Schema

from crystalline_web.api.base import Request, router
from crystalline_web.engrams.evolve import queries


class Wanted(Schema):
    domains: list[str] = []
    families: list[str] = []
    rules: list[str] = []
    min_priority: int = 0
    page: int = 1
    limit: int = 10


@router.get("/evolve")
def evolve(request: Request, wanted: Query[Wanted]) -> dict[str, Any]:
    """What the `evolve_engrams` tool gives."""
    return queries.evolve(request.caller, **wanted.dict())
