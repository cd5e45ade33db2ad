from django.urls import include, path, re_path, reverse

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams.views.reading import asides
from crystalline_web.fluid import navigation
from crystalline_web.fluid.navigation import Link
from crystalline_web.github import queries
from crystalline_web.github.views import changes, people

# social-auth finds its callback by these names.
_social = [
    re_path(r"^login/(?P<backend>github)/$", people.begin, name="begin"),
    re_path(r"^complete/(?P<backend>github)/$", people.complete, name="complete"),
]

urlpatterns = [
    path("", include((_social, "social"))),
    path("github", people.overview, name="github"),
    path("github/check", people.check, name="github-check"),
    path("github/link", people.link, name="github-link"),
    path("github/unlink", people.unlink, name="github-unlink"),
    path("github/waiting", people.waiting, name="github-waiting"),
    path("github/waiting/<int:github_id>/admit", people.admit, name="github-admit"),
    path("github/waiting/<int:github_id>/dismiss", people.dismiss, name="github-dismiss"),
    path("d/<domain>/changes", changes.changes, name="changes"),
    path("d/<domain>/changes/update", changes.update, name="changes-update"),
    path("d/<domain>/changes/share", changes.share, name="changes-share"),
    path("d/<domain>/changes/withdraw/<int:proposal>", changes.withdraw, name="changes-withdraw"),
    path("d/<domain>/changes/file/<path:path>", changes.file, name="changes-file"),
]

asides(order=5)(changes.beside_an_engram)


@navigation.account(order=60)
def _github(caller: Caller) -> Link | None:
    return Link("GitHub", "/github", "code-bracket") if caller.is_admin else None


@navigation.domain(order=60)
def _changes(caller: Caller, domain: DomainFacts) -> Link | None:
    if domain.origin and queries.edits(caller, domain):
        return Link("Changes", reverse("changes", args=[domain.name]), "arrows-right-left")
    return None
