"""Runs have no tool of their own. They listen to the others."""

from typing import Any

from django.dispatch import receiver

from crystalline_web.access.caller import Caller
from crystalline_web.engrams.queries.aside import aside_wanted
from crystalline_web.mcp.calls import tool_called
lazy from reflection.runs import evidence


@receiver(tool_called)
def _record(caller: Caller, tool: str, arguments: Any, answer: Any, **_: Any) -> None:
    if caller.session and caller.session.credential:
        evidence.record_call(caller, tool, arguments, answer)


@receiver(aside_wanted)
def _aside(caller: Caller, **_: Any) -> list[str]:
    return evidence.live_runs(caller).values_list("aside", flat=True).first() or []
