"""The sidebar. An app adds to it from its `urls.py`:

    @navigation.account(order=10)
    def _profile(caller: Caller) -> Link | None:
        return Link("Profile", "/profile", "user-circle")

These functions run on every page, so they ask the Caller and never the database.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import quote

from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.access.middleware import Request


class Link(NamedTuple):
    label: str
    href: str
    # The name of one of the Heroicons.
    icon: str = "chevron-right"
    # Fetched after the page has loaded; it answers with a number, or with nothing.
    count_url: str = ""


class Place[Provider: Callable[..., Any]]:
    def __init__(self) -> None:
        self._providers: list[tuple[int, Provider]] = []

    def __call__(self, order: int) -> Callable[[Provider], Provider]:
        def add(provider: Provider) -> Provider:
            self._providers = sorted([*self._providers, (order, provider)], key=lambda one: one[0])
            return provider

        return add

    def collect(self, *arguments: object) -> tuple[Any, ...]:
        return tuple(found for _, provider in self._providers if (found := provider(*arguments)))


main: Place[Callable[[Caller], Link | None]] = Place()
account: Place[Callable[[Caller], Link | None]] = Place()
# Below the name of the domain that the URL's `domain` argument names: first links, then HTML.
domain: Place[Callable[[Caller, DomainFacts], Link | None]] = Place()
panel: Place[Callable[[Request, DomainFacts], SafeString | None]] = Place()

_PANEL = "<!--panel-->"


def sidebar(request: Request) -> SafeString:
    caller = request.caller
    name = request.resolver_match.kwargs.get("domain") if request.resolver_match else None
    current = next((one for one in caller.page_domains if one.name == name), None)
    links = main.collect(caller)
    own = domain.collect(caller, current) if current else ()
    here = quote(request.path)
    active = next((one.href for one in (*links, *own) if f"{here}/".startswith(f"{one.href}/")), "")
    domains = tuple((one.name, one.private, one is current) for one in caller.page_domains)
    panels = "".join(panel.collect(request, current)) if current else ""
    return mark_safe(_sidebar(links, domains, own, active).replace(_PANEL, panels))


@lru_cache(maxsize=512)
def _sidebar(
    links: tuple[Link, ...], domains: tuple[tuple[str, bool, bool], ...], own: tuple[Link, ...], active: str
) -> str:
    context = {"links": links, "domains": domains, "own": own, "active": active}
    return render_to_string("fluid/sidebar.html", context)


@lru_cache(maxsize=64)
def menu(links: tuple[Link, ...]) -> SafeString:
    return render_to_string("fluid/links.html", {"links": links})
