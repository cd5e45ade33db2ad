"""The address that the server listens on, and the names that it answers to there."""

import ipaddress
import socket

lazy import psutil

from crystalline_web.errors import Unavailable


def _parts(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    return host.strip("[]"), int(port)


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _everywhere(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_unspecified
    except ValueError:
        return False


def listen(address: str) -> socket.socket:
    host, port = _parts(address)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = (error.strerror or "").partition(" (while")[0].lower()
        raise Unavailable(
            f"cannot listen on {address}: {cause}; choose another address with --http"
        ) from None


def url(address: str) -> str:
    host, port = _parts(address)
    return f"http://{'127.0.0.1' if _everywhere(host) else _in_url(host)}:{port}"


def host_names(address: str) -> list[str]:
    """Listening everywhere means this machine's own name and addresses, never any name at all."""
    host, _ = _parts(address)
    if not _everywhere(host):
        return [_in_url(host)]
    families = (socket.AF_INET, socket.AF_INET6)
    own = [one.address for card in psutil.net_if_addrs().values() for one in card if one.family in families]
    return [socket.gethostname(), *(_in_url(one.partition("%")[0]) for one in (host, *own))]
