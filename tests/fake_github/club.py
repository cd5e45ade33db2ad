"""The club with its domains on the fake GitHub."""

from django.db.models import F
from django.test import Client

from crystalline_web.access import epoch
from crystalline_web.access.actions import accounts, domains, grants
from crystalline_web.config import Origin
from crystalline_web.domains.models import Repository
from crystalline_web.jobs import actions as jobs
from crystalline_web.jobs.models import Job
from tests.club import ENGRAMS, PASSWORD, ROLES, Club, engram_text, manifest_text

WEBHOOK = "/api/v1/github/webhook"
ORIGINS = {
    "club": "chair/book-club/club",
    "sci-fi": "chair/book-club/sci-fi",
    "committee": "chair/club-committee",
}


def domain_files(name, folder=""):
    engrams = {
        title.lower().replace(" ", "-") + ".md": engram_text(title, body)
        for title, body in ENGRAMS[name].items()
    }
    return {folder + path: text for path, text in {"MANIFEST.md": manifest_text(name), **engrams}.items()}


def repositories(github):
    """`club` and `sci-fi` share a repository. `committee` has one for the chair and the treasurer."""
    shared = domain_files("club", "club/") | domain_files("sci-fi", "sci-fi/") | {"README.md": "The club\n"}
    return (
        github.repository(
            "chair/book-club", shared, {"treasurer": "write", "member": "read", "runner": "write"}
        ),
        github.repository("chair/club-committee", domain_files("committee"), {"treasurer": "write"}),
    )


class Team(Club):
    """The cast, all but the admin and the guest linked to their namesakes on GitHub. `add` pulls domains."""

    def __init__(self, folder, github):
        self.folder, self.github = folder, github
        self.books, self.committee = repositories(github)
        github.receiver = lambda body, headers: self.deliver(body, headers).status_code
        for name, role in ROLES.items():
            accounts.add_account(self.owner, name, role=role, password=PASSWORD)
            if name not in ("admin", "guest"):
                accounts.link_github(self.owner, name, github.user(name).id, name)

    def add(self, *names, origin=None, private=False):
        for name in names:
            place = Origin.parse(origin or ORIGINS[name])
            domains.add_domain(
                self.owner, name, self.folder / name, origin=place, private=private or name == "committee"
            )
        if "club" in names:
            grants.set_reflection_grant(self.owner, "club", "guest", "contributor")
        return self

    def deliver(self, body, headers):
        return Client(enforce_csrf_checks=True).post(WEBHOOK, body, headers["Content-Type"], headers=headers)

    def work(self):
        """What the worker would do now."""
        jobs.run_due()

    def wait(self, seconds):
        """As if that much time had passed for GitHub's answers and for pending jobs."""
        for field in ("seen_at", "listed_at", "doubted_at"):
            Repository.objects.exclude(**{field: 0}).update(**{field: F(field) - seconds})
        Job.objects.update(due_at=F("due_at") - seconds, claimed_until=F("claimed_until") - seconds)
        epoch.bump()
