"""What the processes of one instance must have in common."""

from pathlib import Path

from django.db import connection
from django.utils.crypto import salted_hmac

from crystalline_web import config, files
from crystalline_web.errors import Conflict
from crystalline_web.serve.models import KeyCheck


def _proof() -> str:
    return salted_hmac("crystalline.key-check", "", algorithm="sha256").hexdigest()


def check_key() -> None:
    """With two keys, sign-ins would fail at random and what one process sealed another could not open."""
    if KeyCheck.objects.get_or_create(pk=1, defaults={"proof": _proof()})[0].proof != _proof():
        raise Conflict(
            f"this database belongs to another secret key than {config.state_dir() / 'secret.key'}; put the "
            "instance's key there, or, if it is lost, run `crystalline serve --adopt-key` once"
        )


def adopt_key() -> None:
    KeyCheck.objects.update_or_create(pk=1, defaults={"proof": _proof()})


def lock_file(role: str) -> Path:
    database = connection.settings_dict
    name = files.sha256(f"{database['HOST']} {database['NAME']}".encode())[:12]
    return config.state_dir() / f"{role}-{name}.lock"
