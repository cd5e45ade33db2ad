"""Deciding which side answers a call.

Only the machine owner's attended sessions get here. A call on a local domain says no word to the server.
"""

import time
from collections.abc import Callable, Mapping
from typing import Any

from crystalline_web import manifest
from crystalline_web.access.caller import Caller
from crystalline_web.errors import Forbidden, Invalid, NotFound, Refusal
from crystalline_web.mcp import registry
from crystalline_web.remote import client, connection, copying, merging, naming
from crystalline_web.remote.connection import Connection
from crystalline_web.remote.sides import Sides

# Runs the tool on this machine, with some arguments changed.
Here = Callable[[Mapping[str, Any]], Any]

_PAGE_TOOLS = ("read_reflection", "write_reflection", "discuss", "reflect")
_QUEUES = ("reflect", "evolve_engrams")
# These are about a machine. Nobody who tidies a laptop means to change the team's server.
_MACHINE_TOOLS = ("add_domain", "remove_domain", "configure", "provision", "skills")
_FRESH_SECONDS = 10.0

_heard_at: dict[Connection, float] = {}


class Link:
    """One session's way to the server, for one call."""

    def __init__(self, caller: Caller, server: Connection) -> None:
        self.caller, self.server = caller, server
        self.agent = caller.session.agent if caller.session else ""
        self.sides = Sides(server, connection.last_known(server))
        self.trouble: Refusal | None = None

    def refresh(self, *, now: bool = False) -> None:
        if now or time.monotonic() - _heard_at.get(self.server, -_FRESH_SECONDS) >= _FRESH_SECONDS:
            try:
                connection.remember(self.server, client.offered(self.server)[1])
                _heard_at[self.server] = time.monotonic()
            except Refusal as refusal:
                self.trouble = refusal
            self.sides = Sides(self.server, connection.last_known(self.server))

    def ask(self, tool: str, arguments: Mapping[str, Any]) -> Any:
        if self.trouble:
            raise self.trouble
        here = {theirs: ours for theirs, ours in self.sides.names_here.items() if theirs != ours}
        sent = naming.renamed(dict(arguments), {ours: theirs for theirs, ours in here.items()})
        writes = registry.tools()[tool].effect != "reads"
        return naming.renamed(client.call(self.server, self.agent, tool, sent, writes=writes), here)

    def call(self, tool: str, given: Mapping[str, Any], here: Here) -> Any:
        pages = tool in _PAGE_TOOLS
        named = {given[key] for key in ("domain", "destination_domain") if given.get(key)}
        referred = naming.referred_to([given.get("identifier"), given.get("anchor")])
        cited = naming.referred_to(given.get("sources"))
        if tool == "add_domain" or (tool in _MACHINE_TOOLS and not named):
            return here({})
        if not named and tool in merging.TOOLS:
            return self._gathered(tool, given, here)
        self._learn(named | referred | cited, pages)
        named |= {name for name in referred if name in self.sides.there or name in self.sides.local}
        there = {name for name in named if self.sides.holds(name, pages=pages)}
        if not there:
            self._refuse_sources({name for name in cited if self.sides.holds(name, pages=False)})
            return self._local(tool, given, here, named)
        if tool in _MACHINE_TOOLS:
            raise Forbidden(f"{min(there)} is on {self.server.url}, and {tool} works on this machine alone")
        if (named - there) & self.sides.local:
            raise Invalid(f"{min(there)} is on {self.server.url}; read on one side, then write on the other")
        self._refuse_sources((cited & self.sides.local) - self.sides.there.keys())
        if tool == "write_reflection":
            copying.check(self.caller, self.sides, given, self.ask)
        return self.ask(tool, given)

    def _learn(self, names: set[str], pages: bool) -> None:
        domains = self.caller.snapshot.domains
        if any(name not in domains or (pages and domains[name].origin) for name in names):
            self.refresh(now=bool(names - self.sides.local - self.sides.there.keys()))

    def _refuse_sources(self, names: set[str]) -> None:
        if names:
            raise Invalid(
                f"{min(names)} and this page are on different sides of the connection to {self.server.url}, "
                "so the page cannot cite it; leave out the source and every sentence drawn from it"
            )

    def _local(self, tool: str, given: Mapping[str, Any], here: Here, named: set[str]) -> Any:
        try:
            return here({})
        except NotFound as missing:
            if tool == "read_engram" and not named and (found := self._read_there(given)):
                return found
            if self.trouble and not (named and named <= self.sides.local):
                raise NotFound(f"{missing.message} (on this machine; {self.trouble.message})") from None
            raise

    def _read_there(self, given: Mapping[str, Any]) -> Any:
        self.refresh()
        try:
            found = self.ask("read_engram", given)
        except Refusal as refusal:
            if refusal.status in (401, 503):
                self.trouble = refusal
            elif refusal.status != 404:
                raise
            return None
        # For a domain that is pulled here, the local copy is the one that counts.
        return None if naming.referred_to(found["url"]) & self.sides.local else found

    def _gathered(self, tool: str, given: Mapping[str, Any], here: Here) -> Any:
        pages, wanted = tool in _PAGE_TOOLS, list(given.get("domains") or ())
        self._learn(set(wanted), pages) if wanted else self.refresh(now=tool == "list_domains")
        there = [name for name in wanted if self.sides.holds(name, pages=pages)]
        local = [name for name in wanted if name not in there]
        if wanted and not local:
            return self.ask(tool, given)
        there = there if wanted else self._scope(tool)
        if not there and (wanted or not self.trouble) and tool != "list_domains":
            return here({})
        scoped: Here = (lambda changes: here({**changes, "domains": local})) if wanted else here
        try:
            return merging.gathered(tool, given, scoped, self.ask, self.sides, there)
        except client.Relayed as refusal:
            # A domain that the account lost within the last seconds is not a fault of this call.
            if wanted or refusal.status != 404:
                raise
        self.refresh(now=True)
        there = self._scope(tool)
        return merging.gathered(tool, given, here, self.ask, self.sides, there) if there else here({})

    def _scope(self, tool: str) -> list[str]:
        held = self.sides.held(pages=tool in _PAGE_TOOLS)
        return [name for name in held if tool not in _QUEUES or self.sides.there[name].edits]

    def read_resource(self, uri: str) -> registry.Content | None:
        """None for an address on this machine."""
        self._learn(named := naming.referred_to(uri) if uri.startswith("crystalline:") else set(), False)
        if not any(self.sides.holds(name, pages=False) for name in named):
            return None
        names = {ours: theirs for theirs, ours in self.sides.names_here.items() if theirs != ours}
        data, mime_type = client.resource(self.server, self.agent, naming.renamed(uri, names, "uri"))
        return registry.Content(data, mime_type)

    def routes(self) -> tuple[list[tuple[str, manifest.Manifest]], list[str]]:
        """For the instructions: the server's routes, and the domains of which only pages are read."""
        self.refresh(now=True)
        return self.sides.routes(), [name for name, one in self.sides.there.items() if not one.engrams]
