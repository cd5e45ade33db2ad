"""The index of pages, which files can rebuild, and the yeses, clearances and history, which they cannot."""

from django.db import models

from crystalline_web.domains.models import Domain


class Page(models.Model):
    """A page as last indexed. The row outlives the file, so that its history does."""

    domain = models.ForeignKey(Domain, models.CASCADE, related_name="+")
    path = models.TextField()
    gone = models.BooleanField(default=False)
    title = models.TextField(blank=True)
    changed_at = models.FloatField(default=0)
    # Of the page, its threads and its baseline, with spaces between.
    stamps = models.TextField(blank=True)
    checksums = models.TextField(blank=True)
    # Why the file cannot be read. `content` then stays as it was.
    problem = models.TextField(blank=True)
    # Whether its block could ever be read. Until then the page is for admins alone.
    trusted = models.BooleanField(default=False)
    revision = models.CharField(max_length=16)
    content = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["domain", "path"]),
            models.Index(fields=["changed_at"]),
            models.Index(fields=["gone"], condition=models.Q(trusted=False), name="untrusted_pages"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["domain", "path"], condition=models.Q(gone=False), name="one_page"
            )
        ]

    def __str__(self) -> str:
        return self.path


class SectionRow(models.Model):
    """Its id is the section's in the search index."""

    page = models.ForeignKey(Page, models.CASCADE, related_name="+")
    section = models.CharField(max_length=16)
    key = models.CharField(max_length=64)

    def __str__(self) -> str:
        return self.section


class Citation(models.Model):
    """One source of one section."""

    domain = models.ForeignKey(Domain, models.CASCADE, related_name="+", db_index=False)
    page = models.ForeignKey(Page, models.CASCADE, related_name="+")
    section = models.CharField(max_length=16)
    section_row = models.BigIntegerField()
    # The source's domain by name; empty for the page's own.
    source = models.TextField(blank=True)
    engram = models.TextField()
    checksum = models.TextField(blank=True)
    # The section's trace, as far as it concerns that domain.
    key = models.CharField(max_length=64)
    release = models.CharField(max_length=32, blank=True)
    # The engram has changed, is retired or is not there. `reflection.citations` keeps this up to date.
    stale = models.BooleanField(db_default=False)

    class Meta:
        indexes = [
            models.Index(fields=["domain", "source"]),
            models.Index(fields=["engram"]),
            models.Index(fields=["domain"], condition=models.Q(stale=True), name="stale_citations"),
        ]

    def __str__(self) -> str:
        return self.engram


class ThreadRow(models.Model):
    """Finds a thread's page, and the pages on which threads are waiting."""

    page = models.ForeignKey(Page, models.CASCADE, related_name="+")
    thread = models.TextField(db_index=True)
    waiting_on = models.CharField(max_length=6, blank=True)
    # The names of the people who wrote in it, as a JSON list.
    people = models.TextField(db_default="[]")

    def __str__(self) -> str:
        return self.thread


class FileLink(models.Model):
    """A text that links one of the pages' files. A file that nothing links any more goes by its last."""

    domain = models.ForeignKey(Domain, models.CASCADE, related_name="+")
    page = models.ForeignKey(Page, models.CASCADE, related_name="+")
    # In lower case, since a file system may not tell cases apart.
    file = models.TextField(db_index=True)
    trace = models.JSONField()
    current = models.BooleanField(default=True)

    def __str__(self) -> str:
        return self.file


class Redirect(models.Model):
    """A path that a page has left."""

    domain = models.ForeignKey(Domain, models.CASCADE, related_name="+")
    path = models.TextField()
    page = models.ForeignKey(Page, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["domain", "path"], name="one_redirect")]

    def __str__(self) -> str:
        return self.path


class Version(models.Model):
    """A page's sections as they once were, each with the sources that it had."""

    page = models.ForeignKey(Page, models.CASCADE, related_name="+")
    at = models.FloatField()
    author = models.TextField(blank=True)
    author_kind = models.CharField(max_length=6)
    checksum = models.CharField(max_length=64)
    content = models.TextField()

    def __str__(self) -> str:
        return self.checksum[:8]


class Yes(models.Model):
    """One person's yes to showing text from `source` on one page, to the readers recorded here."""

    page = models.ForeignKey(Page, models.CASCADE, related_name="+")
    source = models.ForeignKey(Domain, models.CASCADE, related_name="+")
    # An account's id, or 0 for the machine owner. The yes outlives the account.
    giver = models.BigIntegerField()
    giver_name = models.CharField(max_length=64)
    given_at = models.DateTimeField(auto_now_add=True)
    repository = models.TextField(blank=True)
    # Ids, as `reflection.readers` spells them.
    accounts = models.TextField()
    github = models.TextField(blank=True)
    # The exact texts, each with its sources, that it releases.
    releases = models.JSONField(default=list)

    class Meta:
        verbose_name_plural = "yeses"

    def __str__(self) -> str:
        return f"{self.giver_name} shared from {self.source}"


class Clearance(models.Model):
    """The readers who had one exact text while it was not too wide."""

    domain = models.ForeignKey(Domain, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=64)
    readers = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["domain", "key"], name="one_clearance")]

    def __str__(self) -> str:
        return self.key[:8]


class Answered(models.Model):
    """A share question that has had its one yes."""

    question = models.CharField(max_length=32, unique=True)
    at = models.FloatField()

    def __str__(self) -> str:
        return self.question


class Scanned(models.Model):
    """A digest of the readers that the yeses and clearances last took in, and of the domains then served."""

    epoch = models.CharField(max_length=32)

    def __str__(self) -> str:
        return self.epoch
