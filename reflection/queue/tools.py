"""The `reflect` tool, and the line on open items that follows the routing block."""

from typing import Annotated, Any

from django.dispatch import receiver

from crystalline_web.access.caller import Caller
from crystalline_web.mcp.describing import instructions_wanted
from crystalline_web.mcp.registry import tool
lazy from reflection.queue import queries


@tool("reads")
def reflect(
    caller: Caller,
    domains: Annotated[list[str] | None, "Only these domains. By default, all that you curate."] = None,
    kinds: Annotated[
        list[str] | None, "Only feedback, update or review items, or one `what` such as source_changed."
    ] = None,
    limit: int = 10,
    page: int = 1,
) -> dict[str, Any]:
    """What the Reflection's pages are waiting for: people's changes (feedback), changed and uncited engrams,
    the pact and files (update), and threads (review). Rows are grouped by section, the oldest first, and
    `guidance` says how to clear each. It changes nothing; call it again to see what is left.
    """
    return queries.reflect(caller, domains or (), kinds or (), page, limit)


@receiver(instructions_wanted)
def _open_items(caller: Caller, **_: Any) -> str:
    counts = ", ".join(f"{name}: {count}" for name, count in queries.counts(caller).items() if count)
    return f"Open Reflection items ({counts}). The `reflect` tool lists them." if counts else ""
