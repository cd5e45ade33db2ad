"""Accounts and tokens. A token cannot set a password or an address, nor make a link or another token."""

from ninja import Body, Schema

from crystalline_web.access.actions import accounts as actions
from crystalline_web.access.actions import links
from crystalline_web.access.actions.editing import edit_account
from crystalline_web.access.api.changes import carry_out
from crystalline_web.access.queries import accounts as queries
from crystalline_web.api.base import BROWSER, Answer, Request, Strict, router


class NewAccount(Strict):
    name: str
    role: str = "viewer"
    reflection: str = "default"
    display: str = ""
    email: str = ""
    password: str | None = None


class AccountChanges(Strict):
    role: str | None = None
    reflection: str | None = None
    display: str | None = None
    email: str | None = None
    password: str | None = None
    enabled: bool | None = None


class NewToken(Schema):
    label: str = ""


@router.get("/users")
def list_users(request: Request, q: str = "") -> Answer:
    return {"users": queries.accounts(request.caller, q)}


@router.post("/users")
def add_user(request: Request, body: NewAccount, dry_run: bool = False) -> Answer:
    return carry_out(
        request.caller,
        lambda caller: actions.add_account(caller, **body.model_dump()),
        dry_run,
        lambda: queries.account(request.caller.refreshed(), actions.account_name(body.name)),
    )


@router.get("/users/{name}")
def read_user(request: Request, name: str) -> Answer:
    """One's own account, or anyone's for an admin."""
    return queries.account(request.caller, name)


@router.patch("/users/{name}")
def change_user(request: Request, name: str, body: AccountChanges, dry_run: bool = False) -> Answer:
    return carry_out(
        request.caller,
        lambda caller: edit_account(caller, name, **body.model_dump()),
        dry_run,
        lambda: queries.account(request.caller, name),
    )


@router.delete("/users/{name}")
def remove_user(request: Request, name: str, dry_run: bool = False) -> Answer:
    return carry_out(
        request.caller,
        lambda caller: actions.remove_account(caller, name),
        dry_run,
        lambda: {"removed": name},
    )


@router.post("/users/{name}/link", auth=BROWSER)
def password_link(request: Request, name: str, mail: bool = False) -> Answer:
    """A link with which the account's holder chooses a password."""
    link = links.hand_over(request.caller, name, mail=mail)
    return {"url": link.url, "expires_at": link.expires_at}


@router.get("/me/mcp-tokens")
def list_tokens(request: Request) -> Answer:
    return {"tokens": queries.tokens(request.caller, request.caller.name)}


@router.post("/me/mcp-tokens", auth=BROWSER)
def issue_token(request: Request, body: Body[NewToken] = NewToken()) -> Answer:  # noqa: B008
    """The answer holds the token, for the only time."""
    return queries.issued(actions.issue_token(request.caller, request.caller.name, body.label))


@router.post("/me/mcp-tokens/{int:token}/rotate", auth=BROWSER)
def rotate_token(request: Request, token: int) -> Answer:
    return queries.issued(actions.rotate_token(request.caller, request.caller.name, token))


@router.delete("/me/mcp-tokens/{int:token}")
def revoke_token(request: Request, token: int) -> Answer:
    actions.revoke_token(request.caller, request.caller.name, token)
    return {"revoked": token}
