"""Giving the instance its token or its App. Nothing is kept that GitHub has not accepted."""

from dataclasses import replace

from crystalline_web.access.actions.change import audit
from crystalline_web.access.actions.settings import set_setting
from crystalline_web.access.caller import Caller
from crystalline_web.errors import Invalid
from crystalline_web.github import client, credentials
from crystalline_web.github.actions import repositories
from crystalline_web.github.errors import GitHubError


def connect(caller: Caller, token: str) -> str:
    """Keep a personal token, and tell whose it is."""
    caller.require_admin()
    secrets, token = credentials.load(), token.strip().removeprefix("\ufeff")
    if not (token.isascii() and token.replace("_", "").replace("-", "").replace(".", "").isalnum()):
        raise Invalid("that is not a GitHub token; give the token alone, with nothing around it")
    try:
        login = str(client.with_token(secrets, token).get("/user").value["login"])
    except GitHubError as error:
        raise (
            Invalid(f"{secrets.host} does not accept this token") if error.answer == 401 else error
        ) from None
    credentials.store(token=token)
    audit(caller, "github.connect", subject=login)
    _refresh_all(caller)
    return login


def disconnect(caller: Caller) -> None:
    caller.require_admin()
    credentials.store(token="")
    audit(caller, "github.disconnect")


def set_app(caller: Caller, app_id: int | None = None, **given: str | None) -> None:
    """`given` holds the secrets to change. From here on, access to team domains follows GitHub."""
    caller.require_admin()
    changed = {
        name: value.removeprefix("\ufeff").strip() for name, value in given.items() if value is not None
    }
    secrets = credentials.load()
    secrets = replace(secrets, app_id=app_id or secrets.app_id, **changed)
    if not secrets.app_id or not secrets.private_key:
        raise Invalid("the App needs its id and its private key; give --app-id and --private-key")
    try:
        app = client.as_app(secrets).get("/app").value
    except GitHubError as error:
        refused = Invalid(f"{secrets.host} has no App {secrets.app_id} with this private key")
        raise refused if error.answer in (401, 404) else error from None
    credentials.store(**{"client_id": app.get("client_id") or secrets.client_id} | changed)
    audit(caller, "github.app", subject=app["name"], changed=sorted(changed))
    set_setting(caller, "github.app_id", secrets.app_id)
    _refresh_all(caller)


def _refresh_all(caller: Caller) -> None:
    repositories.refresh_quietly({one.repo.id for one in caller.snapshot.domains.values() if one.repo})
