from urllib.parse import quote

from django.urls import path

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.access.queries.readers import may_ask
from crystalline_web.fluid import navigation
from crystalline_web.fluid.navigation import Link
from reflection.audience.views import members, readers

urlpatterns = [
    path("d/<domain>/settings", members.members, name="domain-settings"),
    path("d/<domain>/settings/member", members.member, name="domain-member"),
    path("d/<domain>/settings/grant", members.grant, name="domain-grant"),
    path("d/<domain>/settings/visibility", members.visibility, name="domain-visibility"),
    path("d/<domain>/settings/owner", members.owner, name="domain-owner"),
    path("d/<domain>/readers", readers.readers, name="domain-readers"),
]


@navigation.domain(order=80)
def _readers(caller: Caller, domain: DomainFacts) -> Link | None:
    link = Link("Who reads this?", f"/d/{quote(domain.name)}/readers", "eye")
    return link if may_ask(caller, domain) else None


@navigation.domain(order=90)
def _settings(caller: Caller, domain: DomainFacts) -> Link | None:
    link = Link("Settings", f"/d/{quote(domain.name)}/settings", "cog-6-tooth")
    return link if caller.manages(domain) else None
