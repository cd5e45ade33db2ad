"""Accounts, their roles and their tokens."""

import re
import secrets
import unicodedata
from typing import Any

from axes.models import AccessAttempt
from django.contrib.auth.hashers import make_password
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from crystalline_web import files
from crystalline_web.access import rule
from crystalline_web.access.actions.change import audit, changing, choice, person, reflection_level
from crystalline_web.access.caller import Caller, locked
from crystalline_web.access.facts import Person
from crystalline_web.accounts.models import Account, PasswordLink, Role, Token
from crystalline_web.errors import Conflict, Forbidden, Invalid, NotFound

_NAME = re.compile(r"[^\W_][\w.@+-]{0,63}")
RESERVED = ("owner", "visitor", "someone")


def account_name(given: str) -> str:
    name = Account.normalize_username(given).strip().lower()
    if not _NAME.fullmatch(name) or name in RESERVED:
        raise Invalid(f"{name!r} cannot be an account's name; use letters, digits and . @ + - _")
    return name


def add_account(
    caller: Caller,
    name: str,
    *,
    role: str = "viewer",
    reflection: str = "",
    display: str = "",
    email: str = "",
    password: str | None = None,
) -> Account:
    caller.require_admin()
    if password is not None or email:
        require_person(caller)
    name = account_name(name)
    account = Account(
        username=name,
        role=choice("the role", role, Role.values),
        reflection=reflection_level(reflection),
        display=display.strip(),
        email=email.strip(),
        password=_hashed(password),
    )
    with changing(caller) as caller:
        caller.require_admin()
        if caller.snapshot.account(name):
            raise Conflict(f"there is already an account named {name!r}")
        _save(account)
        audit(caller, "account.add", subject=name, role=account.role, reflection=account.reflection)
    return account


def set_role(caller: Caller, name: str, role: str) -> None:
    _change(caller, name, "account.role", role=choice("the role", role, Role.values))


def set_reflection_level(caller: Caller, name: str, level: str) -> None:
    _change(caller, name, "account.reflection", reflection=reflection_level(level))


def set_enabled(caller: Caller, name: str, enabled: bool) -> None:
    _change(caller, name, "account.enable" if enabled else "account.disable", is_active=enabled)


def _change(caller: Caller, name: str, action: str, **fields: Any) -> None:
    with changing(caller) as caller:
        caller.require_admin()
        target = person(caller, name)
        if fields.get("role", "admin") != "admin" or fields.get("is_active") is False:
            _keep_an_admin(caller, target)
        Account.objects.filter(pk=target.id).update(**fields)
        if fields.get("is_active") is False:
            PasswordLink.objects.filter(account=target.id).delete()
        audit(caller, action, subject=target.name, **fields)


def remove_account(caller: Caller, name: str) -> None:
    """Its grants and tokens go. A private domain that it owned stays private."""
    with changing(caller) as caller:
        caller.require_admin()
        _keep_an_admin(caller, target := person(caller, name))
        Account.objects.filter(pk=target.id).delete()
        audit(caller, "account.remove", subject=target.name)


def _keep_an_admin(caller: Caller, leaving: Person) -> None:
    if caller.account and rule.admins(caller.snapshot) == {leaving.id}:
        raise Conflict(f"{leaving.name} is the only admin; make another admin first")


def link_github(caller: Caller, name: str, github_id: int | None, login: str = "") -> None:
    """Link by numeric id; None unlinks. Anyone unlinks themselves, and only an admin vouches for an id."""
    with changing(caller) as caller:
        if github_id is not None:
            caller.require_admin()
            require_person(caller)
        target = own_or_any(caller, name)
        if github_id is not None and Account.objects.filter(github_id=github_id).exclude(pk=target.id):
            raise Conflict("that GitHub user is linked to another account; unlink it there first")
        Account.objects.filter(pk=target.id).update(github_id=github_id, github_login=login)
        audit(caller, "account.github", subject=target.name, github_id=github_id, login=login)


def set_password(caller: Caller, name: str, password: str) -> Account:
    """The account's other browser sessions end with it, and so do its links and any lock-out."""
    own_or_any(caller, name)
    require_person(caller)
    hashed = _hashed(password)
    with locked(caller) as caller:
        account = Account.objects.get(pk=own_or_any(caller, name).id)
        account.password = hashed
        account.save(update_fields=["password"])
        account.links.all().delete()
        AccessAttempt.objects.filter(username=account.username).delete()
        audit(caller, "account.password", subject=account.username)
    return account


def set_profile(caller: Caller, name: str, *, display: str, email: str) -> None:
    with locked(caller) as caller:
        account = Account.objects.get(pk=own_or_any(caller, name).id)
        moved = account.email != email.strip()
        account.display, account.email = display.strip(), email.strip()
        _save(account)
        if moved:
            require_person(caller)
            account.links.filter(mailed=True).delete()
            audit(caller, "account.email", subject=account.username)


def issue_token(caller: Caller, name: str, label: str = "") -> str:
    """The token, for the only time."""
    secret = f"cmt_{secrets.token_urlsafe(32)}"
    with locked(caller) as caller:
        target = own_or_any(caller, name)
        require_person(caller)
        token = Token(account_id=target.id, label=label.strip(), digest=files.sha256(secret.encode()))
        _save(token)
        audit(caller, "token.issue", subject=target.name, id=token.pk, label=token.label)
    return secret


def revoke_token(caller: Caller, name: str, token_id: int) -> Token:
    with locked(caller) as caller:
        target = own_or_any(caller, name)
        if (token := Token.objects.filter(account_id=target.id, pk=token_id).first()) is None:
            raise NotFound(f"{target.name} has no token {token_id}")
        token.delete()
        audit(caller, "token.revoke", subject=target.name, id=token_id)
    return token


def rotate_token(caller: Caller, name: str, token_id: int) -> str:
    with locked(caller) as caller:
        return issue_token(caller, name, revoke_token(caller, name, token_id).label)


def own_or_any(caller: Caller, name: str) -> Person:
    """The caller's own account, or anyone's for an admin."""
    if caller.unattended or not caller.identified or caller.snapshot.account(name) != caller.account:
        caller.require_admin()
    return person(caller, name)


def require_person(caller: Caller) -> None:
    """No token makes another way in: that would outlive it, and would reach the share question."""
    if caller.session:
        raise Forbidden("passwords, addresses, links and tokens take a person, in a browser or a terminal")


def _hashed(password: str | None) -> str:
    if password is not None:
        try:
            validate_password(password)
        except ValidationError as error:
            raise Invalid(" ".join(error.messages)) from None
    return make_password(password)


def _save(row: Account | Token) -> None:
    texts = (row.display, row.email) if isinstance(row, Account) else (row.label,)
    if any(unicodedata.category(character) in ("Cc", "Cs") for text in texts for character in text):
        raise Invalid("a name, address or label is one line of text, without control characters")
    try:
        row.clean_fields()
    except ValidationError as error:
        raise Invalid("; ".join(f"{key}: {text[0]}" for key, text in error.message_dict.items())) from None
    row.save()
