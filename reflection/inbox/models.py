"""What happened, and who has been pointed to it. No row holds a word of a page or a comment."""

from django.db import models

from crystalline_web.accounts.models import Account
from crystalline_web.domains.models import Domain
from reflection.models import Page


class Watch(models.Model):
    """A person's choice for one page, or without a page for all of a domain's. The page's own wins."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="+")
    domain = models.ForeignKey(Domain, models.CASCADE, related_name="+", db_index=False)
    page = models.ForeignKey(Page, models.CASCADE, related_name="+", null=True)
    on = models.BooleanField(default=True)

    class Meta:
        indexes = [models.Index(fields=["domain", "page"])]
        constraints = [
            models.UniqueConstraint(fields=["account", "page"], name="one_page_watch"),
            models.UniqueConstraint(
                fields=["account", "domain"], condition=models.Q(page=None), name="one_domain_watch"
            ),
        ]

    def __str__(self) -> str:
        return f"watch {self.pk}"


class Preference(models.Model):
    class Email(models.TextChoices):
        ALL = "all", "Everything in my inbox"
        PERSONAL = "personal", "Only mentions and answers"
        OFF = "off", "Nothing"

    account = models.OneToOneField(Account, models.CASCADE, primary_key=True, related_name="+")
    email = models.CharField(max_length=8, choices=Email, default=Email.ALL)
    review = models.BooleanField(default=True)

    def __str__(self) -> str:
        return f"preference {self.pk}"


class Event(models.Model):
    """One changed section, one entry in a thread, or a page's end. One row serves all who hear of it."""

    class Kind(models.TextChoices):
        CREATED = "created"
        CHANGED = "changed"
        REMOVED = "removed"
        DELETED = "deleted"
        ENTRY = "entry"

    domain = models.ForeignKey(Domain, models.CASCADE, related_name="+")
    page = models.ForeignKey(Page, models.CASCADE, related_name="+", db_index=False)
    at = models.FloatField(db_index=True)
    kind = models.CharField(max_length=8, choices=Kind)
    # The account of the person who did it; 0 for an agent or a change on disk.
    actor = models.BigIntegerField(default=0)
    section = models.CharField(max_length=16, blank=True)
    # The hashes by which the section's text is judged, also once it has changed again or is gone.
    trace = models.JSONField(null=True)
    thread = models.TextField(blank=True)
    entry = models.IntegerField(default=0)
    mentioned = models.JSONField(default=list)
    delivered = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["page", "at"]),
            models.Index(fields=["domain"], condition=models.Q(delivered=False), name="undelivered_events"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"


class ReviewItem(models.Model):
    """The curators in whose Review an item first showed at one moment."""

    domain = models.ForeignKey(Domain, models.CASCADE, related_name="+")
    fingerprint = models.CharField(max_length=64)
    at = models.FloatField()
    # As `reflection.readers` spells them.
    curators = models.TextField()
    # The account whose own change or comment it is, to whom it is no news.
    cause = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return self.fingerprint


class Notice(models.Model):
    """One line of one inbox: a thread, a page, or without a page a domain's Review, over a span of time."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="+", db_index=False)
    domain = models.ForeignKey(Domain, models.CASCADE, related_name="+")
    page = models.ForeignKey(Page, models.CASCADE, related_name="+", null=True)
    thread = models.TextField(blank=True)
    since = models.FloatField()
    until = models.FloatField()
    read = models.BooleanField(default=False)
    # From when on its events are still to be mailed.
    mail_since = models.FloatField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["account", "read"]),
            models.Index(
                fields=["mail_since"], condition=~models.Q(mail_since=None), name="unmailed_notices"
            ),
        ]
        constraints = [
            models.UniqueConstraint(fields=["account", "page", "thread"], name="one_notice"),
            models.UniqueConstraint(
                fields=["account", "domain"], condition=models.Q(page=None), name="one_review_notice"
            ),
        ]

    def __str__(self) -> str:
        return f"notice {self.pk}"
