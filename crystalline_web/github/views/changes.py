"""A team domain's changes: what is not shared yet, the pull request, discarding, and conflicts."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.views.decorators.http import require_POST, require_safe

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.access.middleware import Request
from crystalline_web.errors import Conflict, Invalid
from crystalline_web.fluid.editing import form_view
from crystalline_web.fluid.errors import sentence
from crystalline_web.github import comparing, queries
from crystalline_web.github.actions import local, pull
from crystalline_web.github.actions import share as sharing
from crystalline_web.github.errors import GitHubError


@require_safe
def changes(request: Request, domain: str) -> HttpResponse:
    return _changes(request, domain)


def _changes(request: Request, domain: str, error: str = "") -> HttpResponse:
    status = queries.status_of(queries.edited_team_domain(request.caller, domain))
    unshared = [change for change in status["changes"] if not change["proposal"]]
    for proposal in status["proposals"]:
        proposal["changes"] = [one for one in status["changes"] if one["proposal"] == proposal["number"]]
    context = status | {"unshared": unshared, "error": error, "given": request.POST}
    return render(request, "github/changes.html", context | {"ticked": request.POST.getlist("files")})


@require_POST
def update(request: Request, domain: str) -> HttpResponse:
    answer = pull.update(request.caller, domain)
    for done in answer["domains"]:
        counts = f"Files updated: {len(done['pulled']):,}. Conflicts: {len(done['conflicts']):,}."
        messages.success(
            request, counts if done["pulled"] or done["conflicts"] else "Nothing is new on GitHub."
        )
    return redirect("changes", domain)


@require_POST
def share(request: Request, domain: str) -> HttpResponse:
    given = request.POST
    if not given.getlist("files"):
        return _changes(request, domain, "Tick the changes that you want to share.")
    try:
        answer = sharing.share_changes(
            request.caller,
            domain,
            title=given.get("title", ""),
            description=given.get("description", ""),
            files=given.getlist("files"),
        )
    except (Conflict, Invalid, GitHubError) as refusal:
        return _changes(request, domain, sentence(refusal.message))
    said = {
        "proposed": "Pull request #{} is open.",
        "updated": "Added to pull request #{}.",
        "pushed": "Pushed to GitHub.",
    }
    messages.success(
        request, said.get(answer["outcome"], "There was nothing to share.").format(answer.get("proposal"))
    )
    return redirect("changes", domain)


@require_POST
def withdraw(request: Request, domain: str, proposal: int) -> HttpResponse:
    sharing.withdraw_proposal(request.caller, domain, proposal)
    messages.success(request, f"Pull request #{proposal} is closed. Its changes are still here.")
    return redirect("changes", domain)


@form_view
def file(request: Request, domain: str, path: str) -> HttpResponse:
    """One file on both sides, with the way to discard it or settle it."""
    error, given = "", request.POST
    if request.method == "POST":
        try:
            return _decide(request, domain, path)
        except (Conflict, Invalid) as refusal:
            error = sentence(refusal.message)
    sides = queries.both_sides(request.caller, domain, path)
    mine, theirs = sides["mine"] or "", sides["theirs"] or ""
    context = sides | {"domain": domain, "error": error, "lines": comparing.lines(theirs, mine)}
    return render(request, "github/change.html", context | {"content": given.get("content", mine or theirs)})


def _decide(request: Request, domain: str, path: str) -> HttpResponse:
    decision, seen = request.POST.get("decision", ""), request.POST.get("checksum", "")
    if decision == "discard":
        local.discard_changes(request.caller, domain, [path], seen=seen)
        messages.success(request, f"The change to {path} is discarded.")
    else:
        content = request.POST.get("content", "") if decision == "merged" else None
        local.resolve_conflict(request.caller, domain, path, decision, content, seen=seen)
        messages.success(request, f"The conflict in {path} is resolved.")
    return redirect("changes", domain)


def beside_an_engram(caller: Caller, domain: DomainFacts, permalink: str) -> SafeString | None:
    if (found := queries.unshared(caller, domain, permalink)) is None:
        return None
    return render_to_string(
        "github/unshared.html", {"domain": domain.name, "path": found[0], "state": found[1]}
    )
