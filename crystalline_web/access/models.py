from django.conf import settings
from django.db import models

from crystalline_web.accounts.models import ReflectionLevel
from crystalline_web.domains.models import Domain


class Level(models.TextChoices):
    NONE = "none"
    VIEWER = "viewer"
    EDITOR = "editor"
    MANAGER = "manager"


class Grant(models.Model):
    """A membership of a private domain, a Reflection level on any domain, or both."""

    domain = models.ForeignKey(Domain, models.CASCADE, related_name="grants")
    account = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="grants")
    level = models.CharField(max_length=8, choices=Level, default=Level.NONE)
    reflection = models.CharField("Reflection level", max_length=12, choices=ReflectionLevel, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["domain", "account"], name="one_grant_per_domain")]

    def __str__(self) -> str:
        return f"{self.account} in {self.domain}"


class Epoch(models.Model):
    """The one row that every change of access rewrites, and that every write locks."""

    # Random, so that a change which was rolled back can never be taken for a later one.
    stamp = models.CharField(max_length=32)
    clock = models.CharField(max_length=32, blank=True, db_default="")
    # The settings that the readers depend on, as last acted upon.
    settings = models.JSONField(default=dict)
    # Those that variables override in `serve`, so that a command judges by the server's rule.
    served = models.JSONField(default=dict)

    def __str__(self) -> str:
        return self.stamp


class Lease(models.Model):
    """The right to run one loop on one domain. While it is live its holder's agents are unattended."""

    domain = models.ForeignKey(Domain, models.CASCADE, related_name="leases")
    loop = models.CharField(max_length=8)
    # Null is the machine owner.
    account = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True)
    runner = models.CharField(max_length=120, blank=True)
    digest = models.CharField(max_length=64)
    credential = models.CharField(max_length=64)
    expires_at = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["domain", "loop"], name="one_lease_per_loop")]

    def __str__(self) -> str:
        return f"{self.loop} on {self.domain}"


class AuditEntry(models.Model):
    """Names are text here, so that an entry outlives what it speaks of."""

    at = models.DateTimeField("time", auto_now_add=True, db_index=True)
    actor = models.CharField(max_length=64)
    door = models.CharField(max_length=12)
    action = models.CharField(max_length=40)
    domain = models.CharField(max_length=100, blank=True)
    subject = models.TextField(blank=True)
    detail = models.JSONField(default=dict)

    class Meta:
        verbose_name_plural = "audit entries"

    def __str__(self) -> str:
        return f"{self.actor}: {self.action} {self.subject}"
