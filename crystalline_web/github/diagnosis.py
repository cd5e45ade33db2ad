"""What is missing for access to follow GitHub, and how to supply it. This asks GitHub."""

import shutil
from collections.abc import Iterator
from typing import Any

from crystalline_web import config
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts, Repo
from crystalline_web.doctor import Finding, Scope
from crystalline_web.domains.models import Repository
from crystalline_web.errors import Refusal
from crystalline_web.github import client, credentials, queries
from crystalline_web.github.actions import repositories, webhooks
from crystalline_web.github.credentials import Credentials
from crystalline_web.github.errors import GitHubError

WEBHOOK_PATH = "/api/v1/github/webhook"
_PERMISSIONS = {
    "metadata": ("read", "the repository permission Metadata (read), to list collaborators"),
    "contents": ("write", "the repository permission Contents (read and write), to pull and back up"),
    "pull_requests": ("write", "the repository permission Pull requests (read and write), to share changes"),
    "members": ("read", "the organisation permission Members (read), to see who reads through a team"),
}


def examine(caller: Caller, domains: list[DomainFacts] | None = None) -> dict[str, Any]:
    """The App and each repository as GitHub sees them now, with every problem as a sentence."""
    caller.require_admin()
    secrets = credentials.load()
    report: dict[str, Any] = {"host": secrets.host, "app_id": secrets.app_id, "app": None, "problems": []}
    report |= {"token": bool(secrets.token), "sign_in": secrets.offers_sign_in, "repositories": []}
    app = None
    if secrets.app_id:
        try:
            app = client.as_app(secrets).get("/app").value
            report["app"] = app["name"]
            report["problems"] += _app_problems(secrets, app)
        except Refusal as error:
            wrong = isinstance(error, GitHubError) and error.answer in (401, 404)
            report["problems"].append(
                f"{secrets.host} has no App {secrets.app_id} with this private key"
                if wrong
                else error.message
            )
            return report
    for repo in {
        domain.repo.id: domain.repo for domain in domains or caller.engram_domains if domain.repo
    }.values():
        found = list(_repository_problems(repo, app))
        row = Repository.objects.get(pk=repo.id)
        report["problems"] += [
            f"{row}: {problem}" for problem in dict.fromkeys([*found, row.problem]) if problem
        ]
        count = row.collaborators.count() if row.listed_at else None
        report["repositories"].append(
            {"name": str(row), "visibility": row.visibility or None, "collaborators": count}
        )
    return report


def _lacking(granted: dict[str, str], *, members: bool) -> Iterator[str]:
    for name, (level, what) in _PERMISSIONS.items():
        if granted.get(name) not in (level, "write", "admin") and (members or name != "members"):
            yield what


def _app_problems(secrets: Credentials, app: dict[str, Any]) -> Iterator[str]:
    yield from (f"the App lacks {what}" for what in _lacking(app["permissions"], members=False))
    for event in ("push", *webhooks.READER_EVENTS):
        if event not in app["events"]:
            yield f"the App does not subscribe to the event {event}"
    if not secrets.client_id or not secrets.client_secret:
        missing = "--client-secret" if secrets.client_id else "--client-id and --client-secret"
        yield f"nobody can sign in with GitHub; give {missing} to `crystalline github app set`"
    if not secrets.webhook_secret:
        yield "every webhook is refused; give --webhook-secret to `crystalline github app set`"
    yield from _webhook_problems(secrets)


def _webhook_problems(secrets: Credentials) -> Iterator[str]:
    if not (public := config.load().get("service.public_url")):
        yield "the setting service.public_url is missing, so GitHub cannot be told where to send webhooks"
        return
    try:
        hook = client.as_app(secrets).get("/app/hook/config").value
    except GitHubError as error:
        if error.answer != 404:
            raise
        hook = {}
    if hook.get("url") != public + WEBHOOK_PATH:
        yield f"the App's webhook URL must be {public}{WEBHOOK_PATH}, and is {hook.get('url') or 'not set'}"
    if hook and not hook.get("secret"):
        yield "the App has no webhook secret on GitHub, so its webhooks come unsigned and are refused"


def _repository_problems(repo: Repo, app: dict[str, Any] | None) -> Iterator[str]:
    try:
        remote = repositories.refresh(repo.id)
    except Refusal as error:
        yield error.message
        return
    if not (app and remote.installation):
        return
    in_organisation = remote.facts["owner"]["type"] != "User"
    asked = set(_lacking(app["permissions"], members=in_organisation))
    for what in _lacking(remote.installation["permissions"], members=in_organisation):
        if what not in asked:
            yield f"its owner has yet to accept {what}, in the installation's settings on GitHub"
    for event in webhooks.ORGANISATION_EVENTS if in_organisation else ():
        if event not in app["events"]:
            yield f"the App does not subscribe to the event {event}"


def summary(report: dict[str, Any]) -> Iterator[str]:
    if report["app_id"]:
        yield f"App {report['app'] or report['app_id']} on {report['host']}"
    else:
        token = "a token is connected" if report["token"] else "no token is connected"
        yield f"no App on {report['host']}, so access does not follow GitHub; {token}"
    for one in report["repositories"]:
        count = "unknown" if one["collaborators"] is None else f"{one['collaborators']:,}"
        yield f"{one['name']}: {one['visibility'] or 'never reached'}, collaborators: {count}"


def findings(scope: Scope) -> Iterator[Finding]:
    """The section of `crystalline doctor`. An instance that does not use GitHub has none."""
    caller = Caller.owner()
    domains = [domain for domain in caller.engram_domains if domain.repo and scope.covers(domain.name)]
    if not (domains or (caller.snapshot.has_app and not scope.domain)):
        return
    if not shutil.which("git"):
        yield Finding("error", "git is not installed, and team domains need it")
    report = examine(caller, domains)
    yield from (Finding("info" if report["problems"] else "ok", line) for line in summary(report))
    yield from (
        Finding("error" if report["app_id"] else "warning", problem) for problem in report["problems"]
    )
    for problem in queries.problems(domains):
        if not any(said.endswith(problem.cause) for said in report["problems"]):
            yield Finding("warning", str(problem))
