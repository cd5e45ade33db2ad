"""A picture of which domains' pages may draw on which domains."""

import math
from typing import NamedTuple

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from crystalline_web.access.middleware import Request
from crystalline_web.access.queries import readers
from crystalline_web.fluid.errors import admitted

# More than this makes a tangle, so the reader picks among them.
_MOST = 8
_RADIUS = 52


class Node(NamedTuple):
    name: str
    private: bool
    x: int
    y: int


@require_safe
def domain_map(request: Request) -> HttpResponse:
    caller = admitted(request)
    asked = request.GET.getlist("show")
    shown = [one for one in caller.engram_domains if not asked or one.name in asked][:_MOST]
    nodes = {
        one.name: Node(one.name, one.private, *_position(at, len(shown))) for at, one in enumerate(shown)
    }
    rows = [
        (page.name, [readers.explain(caller, page.name, source.name) for source in shown])
        for page in shown
        if readers.may_ask(caller, page)
    ]
    arrows = [
        _arrow(nodes[page], nodes[verdict["source_domain"]])
        for page, verdicts in rows
        for verdict in verdicts
        if verdict["allowed"] and verdict["source_domain"] != page
    ]
    choices = [one.name for one in caller.engram_domains] if len(caller.engram_domains) > _MOST else []
    half = max((abs(node.x) for node in nodes.values()), default=0) + _RADIUS + 8
    box = [-half, 0, 2 * half, max((node.y for node in nodes.values()), default=0) + _RADIUS + 8]
    context = {"nodes": nodes, "rows": rows, "arrows": arrows, "choices": choices, "box": box}
    return render(request, "reflection/domain_map.html", context | {"radius": _RADIUS, "most": _MOST})


def _position(at: int, count: int) -> tuple[int, int]:
    angle, reach = 2 * math.pi * at / count, 130 if count < 5 else 190
    return round(1.35 * reach * math.sin(angle)), round(60 + reach - reach * math.cos(angle))


def _arrow(start: Node, end: Node) -> list[int]:
    """From edge to edge, and a little to one side, so that an arrow back does not cover it."""
    length = math.dist((start.x, start.y), (end.x, end.y))
    along, across = (end.x - start.x) / length, (end.y - start.y) / length
    ends = ((start, _RADIUS + 4), (end, -_RADIUS - 6))
    points = ((node.x + along * gap - across * 6, node.y + across * gap + along * 6) for node, gap in ends)
    return [round(value) for point in points for value in point]
