from django.urls import path

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.access.queries.readers import may_ask
from crystalline_web.fluid import addresses, navigation
from crystalline_web.fluid.navigation import Link
from reflection.audience.views import export, members, policies, readers, yeses

urlpatterns = [
    path("d/<domain>/settings", members.members, name="domain-settings"),
    path("d/<domain>/settings/member", members.member, name="domain-member"),
    path("d/<domain>/settings/grant", members.grant, name="domain-grant"),
    path("d/<domain>/settings/visibility", members.visibility, name="domain-visibility"),
    path("d/<domain>/settings/owner", members.owner, name="domain-owner"),
    path("d/<domain>/readers", readers.readers, name="domain-readers"),
    path("d/<domain>/policies", policies.policies, name="domain-policies"),
    path("d/<domain>/yeses", yeses.yeses, name="domain-yeses"),
    path("d/<domain>/yeses/<int:yes>/take-back", yeses.take_back, name="yes-take-back"),
    path("d/<domain>/export.zip", export.archive, name="domain-export"),
    path("export", export.export, name="export"),
    path("export.zip", export.archive, name="export-all"),
]


@navigation.domain(order=80)
def _readers(caller: Caller, domain: DomainFacts) -> Link | None:
    link = Link("Who reads this?", addresses.in_domain(domain.name, "readers"), "eye")
    return link if may_ask(caller, domain) else None


@navigation.domain(order=90)
def _settings(caller: Caller, domain: DomainFacts) -> Link | None:
    link = Link("Settings", addresses.in_domain(domain.name, "settings"), "cog-6-tooth")
    return link if caller.manages(domain) else None


@navigation.account(order=40)
def _export(caller: Caller) -> Link | None:
    return Link("Export", "/export", "arrow-down-tray")
