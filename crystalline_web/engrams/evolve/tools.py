"""The `evolve_engrams` tool."""

from typing import Annotated, Any

from crystalline_web.access.caller import Caller
from crystalline_web.engrams.evolve.rules import FAMILIES, RULES
from crystalline_web.mcp.registry import tool
lazy from crystalline_web.engrams.evolve import queries


@tool("reads")
def evolve_engrams(
    caller: Caller,
    domains: Annotated[list[str] | None, "Only these domains. By default, all that you may read."] = None,
    families: Annotated[list[str] | None, f"Of {', '.join(FAMILIES)}."] = None,
    rules: Annotated[list[str] | None, f"Of {', '.join(RULES)}."] = None,
    min_priority: Annotated[int, "From 0 to 100."] = 0,
    limit: int = 10,
    page: int = 1,
) -> dict[str, Any]:
    """Engrams that need upkeep, the most pressing first: past their dates, against their schema, with broken
    links or none, or with nearly the same title or tag as others. `guidance` says what to do about each.
    It changes nothing; call it again to see what is left.
    """
    return queries.evolve(caller, domains or (), families or (), rules or (), min_priority, page, limit)
