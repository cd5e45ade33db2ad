"""The inbox on other screens."""

from collections.abc import Iterable
from typing import Any

from django import template

from crystalline_web.access.middleware import Request
from reflection.inbox import queries
from reflection.inbox.lines import Line

register = template.Library()
_SHOWN = 5


@register.simple_tag
def unread_lines(request: Request, answered: Iterable[Any]) -> list[Line]:
    """For the home page, which lists the Review and the `answered` threads by itself. Mentions come first."""
    if not request.caller.account:
        return []
    listed = {(placed.domain, placed.path, placed.thread.id) for _, placed, *_ in answered}
    news = (
        line
        for line in queries.inbox(request.caller, unread=True)
        if line.kind != "review" and (line.domain, line.path, line.thread) not in listed
    )
    return sorted(news, key=lambda line: not line.personal)[:_SHOWN]
