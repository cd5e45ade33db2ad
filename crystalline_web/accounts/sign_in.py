"""Checking a password: the one way in for every form and the API, and so the one that is throttled."""

import ipaddress
from datetime import timedelta
from typing import Any

from axes.handlers.database import AxesDatabaseHandler
from axes.models import AccessAttempt
from django.conf import settings
from django.contrib import auth
from django.db.models import Sum
from django.http import HttpRequest
from django.utils import timezone

from crystalline_web.accounts.models import Account
from crystalline_web.errors import Refusal, Unauthenticated

BACKEND = "django.contrib.auth.backends.ModelBackend"


class Throttled(Refusal):
    code = "throttled"
    status = 429


class Throttle(AxesDatabaseHandler):
    """The limit is for one name from one address, so that a stranger cannot cheaply lock a member out.

    One address trying many names gets ten times as many tries, and one name from many addresses twenty.
    """

    def get_failures(self, request: HttpRequest, credentials: dict[str, Any] | None = None) -> int:
        recent = AccessAttempt.objects.filter(attempt_time__gte=timezone.now() - _pause())
        by_address, by_name = (
            recent.filter(**by).aggregate(sum=Sum("failures_since_start"))["sum"] or 0
            for by in ({"ip_address": address(request)}, {"username": (credentials or {}).get("username")})
        )
        return int(max(super().get_failures(request, credentials), by_address // 10, by_name // 20))


def _pause() -> timedelta:
    return settings.AXES_COOLOFF_TIME


def address(request: HttpRequest) -> str:
    """The client, as `serve` learned it from a trusted proxy. One IPv6 network counts as one address."""
    try:
        found = ipaddress.ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return "0.0.0.0"
    if isinstance(found, ipaddress.IPv6Address):
        return str(found.ipv4_mapped or ipaddress.IPv6Address(int(found) >> 64 << 64))
    return str(found)


def verified(request: HttpRequest, name: str, password: str) -> Account:
    """An unknown name, a disabled account and a wrong password are refused alike."""
    name = Account.normalize_username(name).strip().lower()[:150]
    account = auth.authenticate(request, username=name, password=password)
    if isinstance(account, Account):
        return account
    if getattr(request, "axes_locked_out", False):
        raise Throttled(f"there were too many wrong tries; wait {_pause().seconds // 60} minutes")
    raise Unauthenticated("that name and password do not match an account")


def begin_session(request: HttpRequest, account: Account) -> None:
    auth.login(request, account, BACKEND)
