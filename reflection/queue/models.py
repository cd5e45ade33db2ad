"""Where the queue has to look, so that it loads no other page. The pages can rebuild all of it."""

from django.db import models

from crystalline_web.domains.models import Domain
from reflection.models import Page


class Mark(models.Model):
    """A section that may be an item for somebody. Whether it is one for a caller is the projection's say."""

    class What(models.TextChoices):
        # It differs from its baseline, or is there no more.
        DIFFERS = "differs"
        # It embeds an engram's attachment, or links a file that its writer could not see.
        LINKS = "links"

    domain = models.ForeignKey(Domain, models.CASCADE, related_name="+")
    page = models.ForeignKey(Page, models.CASCADE, related_name="+")
    section = models.CharField(max_length=16)
    what = models.CharField(max_length=7, choices=What)
    since = models.FloatField()

    def __str__(self) -> str:
        return f"{self.section} {self.what}"


class Revision(models.Model):
    """What `revisions.Revisions` is made of: `token` is for the pages."""

    domain = models.OneToOneField(Domain, models.CASCADE, primary_key=True, related_name="+")
    token = models.CharField(max_length=16)
    engrams = models.CharField(max_length=16, db_default="")
    cited = models.CharField(max_length=16, db_default="")

    def __str__(self) -> str:
        return self.token
