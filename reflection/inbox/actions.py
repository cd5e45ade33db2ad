"""What a person does to their own inbox. None of it touches a page, so none of it takes the write lock."""

from django.db.models import QuerySet

from crystalline_web.access.caller import Caller
from crystalline_web.engrams import sql
from crystalline_web.errors import Forbidden, Invalid
from reflection import projection
from reflection.inbox.models import Notice, Preference, Watch
from reflection.inbox.queries import owner_of_inbox


def _own(caller: Caller) -> int:
    if caller.viewed_by:
        raise Forbidden(f"you are viewing as {caller.name}, which changes nothing")
    return owner_of_inbox(caller).id


def _shown(caller: Caller, at: float) -> QuerySet[Notice]:
    """What came after `at` was not on the caller's screen, and stays unread."""
    return Notice.objects.filter(account=_own(caller), read=False, until__lte=at)


def mark_all_read(caller: Caller, at: float) -> None:
    _shown(caller, at).update(read=True, mail_since=None)


def mark_read(caller: Caller, domain: str, path: str, thread: str, at: float) -> None:
    """The line on a thread, on a page, or without a path on the domain's Review."""
    rows = _shown(caller, at).filter(domain=caller.page_domain(domain).id, thread=sql.storable(thread))
    rows = rows.filter(page__path=sql.storable(path)) if path else rows.filter(page=None)
    rows.update(read=True, mail_since=None)


def watch(caller: Caller, domain: str, path: str, on: bool) -> None:
    """One page, or without a path every page of the domain that has no choice of its own."""
    place = projection.served_domain(caller, domain)
    page = {"page_id": projection.see(caller, domain, path).page.id} if path else {"page": None}
    Watch.objects.update_or_create(account_id=_own(caller), domain_id=place.id, defaults={"on": on}, **page)


def choose(caller: Caller, *, email: str, review: bool) -> None:
    account = _own(caller)
    if email not in Preference.Email.values:
        raise Invalid(f"email must be one of {', '.join(Preference.Email.values)}")
    Preference.objects.update_or_create(account_id=account, defaults={"email": email, "review": review})
