from django.urls import path

from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams.views import editing, reading
from crystalline_web.fluid import addresses, navigation
from crystalline_web.fluid.navigation import Link

urlpatterns = [
    path("d/<domain>/engrams", reading.browse),
    path("d/<domain>/e/<path:permalink>", reading.engram),
    path("d/<domain>/files/<path:path>", reading.file),
    path("d/<domain>/new", editing.new),
    path("d/<domain>/edit/<path:permalink>", editing.edit),
    path("d/<domain>/move/<path:permalink>", editing.move),
    path("d/<domain>/delete/<path:permalink>", editing.delete),
    path("d/<domain>/preview", editing.preview),
    path("d/<domain>/upload", editing.upload),
]


@navigation.domain(order=20)
def _engrams(caller: Caller, domain: DomainFacts) -> Link | None:
    url = addresses.in_domain(domain.name, "engrams")
    return Link("Engrams", url, "square-3-stack-3d") if caller.right(domain) else None
