"""Several changes to one account at once, as a form or a PATCH makes them."""

from typing import Any

from crystalline_web.access.actions import accounts
from crystalline_web.access.actions.change import person
from crystalline_web.access.caller import Caller, locked
from crystalline_web.access.queries.accounts import account


def edit_account(caller: Caller, name: str, **wanted: Any) -> None:
    """All or nothing. What is None, or as it was, is left out of the change and of the log."""
    with locked(caller) as caller:
        caller.require_admin()
        now = account(caller, name := person(caller, name).name)
        new = {key: value for key, value in wanted.items() if value is not None and value != now.get(key)}
        if new.keys() & {"display", "email"}:
            accounts.set_profile(caller, name, display=(now | new)["display"], email=(now | new)["email"])
        if "password" in new:
            accounts.set_password(caller, name, new["password"])
        if "reflection" in new:
            accounts.set_reflection_level(caller, name, new["reflection"])
        if "role" in new:
            accounts.set_role(caller, name, new["role"])
        if "enabled" in new:
            accounts.set_enabled(caller, name, new["enabled"])
