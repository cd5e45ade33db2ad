from django.conf import settings
from django.db import models


class Repository(models.Model):
    """What GitHub last said of a repository. A failed fetch changes only `problem`."""

    host = models.CharField(max_length=200)
    # As the configuration spells it, in lower case; `current_name` follows renames.
    name = models.CharField(max_length=200)
    current_name = models.CharField(max_length=200, blank=True)
    github_id = models.BigIntegerField(null=True, blank=True)
    visibility = models.CharField(max_length=10, blank=True)
    seen_at = models.FloatField(default=0)
    listed_at = models.FloatField(default=0)
    # When a webhook last said that something changed. No earlier answer is fresh.
    doubted_at = models.FloatField(default=0)
    problem = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "repositories"
        constraints = [models.UniqueConstraint(fields=["host", "name"], name="one_row_per_repository")]

    def __str__(self) -> str:
        return self.current_name or self.name


class Collaborator(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="collaborators")
    github_id = models.BigIntegerField()
    login = models.CharField(max_length=100)
    level = models.CharField(max_length=8)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "github_id"], name="listed_once")]

    def __str__(self) -> str:
        return self.login


class Domain(models.Model):
    """The access side of a domain. It outlives the domain's entry in `config.yaml`."""

    name = models.CharField(max_length=100, unique=True)
    private = models.BooleanField(default=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True)
    repository = models.ForeignKey(Repository, models.PROTECT, null=True, blank=True)
    # Where it was last registered: a folder, and perhaps a place on GitHub.
    places = models.JSONField(default=list)

    def __str__(self) -> str:
        return self.name


class Claim(models.Model):
    """A name or place that a domain has had. Whatever takes over a private domain's is private too."""

    domain = models.ForeignKey(Domain, models.CASCADE, related_name="claims")
    place = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["domain", "place"], name="claimed_once")]

    def __str__(self) -> str:
        return self.place
