from django.db import models


class Job(models.Model):
    """One call that is still to be made. Asking for it again before it starts changes nothing."""

    name = models.CharField(max_length=100)
    key = models.CharField(max_length=400, blank=True)
    due_at = models.FloatField(db_index=True)
    # Raised by each request, so that one made during a run gets a run of its own.
    requests = models.PositiveBigIntegerField(default=1)
    claimed_until = models.FloatField(default=0)
    failures = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "key"], name="one_job_per_key")]

    def __str__(self) -> str:
        return f"{self.name} {self.key}".strip()
