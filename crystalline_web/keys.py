"""The instance's secret key, made at first start."""

import secrets

lazy from filelock import FileLock

from crystalline_web import config, files


def secret_key() -> str:
    path = config.state_dir() / "secret.key"
    if not path.exists():
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                files.write(path, secrets.token_urlsafe(48).encode(), mode=0o600)
    return path.read_text().strip()
