"""The secrets for GitHub: from variables, else from a file that only its owner can read.

The file keeps them by API address, so pointing `github.api_url` elsewhere sends no secret there.
"""

import json
import os
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from crystalline_web import config, files
from crystalline_web.errors import Invalid

if TYPE_CHECKING:
    import jwt

VARIABLES = {
    "token": "CRYSTALLINE_GITHUB_TOKEN",
    "private_key": "CRYSTALLINE_GITHUB_APP_PRIVATE_KEY",
    "webhook_secret": "CRYSTALLINE_GITHUB_APP_WEBHOOK_SECRET",
    "client_id": "CRYSTALLINE_GITHUB_APP_CLIENT_ID",
    "client_secret": "CRYSTALLINE_GITHUB_APP_CLIENT_SECRET",
}


@dataclass(frozen=True)
class Credentials:
    api_url: str
    app_id: int | None = None
    client_id: str = ""
    client_secret: str = field(default="", repr=False)
    private_key: str = field(default="", repr=False)
    webhook_secret: str = field(default="", repr=False)
    token: str = field(default="", repr=False)

    @property
    def web_url(self) -> str:
        """Where people and git reach this GitHub."""
        address = urlsplit(self.api_url)
        if address.path.endswith("/api/v3"):
            return self.api_url.removesuffix("/api/v3")
        return address._replace(netloc=address.netloc.removeprefix("api.")).geturl()

    @property
    def host(self) -> str:
        return urlsplit(self.web_url).netloc.lower()

    @property
    def offers_sign_in(self) -> bool:
        return bool(self.client_id and self.client_secret)


def load() -> Credentials:
    settings = config.load()
    api_url = settings.get("github.api_url")
    stored = _stored().get(api_url, {})
    secrets = {
        name: os.environ.get(variable, "").strip() or stored.get(name, "")
        for name, variable in VARIABLES.items()
    }
    return Credentials(api_url, settings.get("github.app_id"), **secrets)


def store(**secrets: str) -> None:
    """Keep these secrets for the configured GitHub; an empty one is forgotten."""
    from filelock import FileLock

    api_url = config.load().get("github.api_url")
    with FileLock(config.state_dir() / "github.lock"):
        stored = _stored()
        stored[api_url] = {
            name: value for name, value in (stored.get(api_url, {}) | secrets).items() if value
        }
        files.write(_file(), json.dumps(stored, indent=2).encode(), mode=0o600)


@lru_cache(maxsize=2)
def signing_key(pem: str) -> jwt.Key:
    """The App's key, parsed once, because checking an RSA key costs more than signing with it."""
    import jwt

    try:
        # A variable often holds the key on one line, with its line breaks spelled out.
        key = jwt.Key.load(pem.replace("\\n", "\n"), "RS256")
        jwt.encode({}, key, "RS256")
    except jwt.PyJWTError, ValueError, TypeError, AttributeError:
        raise Invalid("the App's private key is not the unencrypted .pem that GitHub generates") from None
    return key


def _file() -> Path:
    return config.state_dir() / "github.json"


def _stored() -> dict[str, dict[str, str]]:
    try:
        return dict(json.loads(files.read(_file()) or b"{}"))
    except ValueError, TypeError:
        raise Invalid(f"{_file()} is damaged; delete it and set the GitHub secrets again") from None
