"""Recognising a signed-in browser by one plain query.

Django's own check builds two querysets and verifies two signatures, a third of the cost of a page. Its
answer holds for as long as the session's row and the account's password are the very ones it checked.
"""

from collections.abc import Callable
from typing import NamedTuple

from django.db import connection
from django.http import HttpRequest
from django.utils import timezone

from crystalline_web.accounts.models import Account

_MOST = 20_000
_STATEMENT = (
    "SELECT session_data, (SELECT password FROM accounts_account WHERE id = %s AND is_active) "
    "FROM django_session WHERE session_key = %s AND expire_date > %s"
)


class _Checked(NamedTuple):
    account: int
    session_data: str
    password: str


_checked: dict[str, _Checked] = {}


def account_id(request: HttpRequest, is_ordinary: Callable[[], bool]) -> int | None:
    """Who is signed in. None for nobody, and for a session whose content is not `is_ordinary`."""
    if not (key := request.session.session_key) or not key.isalnum():
        return None
    known = _checked.get(key)
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    with connection.cursor() as cursor:
        cursor.execute(_STATEMENT, [known.account if known else 0, key, now])
        row = cursor.fetchone()
    if known and row == (known.session_data, known.password):
        return known.account
    if row is None or not isinstance(user := request.user, Account) or not is_ordinary():
        return None
    if len(_checked) >= _MOST:
        _checked.clear()
    _checked[key] = _Checked(user.pk, row[0], user.password)
    return user.pk
