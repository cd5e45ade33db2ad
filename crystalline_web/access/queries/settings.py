"""Settings as they stand, with their secrets left out."""

import re
from typing import Any

from crystalline_web import config
from crystalline_web.access.caller import Caller
from crystalline_web.config_keys import SECRETS, SETTINGS, setting


def shown(caller: Caller, key: str | None = None) -> dict[str, dict[str, Any]]:
    """Each setting's value, and whether a variable, the file or the default gives it."""
    caller.require_admin()
    settings, rows = config.load(), {}
    for declared in [setting(key)] if key else SETTINGS.values():
        value = settings.get(declared.key)
        source = "default" if value == declared.default else "file"
        rows[declared.key] = {
            "value": "***" if value and declared.key in SECRETS else without_password(value),
            "source": declared.variable if declared.key in settings.overridden else source,
        }
    return rows


def ignored_keys(caller: Caller) -> list[str]:
    """What `config.yaml` says that is no setting, such as a slip in `read_only`."""
    caller.require_admin()
    return sorted(config.load().unread)


def without_password(value: Any) -> Any:
    return re.sub(r"(?<=://)[^/]*@", "***@", value) if isinstance(value, str) else value
