from django.urls import path, reverse

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts, PageRight
from crystalline_web.fluid import navigation
from crystalline_web.fluid.navigation import Link
from reflection import folder
from reflection.backup import views

urlpatterns = [
    path("d/<domain>/backup", views.status, name="backup"),
    path("d/<domain>/backup/now", views.now, name="backup-now"),
    path("d/<domain>/backup/restore", views.restore, name="backup-restore"),
    path("d/<domain>/backup/purge/<path:path>", views.purge, name="backup-purge"),
]


@navigation.domain(order=61)
def _backup(caller: Caller, domain: DomainFacts) -> Link | None:
    if domain.origin and caller.page_right(domain) == PageRight.CURATE and folder.is_served(domain):
        return Link("Backup", reverse("backup", args=[domain.name]), "cloud-arrow-up")
    return None
