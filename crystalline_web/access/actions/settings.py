"""Settings, some of which decide who reads what."""

from typing import Any

from crystalline_web import config
from crystalline_web.access import snapshot
from crystalline_web.access.actions.change import audit, changing
from crystalline_web.access.caller import Caller
from crystalline_web.access.models import Epoch
from crystalline_web.config_keys import SECRETS


def set_setting(caller: Caller, key: str, value: Any) -> None:
    """None returns it to its default."""
    with changing(caller) as caller:
        caller.require_admin()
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
