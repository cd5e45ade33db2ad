"""Which domain is on which side, and what each of the server's is called here. No Django."""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from crystalline_web import config, manifest
from crystalline_web.errors import Invalid
from crystalline_web.remote import connection
from crystalline_web.remote.connection import Connection, Offered


def place(origin: config.Origin | None, settings: config.Config) -> str:
    """A team domain's identity, the same on every machine that pulls it."""
    host = urlsplit(settings.get("github.api_url")).netloc.lower()
    return f"{host}/{origin.repo.lower()}/{origin.path}@{origin.branch}" if origin else ""


class Sides:
    """A team domain that both sides have goes by its local name. Another that shares a local domain's name
    is called `name.host` here.
    """

    def __init__(self, server: Connection, offered: Iterable[Offered]) -> None:
        settings = config.load()
        self.server = server
        self.local = settings.domains.keys()
        pulled = {
            place(entry.origin, settings): name for name, entry in settings.domains.items() if entry.origin
        }
        host = re.sub(r"[^\w.-]", "", urlsplit(server.url).hostname or "")
        offered = list(offered)
        taken = {*self.local, *(one.name for one in offered)}
        # By the name that each has here.
        self.there: dict[str, Offered] = {}
        for one in offered:
            name = pulled.get(one.origin, one.name)
            if name in self.local and one.origin not in pulled:
                while name in taken:
                    name = f"{name}.{host}"
                taken.add(name)
            self.there[name] = one
        self.names_here = {one.name: name for name, one in self.there.items()}

    def holds(self, name: str, *, pages: bool) -> bool:
        """Whether it is the server that answers for a domain's pages, or for its engrams."""
        one = self.there.get(name)
        return one is not None and (name not in self.local or (pages and one.pages))

    def held(self, *, pages: bool) -> list[str]:
        readable = (name for name, one in self.there.items() if (one.pages if pages else one.engrams))
        return [name for name in readable if self.holds(name, pages=pages)]

    def routes(self) -> list[tuple[str, manifest.Manifest]]:
        """For the routing block: the domains whose engrams only the server has."""
        found = ((name, self.there[name]) for name in self.held(pages=False))
        return [
            (name, manifest.Manifest(when_to_use=tuple(one.routing), reflection=one.pages))
            for name, one in found
        ]


def last_routes() -> list[tuple[str, manifest.Manifest]]:
    """For the session hook, which waits for no server. A tool call tells of a broken connection."""
    try:
        server = connection.load()
    except Invalid:
        return []
    return Sides(server, connection.last_known(server)).routes() if server else []
