"""The fake's REST API: each route gives a status and the fields that matter, and the schema adds the rest."""

import re
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import jwt

from tests.fake_github.world import ROLES, Token, app_key

ROUTES = []


class Answer(Exception):
    """Ends a request early."""

    def __init__(self, status, message, headers=None):
        self.status, self.value, self.headers = (
            status,
            {"message": message, "documentation_url": ""},
            headers or {},
        )


def route(operation):
    verb, template = operation.split()
    pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template)
    pattern = re.sub(
        r"^/repos/.*?repo>\[\^/\]\+\)", r"/(?P<place>repos/[^/]+/[^/]+|repositories/\\d+)", pattern
    )

    def register(function):
        ROUTES.append((verb.upper(), re.compile(pattern), operation, function))
        return function

    return register


def check_jwt(github, request):
    try:
        claims = jwt.decode(
            request.secret,
            jwt.Key.load(app_key().public_key(), "RS256"),
            ["RS256"],
            issuer=str(github.app.id),
        )
    except jwt.PyJWTError:
        raise Answer(401, "A JSON web token could not be decoded") from None
    if claims["exp"] - claims["iat"] > 660:
        raise Answer(401, "'Expiration time' claim ('exp') is too far in the future")


def token_of(github, request):
    if request.secret in github.tokens:
        return github.tokens[request.secret]
    if request.secret or github.private_mode:
        raise Answer(401, "Bad credentials")
    return None


def may(token, repository, role="read", permission="contents"):
    if role == "read" and repository.visibility == "public":
        return True
    if token is None:
        return False
    if token.permissions is not None:
        granted = token.permissions.get(permission) in ("write", role)
        return repository.installed and token.user is repository.owner and granted
    held = repository.role(token.user) or ("read" if repository.visibility == "internal" else None)
    return bool(held) and ROLES.index(held) >= ROLES.index(role)


def located(github, request, place):
    kind, _, key = place.partition("/")
    for repository in github.repositories:
        if key.lower() == (repository.name.lower() if kind == "repos" else str(repository.id)):
            return repository
    if moved := github.former_names.get(key):
        path = request.path.replace(place, f"repositories/{moved.id}")
        raise Answer(
            301,
            "Moved Permanently",
            {"Location": f"{github.url}{path}?{urlencode(request.query)}".rstrip("?")},
        )
    raise Answer(404, "Not Found")


def visible(github, request, place):
    token, repository = token_of(github, request), located(github, request, place)
    if not may(token, repository, permission="metadata"):
        raise Answer(404, "Not Found")
    return token, repository


def repository_json(github, repository):
    return {
        "id": repository.id,
        "name": repository.short_name,
        "full_name": repository.name,
        "owner": repository.owner.json(),
        "private": repository.visibility != "public",
        "visibility": repository.visibility,
        "forks_count": repository.forks,
        "default_branch": "main",
        "url": f"{github.api_url}/repos/{repository.name}",
        "html_url": f"{github.url}/{repository.name}",
        "clone_url": f"{github.url}/{repository.name}.git",
    }


@route("get /app")
def app(github, request):
    check_jwt(github, request)
    it = github.app
    about = {"id": it.id, "slug": "crystalline", "name": "Crystalline", "client_id": it.client_id}
    return 200, about | {"permissions": it.permissions, "events": it.events}


@route("get /app/hook/config")
def hook(github, request):
    check_jwt(github, request)
    if not github.app.webhook_url:
        raise Answer(404, "Not Found")
    secret = {"secret": "********"} if github.app.webhook_secret else {}
    return 200, {"url": github.app.webhook_url, "content_type": "json", "insecure_ssl": "0", **secret}


@route("get /repos/{owner}/{repo}/installation")
def installation(github, request, place):
    check_jwt(github, request)
    repository = located(github, request, place)
    if not repository.installed:
        raise Answer(404, "Not Found")
    return 200, {
        "id": repository.owner.id,
        "app_id": github.app.id,
        "account": repository.owner.json(),
        "target_type": repository.owner.type,
        "permissions": github.app.granted,
        "events": github.app.events,
        "suspended_at": "2026-10-01T00:00:00Z" if github.app.suspended else None,
    }


@route("post /app/installations/{installation_id}/access_tokens")
def access_token(github, request, installation_id):
    check_jwt(github, request)
    owner = next(user for user in github.users.values() if user.id == int(installation_id))
    token = github.issue("ghs", Token(owner, permissions=github.app.granted))
    expires = (datetime.now(UTC) + timedelta(hours=1)).strftime("%Y-%m-%dT%H:%M:%SZ")
    return 201, {"token": token, "expires_at": expires, "permissions": github.app.granted}


@route("get /repos/{owner}/{repo}")
def repository(github, request, place):
    return 200, repository_json(github, visible(github, request, place)[1])


@route("get /repos/{owner}/{repo}/collaborators")
def collaborators(github, request, place):
    token, repository = visible(github, request, place)
    as_app = token and token.permissions is not None
    if not may(token, repository, "read" if as_app else "write", "metadata"):
        raise Answer(403, "Must have push access to view repository collaborators.")
    sees_teams = "members" in token.permissions if as_app else "read:org" in (token.scopes or "")
    owner = {repository.owner: "admin"} if repository.owner.type == "User" else {}
    people = list((owner | (repository.teams if sees_teams else {}) | repository.direct).items())
    size, page = min(100, int(request.query.get("per_page", 30))), int(request.query.get("page", 1))
    if page * size < len(people):
        following = urlencode(request.query | {"page": page + 1})
        request.reply_headers["Link"] = f'<{github.url}{request.path}?{following}>; rel="next"'
    return 200, [_collaborator(user, role) for user, role in people[(page - 1) * size : page * size]]


def _collaborator(user, role):
    """A role that is not one of GitHub's own is a custom role on top of write."""
    rank = ROLES.index(role if role in ROLES else "write")
    flags = {flag: rank >= at for at, flag in enumerate(["pull", "triage", "push", "maintain", "admin"])}
    return user.json() | {"role_name": role, "permissions": flags}


def _for_pulls(github, request, place, role="read"):
    token, repository = visible(github, request, place)
    if not may(token, repository, role, "pull_requests"):
        raise Answer(403, "Resource not accessible by integration")
    return repository


@route("get /repos/{owner}/{repo}/pulls")
def pulls(github, request, place):
    repository = _for_pulls(github, request, place)
    head = request.query.get("head", "").partition(":")[2]
    return 200, [
        pull for pull in repository.pulls if pull["state"] == "open" and head in ("", pull["head"]["ref"])
    ]


@route("post /repos/{owner}/{repo}/pulls")
def open_pull(github, request, place):
    repository, asked = _for_pulls(github, request, place, "write"), request.json
    taken = any(pull["state"] == "open" and pull["head"]["ref"] == asked["head"] for pull in repository.pulls)
    if taken or not repository.head(asked["head"]) or not repository.head(asked["base"]):
        raise Answer(422, "Validation Failed")
    number = len(repository.pulls) + 1
    pull = {
        "number": number,
        "state": "open",
        "title": asked["title"],
        "body": asked.get("body"),
        "merged": False,
    }
    pull |= {side: {"ref": asked[side]} for side in ("head", "base")}
    repository.pulls.append(pull | {"html_url": f"{github.url}/{repository.name}/pull/{number}"})
    return 201, repository.pulls[-1]


@route("get /repos/{owner}/{repo}/pulls/{pull_number}")
def pull(github, request, place, pull_number):
    found = _for_pulls(github, request, place).pulls[int(pull_number) - 1 :]
    if not found:
        raise Answer(404, "Not Found")
    return 200, found[0]


@route("patch /repos/{owner}/{repo}/pulls/{pull_number}")
def change_pull(github, request, place, pull_number):
    found = _for_pulls(github, request, place, "write").pulls[int(pull_number) - 1]
    found |= request.json
    return 200, found


def _signed_in(github, request):
    if not (token := token_of(github, request)):
        raise Answer(401, "Requires authentication")
    return token.user


@route("get /user")
def me(github, request):
    return 200, _profile(_signed_in(github, request))


@route("get /users/{username}")
def user(github, request, username):
    token_of(github, request)
    if not (found := github.users.get(username.lower())):
        raise Answer(404, "Not Found")
    return 200, _profile(found)


def _profile(user):
    return user.json() | {"email": user.email, "user_view_type": "private"}
