from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_delete, post_save


class AccessConfig(AppConfig):
    name = "crystalline_web.access"

    def ready(self) -> None:
        for model in ("accounts.Account", "accounts.Token", "domains.Domain", "access.Grant"):
            post_save.connect(_moved, model)
            post_delete.connect(_moved, model)


def _moved(update_fields: frozenset[str] | None = None, **_: Any) -> None:
    """No snapshot outlives a row that it was built from, even one saved from Django's shell."""
    from crystalline_web.access import epoch

    if update_fields != frozenset(["last_login"]):
        epoch.bump()
