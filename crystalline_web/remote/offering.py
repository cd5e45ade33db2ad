"""The server's side: what a connected machine is told of the domains."""

from pkgutil import resolve_name

from crystalline_web import config, manifest
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import Right
from crystalline_web.remote.connection import Offered
from crystalline_web.remote.sides import place


def offered(caller: Caller) -> list[Offered]:
    settings, found = config.load(), []
    for domain in caller.page_domains:
        declared, engrams = manifest.load(domain.root), caller.may_open(domain.name)
        pages = resolve_name("reflection.folder:is_served")(domain)
        if engrams:
            origin, edits = place(domain.origin, settings), caller.right(domain) >= Right.EDITOR
            found.append(Offered(domain.name, True, pages, list(declared.routing), origin, edits))
        elif pages:
            found.append(Offered(domain.name, False, True, [], "", False))
    return found
