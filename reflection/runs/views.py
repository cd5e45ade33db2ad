"""Following runs in Fluid, and the engrams that need upkeep."""

from contextlib import suppress
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

from crystalline_web.access.actions.leases import LOOPS
from crystalline_web.access.middleware import Request
from crystalline_web.engrams.evolve import queries as evolve
from crystalline_web.engrams.evolve.rules import RULES
from crystalline_web.errors import Refusal
from crystalline_web.fluid.editing import number
from crystalline_web.fluid.errors import signed_in
from crystalline_web.markup.html.diff import word_diff
from reflection.runs import queries, schedule, wording

_PER_PAGE = 25
_TONES = {"running": "info", "done": "success", "stopped_at_cap": "warning", "nothing_due": ""}


def _shown(run: dict[str, Any]) -> dict[str, Any]:
    seconds = round((run["ended_at"] or run["started_at"]) - run["started_at"])
    took = f"{seconds // 60}\xa0min " * (seconds >= 60) + f"{seconds % 60}\xa0s"
    outcome = {"label": wording.OUTCOMES[run["outcome"]], "tone": _TONES.get(run["outcome"], "error")}
    return run | outcome | {"took": took if run["ended_at"] else "", "live": run["outcome"] == "running"}


@require_safe
@vary_on_headers("HX-Request")
def runs(request: Request, domain: str) -> HttpResponse:
    caller, page = signed_in(request), number(request.GET.get("page"))
    found, loops = queries.listed(caller, domain, page, _PER_PAGE), []
    # htmx refreshes only the list.
    for loop in () if request.htmx else LOOPS:
        # A loop that cannot run here, as with Reflection off, has no card.
        with suppress(Refusal):
            status = queries.status(caller, domain, loop)
            loops.append(status | {"said": wording.status(status), "by": schedule.acts_as(loop, domain)})
    context = {"domain": domain, "loops": loops, "runs": list(map(_shown, found["runs"]))}
    return render(
        request, "runs/runs.html", context | {"page": page, "more": page * _PER_PAGE < found["total"]}
    )


@require_safe
@vary_on_headers("HX-Request")
def run(request: Request, domain: str, run: int) -> HttpResponse:
    """While it goes, htmx asks for the steps after the last that it has, so that open ones stay open."""
    found = _shown(queries.read(signed_in(request), domain, run))
    after, count = number(request.GET.get("after"), 0), len(found["steps"])
    steps = found["steps"][after:]
    for section in (section for step in steps for section in step.get("sections", ())):
        section["html"] = word_diff(section["before"], section["after"])
    context = {"domain": domain, "run": found, "steps": steps, "count": count, "update": bool(request.htmx)}
    return render(request, "runs/update.html" if request.htmx else "runs/run.html", context)


@require_safe
def maintenance(request: Request, domain: str = "") -> HttpResponse:
    page, rule = number(request.GET.get("page")), request.GET.get("rule", "")
    found = evolve.evolve(
        signed_in(request), [domain] * bool(domain), rules=[rule] * bool(rule), page=page, limit=2 * _PER_PAGE
    )
    context = {
        "domain": domain,
        "rule": rule,
        "rules": [(name, one.label) for name, one in RULES.items()],
        "rows": [row | {"label": RULES[row["rule"]].label} for row in found["queue"]],
        "total": found["total"],
    }
    more = page * 2 * _PER_PAGE < found["total"]
    return render(request, "runs/maintenance.html", context | {"page": page, "more": more})
