"""Who reads a repository, as far as GitHub will say."""

from typing import Any, NamedTuple

from crystalline_web.github import client
from crystalline_web.github.client import Remote
from crystalline_web.github.errors import GitHubError

# The base-role flags decide, because a role's name may be one that the organisation made up.
_LEVELS = (("admin", "manager"), ("maintain", "manager"), ("push", "editor"), ("pull", "viewer"))
_FORKED = (
    "it is a fork or has forks, whose readers can fetch its commits and are on no list, "
    "so its pages draw only on itself and on public repositories"
)


class Person(NamedTuple):
    id: int
    login: str
    level: str


class Readers(NamedTuple):
    """`people` is None when GitHub withholds the list; `gap` then says why, or who else may read.

    `failure` is what broke the list off: part of a list is no list, but the visibility is news by itself.
    """

    visibility: str
    people: list[Person] | None
    gap: str = ""
    failure: GitHubError | None = None


def fetch(remote: Remote) -> Readers:
    visibility = _visibility(remote)
    if missing := missing_right(remote):
        return Readers(visibility, None, missing)
    try:
        listed = remote.api.listing(f"{remote.path}/collaborators?affiliation=all")
    except GitHubError as error:
        if error.answer not in (403, 404) or remote.installation:
            return Readers(visibility, None, error.message, error)
        gap = "the connected token cannot list collaborators; its user needs write access to the repository"
        return Readers(visibility, None, gap)
    people = {
        user["id"]: Person(user["id"], user["login"], level) for user in listed if (level := _level(user))
    }
    owner = remote.facts["owner"]
    if owner["type"] == "User":
        people[owner["id"]] = Person(owner["id"], owner["login"], "manager")
    return Readers(visibility, list(people.values()), _FORKED * (visibility == "forked"))


def missing_right(remote: Remote) -> str:
    """Why a list would be refused, or would silently lack people; empty when nothing is missing."""
    in_organisation = remote.facts["owner"]["type"] != "User"
    if remote.installation:
        if in_organisation and "members" not in remote.installation["permissions"]:
            return "the App lacks the organisation permission Members (read), so it cannot see team members"
    elif remote.secrets.app_id:
        return "the App is not installed on the repository"
    elif not remote.token:
        return "no token is connected; run `crystalline connect github`"
    elif in_organisation and not {"read:org", "write:org", "admin:org"} & set(
        (remote.scopes or "").split(", ")
    ):
        return "an organisation's list needs the App, or a classic token with the scopes repo and read:org"
    return ""


def _level(user: dict[str, Any]) -> str | None:
    """Someone who is listed without flags reads at least."""
    flags = user.get("permissions") or {"pull": True}
    return next((level for flag, level in _LEVELS if flags.get(flag)), None)


def _visibility(remote: Remote) -> str:
    """`internal` and `forked` have readers whom no list names. So has whatever GitHub leaves unsaid."""
    stated = remote.facts.get("visibility")
    if stated == "private" or (
        not stated and remote.facts["private"] and remote.facts["owner"]["type"] == "User"
    ):
        return "forked" if remote.facts.get("fork") or remote.facts.get("forks_count") else "private"
    return "public" if not remote.facts["private"] and _open_to_visitors(remote) else "internal"


def _open_to_visitors(remote: Remote) -> bool:
    """An Enterprise host in private mode calls a repository public that only its own users read."""
    if remote.secrets.host == "github.com" or not remote.token:
        return True
    try:
        client.with_token(remote.secrets, "").get(remote.path)
    except GitHubError as error:
        if error.answer not in (302, 401, 403, 404):
            raise
        return False
    return True
