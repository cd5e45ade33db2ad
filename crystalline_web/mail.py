"""Email, by the settings of this moment. Send it from a job, which is tried again when it fails."""

import logging
from smtplib import SMTPRecipientsRefused
from typing import Any

from django.core.mail import EmailMessage
from django.core.mail.backends.smtp import EmailBackend
from django.template.loader import render_to_string

from crystalline_web import config

log = logging.getLogger(__name__)


class Mailer(EmailBackend):
    """Django makes one for each message, so a changed setting needs no restart."""

    def __init__(self, alias: str) -> None:
        settings = config.load()
        security = settings.get("email.security")
        super().__init__(
            alias=alias,
            host=settings.get("email.host"),
            port=settings.get("email.port") or None,
            username=settings.get("email.user"),
            password=settings.get("email.password"),
            use_tls=security == "starttls",
            use_ssl=security == "tls",
            timeout=30,
        )


def configured() -> bool:
    settings = config.load()
    return bool(settings.get("email.host") and settings.get("email.from"))


def send(to: str, subject: str, template: str, context: dict[str, Any]) -> None:
    """One message in plain text. The template switches autoescape off, and gets `site_url` too."""
    body = render_to_string(template, {"site_url": config.site_url(), **context})
    # Out-of-office replies and ticket systems leave such a message unanswered.
    headers = {"Auto-Submitted": "auto-generated"}
    subject, sender = " ".join(subject.split()), config.load().get("email.from")
    try:
        EmailMessage(subject, body, sender, [to], headers=headers).send()
    except SMTPRecipientsRefused as refusal:
        # A mailbox that does not exist will not exist at the next try either.
        if (code := min(code for code, _ in refusal.recipients.values())) < 500:
            raise
        log.warning("the mail server refused a recipient for good (%s), so %s was not sent", code, template)
