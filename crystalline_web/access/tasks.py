"""Jobs."""

from django.contrib.sessions.models import Session
from django.utils import timezone

from crystalline_web.access.actions import links
from crystalline_web.jobs.actions import job

job("password-mail")(links.mail_link)


@job("expired-sessions", every=24 * 3600)
def forget_expired_sessions(_key: str) -> None:
    Session.objects.filter(expire_date__lt=timezone.now()).delete()
