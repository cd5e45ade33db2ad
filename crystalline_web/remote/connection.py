"""Which server this machine is connected to, and what it last said. No Django: the session hook reads it."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from crystalline_web import config, files
from crystalline_web.errors import Invalid, Unreadable

FILES = _SERVER, _DOMAINS = "remote.json", "remote-domains.json"


class Connection(NamedTuple):
    url: str
    token: str

    def __repr__(self) -> str:
        return f"Connection({self.url!r})"


class Offered(NamedTuple):
    """One of the server's domains, as the connected account finds it."""

    name: str
    engrams: bool
    # Whether it has Reflection pages whose home is that server.
    pages: bool
    routing: list[str]
    # Its place on GitHub, by which it is known to be a domain that this machine pulls too.
    origin: str
    # Whether the account edits there, and so has queues to work on.
    edits: bool


def server_url(given: str) -> str:
    """The server's root, also from the address of its `/mcp`."""
    try:
        parts = urlsplit(given.strip())
        sound = (
            parts.scheme in ("http", "https")
            and parts.hostname
            and parts.port != 0
            and "@" not in parts.netloc
        )
    except ValueError:
        sound = False
    if not sound or parts.query:
        raise Invalid("give the server's address alone, such as https://knowledge.example.org")
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/').removesuffix('/mcp')}"


def checked_token(given: str) -> str:
    if not re.fullmatch(r"cmt_[\w-]+", token := given.removeprefix("\ufeff").strip(), re.ASCII):
        raise Invalid("that is not a token; one starts with cmt_, and your profile on the server makes it")
    return token


def load() -> Connection | None:
    """The variables come first. A stored token goes only to the server that it was stored for."""
    stored = _read(_SERVER)
    if not (named := os.environ.get("CRYSTALLINE_REMOTE_URL") or stored.get("url")):
        return None
    url = server_url(named)
    token = os.environ.get("CRYSTALLINE_REMOTE_TOKEN")
    if not token and (path := os.environ.get("CRYSTALLINE_REMOTE_TOKEN_FILE")):
        token = token_from(Path(path))
    if not (token := token or (stored.get("token") if stored.get("url") == url else None)):
        raise Invalid(
            f"there is no token for {url}; set CRYSTALLINE_REMOTE_TOKEN, or run `crystalline connect`"
        )
    return Connection(url, checked_token(token))


def token_from(path: Path) -> str:
    try:
        return checked_token(files.decode(path.read_bytes()))
    except OSError as error:
        raise Invalid(f"{path}: {error.strerror}") from None
    except Invalid as error:
        raise Invalid(f"{path}: {error.cause if isinstance(error, Unreadable) else error.message}") from None


def store(connection: Connection) -> None:
    _write(_SERVER, connection._asdict())


def forget() -> None:
    for name in FILES:
        (config.state_dir() / name).unlink(missing_ok=True)


def last_known(connection: Connection) -> list[Offered]:
    """While the server is away, this still tells which names are its own."""
    stored = _read(_DOMAINS)
    try:
        return [Offered(*row) for row in stored["domains"]] if stored["for"] == _digest(connection) else []
    except KeyError, TypeError:
        return []


def remember(connection: Connection, domains: Iterable[Offered]) -> None:
    if (domains := list(domains)) != last_known(connection):
        _write(_DOMAINS, {"for": _digest(connection), "domains": domains})


def _digest(connection: Connection) -> str:
    return files.sha256(" ".join(connection).encode())


def _read(name: str) -> dict[str, Any]:
    try:
        return dict(json.loads((config.state_dir() / name).read_bytes()))
    except FileNotFoundError, ValueError, TypeError:
        return {}


def _write(name: str, value: dict[str, Any]) -> None:
    files.write(config.state_dir() / name, json.dumps(value).encode(), mode=0o600)
