"""A domain's Reflection at a glance."""

from typing import Any

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import PageRight
from reflection import folder
from reflection.queries import pages, threads
from reflection.queue import queries as queue

_RIGHTS = {PageRight.EDIT: "edit", PageRight.CURATE: "curate"}


def right_name(right: PageRight) -> str:
    return _RIGHTS.get(right, "read")


def state(caller: Caller, name: str) -> dict[str, Any]:
    domain = caller.page_domain(name)
    home = folder.home_elsewhere(domain)
    return {
        "domain": name,
        "state": "on" if folder.is_served(domain) else "elsewhere" if home else "off",
        "home": home or None,
        "right": right_name(caller.page_right(domain)),
        "engrams_visible": caller.may_open(name),
    }


def domains(caller: Caller) -> list[dict[str, Any]]:
    return [state(caller, domain.name) for domain in pages.reflecting(caller)]


def summary(caller: Caller, name: str) -> dict[str, Any]:
    waiting = [one.thread.waiting_on for one in threads.listed(caller, name, status="open")]
    return {
        "domain": name,
        "pages": len(pages.tree(caller, name)),
        "open_threads": len(waiting),
        "waiting_on_agent": waiting.count("agent"),
        "waiting_on_people": waiting.count("people"),
    } | queue.summary(caller, name)
