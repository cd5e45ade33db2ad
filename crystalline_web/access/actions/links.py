"""Links that let someone in: the first admin's, an invitation, and a password reset."""

import secrets
from datetime import datetime, timedelta
from typing import NamedTuple

from django.core import signing
from django.utils import timezone

from crystalline_web import config, files, mail
from crystalline_web.access import rule
from crystalline_web.access.actions import accounts
from crystalline_web.access.actions.change import audit, person
from crystalline_web.access.caller import Caller, locked
from crystalline_web.access.models import AuditEntry
from crystalline_web.accounts.models import Account, PasswordLink
from crystalline_web.errors import Invalid, NotFound
from crystalline_web.jobs.actions import enqueue

SETUP_LIFE = timedelta(days=1)
INVITATION_LIFE = timedelta(days=7)
RESET_LIFE = timedelta(hours=2)
MAIL_PAUSE = timedelta(minutes=5)


class Link(NamedTuple):
    # The secret is in the query, which Django's log leaves out.
    path: str
    expires_at: datetime

    @property
    def url(self) -> str:
        return config.site_url() + self.path


def setup_path() -> str | None:
    """Where the first admin is made, for `serve` to print. None once there is an admin."""
    if rule.admins(Caller.owner().snapshot):
        return None
    return f"/setup?key={_setup_signer().sign('setup')}"


def _setup_signer() -> signing.TimestampSigner:
    """Each set-up changes the salt, so that a used link stays dead if the admins are ever gone."""
    return signing.TimestampSigner(salt=f"setup:{AuditEntry.objects.filter(action='setup').count()}", sep=".")


def check_setup_key(key: str) -> None:
    try:
        _setup_signer().unsign(key, max_age=SETUP_LIFE)
        live = setup_path() is not None
    except signing.BadSignature, UnicodeError:
        live = False
    if not live:
        raise NotFound(
            "this set-up link is used or too old; while there is no admin, 'serve' prints a new one"
        )


def set_up(key: str, name: str, password: str, *, display: str = "", email: str = "") -> Account:
    check_setup_key(key)
    with locked(Caller.owner("setup")) as caller:
        check_setup_key(key)
        admin = accounts.add_account(
            caller, name, role="admin", password=password, display=display, email=email
        )
        audit(caller, "setup", subject=admin.username)
    return admin


def hand_over(caller: Caller, name: str, *, mail: bool = False) -> Link:
    """A link for an admin to pass on. With `mail`, the account's address gets one of its own."""
    with locked(caller) as caller:
        caller.require_admin()
        accounts.require_person(caller)
        account = Account.objects.get(pk=person(caller, name).id)
        if not account.is_active:
            raise Invalid(f"{account} is disabled; enable it first")
        if mail:
            _require_mail(account)
            enqueue("password-mail", f"invite:{account.pk}")
        audit(caller, "account.link", subject=account.username, mailed=mail)
        return _issue(account, INVITATION_LIFE, mailed=False)


def _require_mail(account: Account) -> None:
    if not mail.configured():
        raise Invalid("this server sends no email until email.host and email.from are set")
    if not account.email:
        raise Invalid(f"{account} has no email address")


def _issue(account: Account, life: timedelta, *, mailed: bool) -> Link:
    key, now = secrets.token_urlsafe(32), timezone.now()
    values = {"digest": files.sha256(key.encode()), "created_at": now, "expires_at": now + life}
    PasswordLink.objects.update_or_create(account=account, mailed=mailed, defaults=values)
    return Link(f"/password/new?key={key}", now + life)


def ask_for_reset(name_or_email: str) -> None:
    """Anyone may ask, and is told nothing. An account that signs in only through GitHub gets no password."""
    if not (word := name_or_email.replace("\0", "").strip()) or not mail.configured():
        return
    found = Account.objects.filter(email__iexact=word) | Account.objects.filter(username=word.lower())
    recent = PasswordLink.objects.filter(mailed=True, created_at__gt=timezone.now() - MAIL_PAUSE)
    for account in found.exclude(email="").exclude(links__in=recent):
        if account.has_usable_password() or account.github_id is None:
            enqueue("password-mail", f"reset:{account.pk}")


def mail_link(key: str) -> None:
    """The link is made as it is sent, so that no waiting job holds a secret."""
    kind, _, pk = key.partition(":")
    account = Account.objects.filter(pk=int(pk), is_active=True).exclude(email="").first()
    if account is None or not mail.configured():
        return
    link = _issue(account, INVITATION_LIFE if kind == "invite" else RESET_LIFE, mailed=True)
    subject = (
        "Choose your password for Crystalline" if kind == "invite" else "Reset your Crystalline password"
    )
    mail.send(account.email, subject, f"accounts/{kind}.txt", {"name": account.username, "link": link})


def holder(key: str) -> Account:
    links = PasswordLink.objects.filter(expires_at__gt=timezone.now(), account__is_active=True)
    if (link := links.filter(digest=files.sha256(key.encode(errors="replace"))).first()) is None:
        raise NotFound("this link is used or too old; ask an admin for a new one")
    return link.account


def redeem(key: str, password: str) -> Account:
    with locked(Caller.of(holder(key).pk, "link")) as caller:
        return accounts.set_password(caller, holder(key).username, password)
