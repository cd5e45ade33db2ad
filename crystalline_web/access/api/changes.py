"""What the routes that change access share: `?dry_run=true`."""

from collections.abc import Callable

from crystalline_web.access import impact
from crystalline_web.access.caller import Caller
from crystalline_web.api.base import Answer


def carry_out(caller: Caller, change: impact.Change, dry_run: bool, answer: Callable[[], Answer]) -> Answer:
    if dry_run:
        return {"dry_run": True, "impact": impact.rehearse(caller, change).as_dict()}
    change(caller)
    return answer()
