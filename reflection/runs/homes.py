"""Where a domain's queue and lease are: on this machine, or on the connected server."""

from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, Protocol
from urllib.parse import quote

from crystalline_web.access.actions import leases
from crystalline_web.access.caller import Caller
from crystalline_web.errors import Refusal
from crystalline_web.remote import connection
from crystalline_web.remote.connection import Connection
from crystalline_web.remote.sides import Sides
from reflection.runs import actions, due, queries
from reflection.runs.actions import Begun, Ended, Held
lazy from crystalline_web.remote import client
lazy from reflection.runs import endpoint


class Home(Protocol):
    def status(self, domain: str, loop: str) -> dict[str, Any]: ...
    def take(self, domain: str, loop: str, runner: str) -> tuple[Held, str]:
        """The lease, and the credential for the agent."""

    def begin(self, held: Held, max_items: int, force: bool) -> Begun: ...
    def serving(self, credential: str) -> AbstractContextManager[str]: ...
    def beat(self, held: Held, log: str | None) -> int: ...
    def finish(self, held: Held, ending: str, note: str, log: str, share: bool) -> Ended: ...
    def release(self, held: Held) -> None: ...


class Here:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    @property
    def caller(self) -> Caller:
        return self._caller.refreshed()

    def status(self, domain: str, loop: str) -> dict[str, Any]:
        actions.expire_abandoned()
        return queries.status(self.caller, domain, loop)

    def take(self, domain: str, loop: str, runner: str) -> tuple[Held, str]:
        taken = leases.take_lease(self.caller, domain, loop, runner)
        return Held(domain, loop, taken.token), taken.credential

    def begin(self, held: Held, max_items: int, force: bool) -> Begun:
        return actions.begin(self.caller, held, max_items, force=force)

    def serving(self, credential: str) -> AbstractContextManager[str]:
        return endpoint.serving(credential)

    def beat(self, held: Held, log: str | None) -> int:
        return actions.beat(self.caller, held, log)

    def finish(self, held: Held, ending: str, note: str, log: str, share: bool) -> Ended:
        return actions.finish(self.caller, held, ending, note, log, share=share)

    def release(self, held: Held) -> None:
        leases.release_lease(self.caller, *held)


class Server:
    def __init__(self, server: Connection) -> None:
        self._server = server

    def _ask(self, method: str, domain: str, loop: str, below: str = "", **body: Any) -> Any:
        path = f"/domains/{quote(domain, safe='')}/leases/{loop}{below}"
        return client.request(self._server, method, path, body or None, slow=method == "POST")

    def sides(self) -> Sides:
        return Sides(self._server, client.offered(self._server)[1])

    def status(self, domain: str, loop: str) -> dict[str, Any]:
        return dict(self._ask("GET", domain, loop), server=self._server.url)

    def take(self, domain: str, loop: str, runner: str) -> tuple[Held, str]:
        taken = self._ask("POST", domain, loop, runner=runner)
        return Held(domain, loop, taken["token"]), taken["credential"]

    def begin(self, held: Held, max_items: int, force: bool) -> Begun:
        return Begun(
            **self._ask("POST", *held[:2], "/run", token=held.token, max_items=max_items, force=force)
        )

    def serving(self, credential: str) -> AbstractContextManager[str]:
        return nullcontext(f"{self._server.url}/mcp")

    def beat(self, held: Held, log: str | None) -> int:
        return int(self._ask("PUT", *held[:2], "/run", token=held.token, log=log)["calls"])

    def finish(self, held: Held, ending: str, note: str, log: str, share: bool) -> Ended:
        body = {"token": held.token, "ending": ending, "note": note, "log": log, "share": share}
        return Ended(**self._ask("POST", held.domain, held.loop, "/finish", **body))

    def release(self, held: Held) -> None:
        self._ask("DELETE", *held[:2], token=held.token)


def home_of(name: str, loop: str) -> Home:
    """The connected server has the domains that are not here, and the team domains whose home it is."""
    owner = Caller.owner()
    domain, server = owner.snapshot.domains.get(name), connection.load()
    if server and (domain is None or due.home_elsewhere(domain, loop).lower() == server.url.lower()):
        return Server(server)
    return Here(owner)


def name_at(home: Home, name: str) -> str:
    """What a domain is called at its home. The two sides of a connection may differ on that."""
    found = home.sides().there.get(name) if isinstance(home, Server) else None
    return found.name if found else name


def local_domains(loop: str) -> list[str]:
    return queries.runnable(Caller.owner(), loop)


def remote_domains(loop: str) -> list[str]:
    """Those on the connected server on which its account may run this loop, by their names here."""
    if not (server := connection.load()):
        return []
    here = Server(server).sides().names_here
    there = client.request(server, "GET", f"/runnable/{loop}", None)["domains"]
    names = (here.get(name, name) for name in there)
    return [name for name in names if isinstance(home_of(name, loop), Server)]


def let_go(home: Home, held: Held) -> None:
    """If even this fails, the lease goes stale by itself."""
    with suppress(Refusal):
        home.release(held)
