from django.urls import path

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts, PageRight
from crystalline_web.fluid import addresses, navigation
from crystalline_web.fluid.navigation import Link
from reflection import folder
from reflection.suggestions import actions, views

urlpatterns = [
    path("d/<domain>/suggest/<path:page>", views.suggest),
    path("d/<domain>/suggestions", views.listing),
    path("d/<domain>/suggestions/<thread_id>", views.suggestion),
    path("d/<domain>/suggestions/<thread_id>/accept", views.accept),
    path("d/<domain>/suggestions/<thread_id>/decline", views.close, {"act": actions.decline}),
    path("d/<domain>/suggestions/<thread_id>/withdraw", views.close, {"act": actions.withdraw}),
]


@navigation.domain(order=50)
def _suggestions(caller: Caller, domain: DomainFacts) -> Link | None:
    link = Link("Suggestions", addresses.in_domain(domain.name, "suggestions"), "light-bulb")
    return link if caller.page_right(domain) >= PageRight.EDIT and folder.is_served(domain) else None
