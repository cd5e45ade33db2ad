"""Accounts and their tokens: one's own, or everyone's for an admin."""

from typing import Any

from django.contrib.auth.hashers import is_password_usable
from django.db.models import Q, QuerySet

from crystalline_web import files
from crystalline_web.access.actions.accounts import own_or_any
from crystalline_web.access.caller import Caller
from crystalline_web.accounts.models import Account, Token

Row = dict[str, Any]


def accounts(caller: Caller, search: str = "", *, offset: int = 0, limit: int | None = None) -> list[Row]:
    rows = _matching(caller, search).order_by("username")
    return [_described(row) for row in rows[offset : None if limit is None else offset + limit]]


def count(caller: Caller, search: str = "") -> int:
    return _matching(caller, search).count()


def _matching(caller: Caller, search: str) -> QuerySet[Account]:
    caller.require_admin()
    if not (word := search.replace("\0", "").strip()):
        return Account.objects.all()
    return Account.objects.filter(
        Q(username__icontains=word) | Q(display__icontains=word) | Q(email__icontains=word)
    )


def account(caller: Caller, name: str) -> Row:
    return _described(Account.objects.get(pk=own_or_any(caller, name).id))


def names(caller: Caller) -> list[str]:
    """To choose from while typing: for an admin, on a server small enough to list."""
    people = caller.snapshot.accounts.values()
    return sorted(one.name for one in people if one.active) if caller.is_admin and len(people) <= 500 else []


def _described(row: Account) -> Row:
    return {
        "name": row.username,
        "display": row.display,
        "email": row.email,
        "role": row.role,
        "reflection": row.reflection or "default",
        "enabled": row.is_active,
        "has_password": is_password_usable(row.password),
        "github_login": row.github_login,
        "created_at": row.created_at,
        "last_sign_in": row.last_login,
    }


def tokens(caller: Caller, name: str) -> list[Row]:
    rows = Token.objects.filter(account=own_or_any(caller, name).id).order_by("pk")
    return [dict(row) for row in rows.values("id", "label", "created_at")]


def issued(secret: str) -> Row:
    """A token that was just made, for the one who holds it."""
    row = Token.objects.values("id", "label", "created_at").get(digest=files.sha256(secret.encode()))
    return {**row, "token": secret}
