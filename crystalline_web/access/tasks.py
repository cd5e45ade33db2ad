"""Jobs."""

from django.contrib.sessions.backends.db import SessionStore

from crystalline_web.access.actions import links
from crystalline_web.jobs.actions import job

job("password-mail")(links.mail_link)


@job("expired-sessions", every=24 * 3600)
def forget_expired_sessions(_key: str) -> None:
    SessionStore.clear_expired()
