"""One message for all that a person has left unread for a while, judged as it is sent."""

import math
import time

from django.db import transaction

from crystalline_web import mail
from crystalline_web.access.caller import Caller
from reflection.inbox import queries
from reflection.inbox.lines import Line, lines
from reflection.inbox.models import Notice, Preference

# Time to read it in the browser first, and for more to gather.
WAIT_SECONDS = 600
GIVE_UP_SECONDS = 3 * 24 * 3600
_LISTED = 30


def due() -> list[int]:
    """The accounts to write to. Those without an address, or that want no email, are let go here."""
    now, waiting = time.time(), Notice.objects.filter(mail_since__isnull=False)
    if not (old := waiting.filter(mail_since__lte=now - WAIT_SECONDS)).exists():
        return []
    unwilling = Preference.objects.filter(email=Preference.Email.OFF).values("account")
    let_go = old.filter(account__email="") | old.filter(account__in=unwilling)
    (let_go | old.filter(until__lt=now - GIVE_UP_SECONDS)).update(mail_since=None)
    return list(old.values_list("account", flat=True).distinct())


def send(account: int) -> None:
    """Raises if the server does not take the message. The next try judges everything anew."""
    caller = Caller.of(account, "job")
    notices = list(Notice.objects.filter(account=account, mail_since__isnull=False).order_by("-until"))
    chosen = queries.settings(caller) if caller.identified else None
    if chosen and chosen.server_sends and chosen.address and chosen.email != Preference.Email.OFF:
        for notice in notices:
            notice.since = notice.mail_since or notice.since
        news = [one for one in lines(caller, notices) if one.personal or chosen.email == Preference.Email.ALL]
        if news:
            _post(chosen.address, sorted(news, key=lambda one: (not one.personal, -one.at)))
    with transaction.atomic():
        for notice in notices:
            row = Notice.objects.filter(pk=notice.pk, read=False)
            if not row.filter(until=notice.until).update(mail_since=None):
                row.update(mail_since=math.nextafter(notice.until, math.inf))


def _post(address: str, news: list[Line]) -> None:
    """No header holds a word that a user wrote, and in the body such words never start a line."""
    subject = {"mention": "You were mentioned", "answer": "You have an answer"}.get(news[0].kind, "News")
    subject += " in Crystalline" + f", and {len(news) - 1} more" * (len(news) > 1)
    listed = [
        (*(" ".join(text.split()) for text in (one.headline, one.excerpt)), one) for one in news[:_LISTED]
    ]
    mail.send(address, subject, "inbox/email.txt", {"news": listed, "more": len(news) - len(listed)})
