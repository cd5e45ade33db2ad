"""GitHub users and accounts. They are tied by numeric id, never by login or email."""

import itertools
import re
import time
from typing import NamedTuple

from crystalline_web.access.actions import accounts
from crystalline_web.access.actions.change import audit
from crystalline_web.access.caller import Caller, locked
from crystalline_web.access.facts import Heard, Repo
from crystalline_web.accounts.models import Account
from crystalline_web.errors import Conflict, Forbidden, Invalid, NotFound, Unauthenticated
from crystalline_web.github import client, credentials
from crystalline_web.github.actions import repositories
from crystalline_web.github.errors import GitHubError
from crystalline_web.github.models import Applicant

_DOOR = "sign-in"
_PATIENCE_SECS = 8


class User(NamedTuple):
    id: int
    login: str
    display: str = ""


def sign_in(user: User) -> Account | None:
    """The account of a user whom GitHub has vouched for; None while they wait for an admin."""
    repositories.check_host()
    if not Account.objects.filter(github_id=user.id).exists():
        welcome = _collaborates(user)
        with locked(Caller.owner(_DOOR)) as caller:
            if not welcome:
                Applicant.objects.update_or_create(
                    github_id=user.id, defaults={"login": user.login, "display": user.display[:120]}
                )
                return None
            if not Account.objects.filter(github_id=user.id).exists():
                _create(caller, user, "viewer")
    Account.objects.filter(github_id=user.id).update(github_login=user.login)
    account = Account.objects.get(github_id=user.id)
    if not account.is_active:
        raise Forbidden("your account is disabled; ask an admin")
    return account


def _collaborates(user: User) -> bool:
    """Whether the repository of a shared domain lists them now. The likely ones are asked first."""

    def shared() -> dict[Repo, Heard]:
        world = Caller.owner(_DOOR).snapshot
        return {
            one.repo: world.heard[one.repo.id]
            for one in world.domains.values()
            if one.repo and not one.private
        }

    began, repos = time.time(), shared()
    for repo in sorted(repos, key=lambda repo: (user.id not in repo.collaborators, repos[repo].seen_at)):
        repositories.refresh_quietly([repo.id])
        if any(heard.listed_at >= began and user.id in one.collaborators for one, heard in shared().items()):
            return True
        if time.time() - began > _PATIENCE_SECS:
            break
    return False


def _create(caller: Caller, user: User, role: str) -> str:
    """A login that is also an account's name says nothing of who they are, so they get another name."""
    plain = re.sub(r"[^a-z0-9_-]", "", user.login.lower()).lstrip("_-")[:48] or "user"
    names = itertools.chain([plain, f"{plain}-github"], (f"{plain}-github-{n}" for n in itertools.count(2)))
    name = next(name for name in names if not caller.snapshot.account(name) and name not in accounts.RESERVED)
    accounts.add_account(caller, name, role=role, display=user.display[:120])
    _link(caller, name, user)
    return name


def _link(caller: Caller, name: str, user: User) -> None:
    repositories.check_host()
    accounts.link_github(caller, name, user.id, user.login)
    Applicant.objects.filter(github_id=user.id).delete()


def link_own(caller: Caller, user: User) -> None:
    """Link the signed-in account to the user whom GitHub has just vouched for."""
    with locked(caller) as caller:
        if not caller.account or not caller.identified:
            raise Unauthenticated("sign in first")
        if caller.account.github_id not in (None, user.id):
            raise Conflict("your account is linked to another GitHub user; unlink that one first")
        _link(Caller.owner(_DOOR), caller.account.name, user)


def link(caller: Caller, name: str, login: str) -> User:
    """An admin vouches that this account, an agent's for one, is that GitHub user."""
    caller.require_admin()
    user = _look_up(caller, login.strip().removeprefix("@"))
    with locked(caller) as caller:
        _link(caller, name, user)
    return user


def _look_up(caller: Caller, login: str) -> User:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,99}(\[bot\])?", login, re.ASCII):
        raise Invalid(f"{login!r} is not a GitHub login")
    secrets = credentials.load()
    repo = next((domain.repo for domain in caller.engram_domains if domain.repo), None)
    api = repositories.reach(repo.id).api if repo else client.with_token(secrets, secrets.token)
    try:
        found = api.get(f"/users/{login}").value
    except GitHubError as error:
        raise NotFound(f"{secrets.host} has no user {login}") if error.answer == 404 else error from None
    if found["type"] == "Organization":
        raise Invalid(f"{login} is an organisation, and only a user can be linked")
    return User(found["id"], found["login"])


def unlink(caller: Caller, name: str) -> None:
    with locked(caller) as caller:
        target = accounts.own_or_any(caller, name)
        if target == caller.account and not Account.objects.get(pk=target.id).has_usable_password():
            raise Conflict("GitHub is your only way to sign in; set a password before you unlink it")
        accounts.link_github(caller, name, None)


def admit(caller: Caller, who: str, *, role: str = "viewer", account: str = "") -> str:
    """Give someone who waits a new account, or one that exists, and tell its name."""
    with locked(caller) as caller:
        waiting = _applicant(caller, who)
        user = User(waiting.github_id, waiting.login, waiting.display)
        if not account:
            return _create(caller, user, role)
        _link(caller, account, user)
        return account


def dismiss(caller: Caller, who: str) -> None:
    with locked(caller) as caller:
        waiting = _applicant(caller, who)
        waiting.delete()
        audit(caller, "github.dismiss", subject=waiting.login, github_id=waiting.github_id)


def _applicant(caller: Caller, who: str) -> Applicant:
    """`who` is a login, or `#` and an id: a login that changed hands can be on the list twice."""
    caller.require_admin()
    by_id = re.fullmatch(r"#([0-9]{1,18})", who)
    found = list(Applicant.objects.filter(**{"github_id": by_id[1]} if by_id else {"login__iexact": who}))
    if not found:
        raise NotFound(f"nobody named {who!r} is waiting")
    if len(found) > 1:
        raise Conflict(
            f"several users were named {who}; give one of {', '.join(f'#{one.github_id}' for one in found)}"
        )
    return found[0]
