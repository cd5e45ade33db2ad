"""Jobs."""

from crystalline_web.access.actions import links
from crystalline_web.jobs.actions import job

job("password-mail")(links.mail_link)
