from django.urls import path

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts, PageRight
from crystalline_web.fluid import addresses, navigation
from crystalline_web.fluid.navigation import Link
from reflection.runs import views

urlpatterns = [
    path("maintenance", views.maintenance, name="maintenance-all"),
    path("d/<domain>/maintenance", views.maintenance, name="maintenance"),
    path("d/<domain>/runs", views.runs, name="runs"),
    path("d/<domain>/runs/<int:run>", views.run, name="run"),
]


@navigation.domain(order=70)
def _runs(caller: Caller, domain: DomainFacts) -> Link | None:
    link = Link("Runs", addresses.in_domain(domain.name, "runs"), "cpu-chip")
    return link if caller.page_right(domain) == PageRight.CURATE else None
