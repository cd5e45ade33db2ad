from django.db import models

from crystalline_web.domains.models import Domain


class Checkout(models.Model):
    """How a team domain's folder stands to its branch on GitHub. Files are named by git's hash."""

    domain = models.OneToOneField(Domain, models.CASCADE, related_name="+")
    root = models.TextField(blank=True)
    commit = models.CharField(max_length=64, blank=True)
    # By path: the version that the folder and GitHub last had in common.
    base = models.JSONField(default=dict)
    # By path: GitHub's version (null when deleted there) of a file that both sides changed.
    conflicts = models.JSONField(default=dict)
    # By path: why the last pull left a file alone.
    skipped = models.JSONField(default=dict)
    pulled_at = models.FloatField(default=0)
    problem = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.domain} at {self.commit[:8]}"


class Proposal(models.Model):
    """An open pull request from this instance. It has no number until GitHub has confirmed it."""

    domain = models.ForeignKey(Domain, models.CASCADE, related_name="+")
    branch = models.CharField(max_length=100)
    number = models.PositiveIntegerField(null=True, blank=True)
    url = models.TextField(blank=True)
    title = models.TextField(blank=True)
    # By path: the proposed version, or null for a deletion.
    files = models.JSONField(default=dict)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.title


class Applicant(models.Model):
    """Someone who signed in with GitHub and has no access until an admin admits them."""

    github_id = models.BigIntegerField(unique=True)
    login = models.CharField(max_length=100)
    display = models.CharField(max_length=120, blank=True)
    asked_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return self.login


class SignIn(models.Model):
    """A sign-in that has gone to GitHub and may come back once."""

    state = models.CharField(max_length=128, unique=True)
    began_at = models.BigIntegerField(db_index=True)

    def __str__(self) -> str:
        return f"sign-in {self.pk}"


class LinkedHost(models.Model):
    """The one GitHub whose user ids the accounts carry. On another, the same ids are other people."""

    host = models.CharField(max_length=200)

    def __str__(self) -> str:
        return self.host
