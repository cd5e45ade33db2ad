"""Settings, some of which decide who reads what."""

from collections.abc import Mapping
from typing import Any

from crystalline_web import config
from crystalline_web.access import snapshot
from crystalline_web.access.actions.change import audit, changing
from crystalline_web.access.caller import Caller
from crystalline_web.access.models import Epoch
from crystalline_web.config_keys import SECRETS, setting
from crystalline_web.errors import Forbidden

# An agent may give these keys the value that closes the server further, and the others here any value.
_CLOSING = {"auth.anonymous": False, "auth.mcp": True, "service.read_only": True}
_HARMLESS = ("github.poll_secs",)


def set_settings(caller: Caller, values: Mapping[str, Any]) -> None:
    """One that is refused leaves all as they were."""
    for key, value in values.items():
        _check(caller, key, value)
    for key, value in sorted(values.items(), key=lambda pair: pair[0] == "service.read_only"):
        set_setting(caller, key, value)


def _check(caller: Caller, key: str, value: Any) -> None:
    caller.require_admin()
    parsed = setting(key).default if value is None else setting(key).parse(value)
    closes = key in _CLOSING and parsed == _CLOSING[key]
    if key.startswith("runs.") and (caller.session or caller.door != "cli"):
        raise Forbidden(f"{key} decides which programs start; only 'crystalline config' changes it")
    if caller.session and (caller.snapshot.read_only or not (closes or key in _HARMLESS)):
        raise Forbidden(f"an agent cannot make that change to {key}; a person can, with 'crystalline config'")


def set_setting(caller: Caller, key: str, value: Any) -> None:
    """None returns it to its default."""
    with changing(caller) as caller:
        _check(caller, key, value)
        config.store(key, value)
        if value and (key in SECRETS or key == "database.url"):
            config.config_file().chmod(0o600)
        if key not in snapshot.SETTINGS:
            audit(caller, "setting", subject=key)
            return
        audit(caller, "setting", subject=key, value=config.load().get(key))
        state = Epoch.objects.get(pk=1)
        if key not in state.served:
            Epoch.objects.filter(pk=1).update(settings=state.settings | {key: config.load().get(key)})


def record_served_overrides() -> None:
    """Called as `serve` starts, so that commands without its variables still judge as it does."""
    settings = config.load()
    served = {key: settings.get(key) for key in snapshot.SETTINGS if key in settings.overridden}
    with changing(Caller.owner()):
        Epoch.objects.filter(pk=1).update(served=served)
