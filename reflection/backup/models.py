from django.db import models

from crystalline_web.domains.models import Domain


class Backup(models.Model):
    """What this instance knows of one domain's part of the branch. Paths start below `reflections/`."""

    domain = models.OneToOneField(Domain, models.CASCADE, related_name="+")
    # The repository and folder that the rest speaks of.
    place = models.TextField(blank=True)
    head = models.CharField(max_length=64, blank=True)
    # By path: git's hash of the copy on the branch, when it was last looked at.
    copies = models.JSONField(default=dict)
    # By path: the other domains that a copy draws on. Only these copies came from files of this instance,
    # so only these are removed when the file is gone.
    ours = models.JSONField(default=dict)
    held = models.JSONField(default=list)
    # Whether anything draws on another domain, so that a change of access can matter.
    crosses = models.BooleanField(default=False)
    checked_at = models.FloatField(default=0)
    # Not moved by a hold, of which only some curators may learn.
    sent_at = models.FloatField(default=0)
    recent_pushes = models.JSONField(default=list)
    problem = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"backup of {self.domain}"
