"""The frame that the tabs share."""

from typing import Any

from django.urls import reverse

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.access.middleware import Request
from crystalline_web.access.queries import readers

PAGE_SIZE = 50


def tabs(caller: Caller, domain: DomainFacts) -> list[tuple[str, str]]:
    """The labels and route names that are open to this caller."""
    manages, asks = caller.manages(domain), readers.may_ask(caller, domain)
    offered = (
        ("Members", "domain-settings", manages),
        ("Policies", "domain-policies", manages),
        ("Who reads this?", "domain-readers", asks),
        ("Yeses", "domain-yeses", asks),
    )
    return [(label, route) for label, route, is_open in offered if is_open]


def frame(request: Request, name: str) -> dict[str, Any]:
    domain = request.caller.page_domain(name)
    links = [(label, reverse(route, args=[name])) for label, route in tabs(request.caller, domain)]
    return {"domain": domain, "tabs": links}
