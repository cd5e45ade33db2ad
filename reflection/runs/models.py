"""Runs and their evidence. What they hold reaches a reader only through `queries`."""

from django.db import models

from crystalline_web.domains.models import Domain


class Outcome(models.TextChoices):
    RUNNING = "running"
    DONE = "done"
    STOPPED_AT_CAP = "stopped_at_cap"
    FAILED = "failed"
    EXPIRED = "expired"
    NOTHING_DUE = "nothing_due"


class Run(models.Model):
    domain = models.ForeignKey(Domain, models.CASCADE, related_name="+", db_index=False)
    # Counted within the domain, so that no gap tells of runs elsewhere.
    number = models.IntegerField()
    loop = models.CharField(max_length=8)
    # The hash of its credential, which is its lease's.
    credential = models.CharField(max_length=64, unique=True)
    account = models.CharField(max_length=150)
    runner = models.CharField(max_length=120, blank=True)
    started_at = models.FloatField()
    ended_at = models.FloatField(null=True)
    outcome = models.CharField(max_length=14, choices=Outcome, default=Outcome.RUNNING)
    # Why it ended so, in the supervisor's words.
    note = models.TextField(blank=True)
    # Runs in a row that got nowhere, with this one.
    failures = models.IntegerField(default=0)
    # The ids of the domains that it could read at some time.
    readable = models.JSONField(default=list)
    # Fingerprints: the items that it was given, those kept from it, and those not due after it.
    given = models.JSONField(default=list)
    aside = models.JSONField(default=list)
    left = models.JSONField(default=list)
    # How many were due and had to wait for the next run, and how many of its own it cleared.
    postponed = models.IntegerField(default=0)
    cleared = models.IntegerField(default=0)
    proposal_url = models.TextField(blank=True)
    # Over its steps and its log, once it has ended.
    digest = models.CharField(max_length=64, blank=True)
    log = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["domain", "number"], name="one_run_per_number")]
        indexes = [models.Index(fields=["domain", "loop", "id"]), models.Index(fields=["outcome"])]

    def __str__(self) -> str:
        return f"{self.loop} run {self.number}"


class Step(models.Model):
    """One tool call, or one change to a page, for which `tool` is empty."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    at = models.FloatField()
    tool = models.CharField(max_length=64, blank=True)
    # ok, or the refusal's code.
    outcome = models.CharField(max_length=32, blank=True)
    # The engram or attachment that it wrote, by its path in the domain.
    wrote = models.TextField(blank=True)
    # An `evidence.Origin`.
    origin = models.JSONField(default=dict)
    digest = models.CharField(max_length=64)
    content = models.JSONField()

    def __str__(self) -> str:
        return self.tool or "page"
