"""The index. All of it is rebuilt from the files, but for `Folder.holds_pages`."""

from django.db import models

from crystalline_web.domains.models import Domain
from crystalline_web.engrams.fulltext.table import Table

SEARCH = Table("engrams_search")
# The names of `Rank.TITLE`, as `fulltext.fragments` keeps them.
TITLES = Table("engrams_titles")


class Folder(models.Model):
    """What the last sync learned of a domain's folder."""

    domain = models.OneToOneField(Domain, models.CASCADE, primary_key=True, related_name="folder")
    holds_pages = models.BooleanField(default=False)
    # Why it cannot be read; empty when it can.
    unavailable = models.TextField(blank=True)
    # All beside its own bytes that decides how a file is indexed. When it changes, each is read again.
    rules = models.JSONField(default=dict)

    def __str__(self) -> str:
        return str(self.domain_id)


class Engram(models.Model):
    domain = models.ForeignKey(Domain, models.CASCADE, related_name="engrams", db_index=False)
    path = models.TextField()
    permalink = models.TextField()
    title = models.TextField()
    type = models.TextField()
    status = models.TextField()
    retired = models.BooleanField()
    checksum = models.CharField(max_length=64)
    stamp = models.CharField(max_length=80, blank=True)
    # Seconds since 1970: when it was last seen to change, or else when it says that it was recorded.
    changed_at = models.FloatField()
    recorded_on = models.CharField(max_length=10)
    # JSON: the frontmatter, tags, observations and links. The long columns come last, to be skipped.
    details = models.TextField()
    body_start = models.IntegerField()
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["domain", "path"], name="one_engram_per_file")]
        indexes = [
            # With all that tells whether a citation is still current.
            models.Index(fields=["domain", "permalink", "checksum", "retired"], name="engram_as_cited"),
            models.Index(fields=["domain", "changed_at", "id"], name="engram_by_recency"),
            models.Index(fields=["changed_at", "id", "domain"], name="engram_by_recency_anywhere"),
        ]

    def __str__(self) -> str:
        return self.permalink


class Name(models.Model):
    """Something that an engram can be called in a domain, with its `naming.Rank`."""

    engram = models.ForeignKey(Engram, models.DO_NOTHING, related_name="names")
    domain = models.ForeignKey(Domain, models.CASCADE, related_name="+", db_index=False)
    key = models.TextField()
    rank = models.SmallIntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["key", "domain", "rank", "engram"], name="name_by_key"),
            # Looking for part of a title reads the titles alone.
            models.Index(fields=["rank", "domain", "key", "engram"], name="name_by_rank"),
        ]

    def __str__(self) -> str:
        return self.key


class Link(models.Model):
    """A link as written, once for each key by which it might resolve. It is resolved per reader."""

    engram = models.ForeignKey(Engram, models.DO_NOTHING, related_name="links")
    domain = models.ForeignKey(Domain, models.CASCADE, related_name="+", db_index=False)
    # Empty for the engram's own domain.
    target_domain = models.TextField(blank=True)
    key = models.TextField()
    text = models.TextField()
    relation = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["key", "target_domain", "domain"], name="link_by_key"),
            models.Index(fields=["domain"], name="link_by_domain"),
            models.Index(fields=["target_domain", "domain"], name="link_by_target"),
        ]

    def __str__(self) -> str:
        return self.text


class Term(models.Model):
    """How often an engram uses a tag, an observation category or a relation type."""

    engram = models.ForeignKey(Engram, models.DO_NOTHING, related_name="terms")
    domain = models.ForeignKey(Domain, models.CASCADE, related_name="+", db_index=False)
    kind = models.CharField(max_length=14)
    name = models.TextField()
    uses = models.IntegerField()

    class Meta:
        indexes = [models.Index(fields=["domain", "kind", "name", "uses"], name="term_by_name")]

    def __str__(self) -> str:
        return self.name


class Problem(models.Model):
    """A file that is not served, and why."""

    class Kind(models.TextChoices):
        BROKEN = "broken"
        # Another file has its permalink.
        CONTESTED = "contested"
        # Reported by the app that owns the file.
        PAGE = "page"
        # The same, for a file of which only admins may know.
        UNSEEN = "unseen"

    domain = models.ForeignKey(Domain, models.CASCADE, related_name="problems", db_index=False)
    path = models.TextField()
    kind = models.CharField(max_length=9, choices=Kind)
    line = models.IntegerField(default=1)
    cause = models.TextField()
    stamp = models.CharField(max_length=80, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["domain", "path"], name="one_problem_per_file")]

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.cause}"
