from django.urls import path
from django.views.decorators.http import require_POST

from crystalline_web.access.caller import Caller
from crystalline_web.fluid import navigation
from crystalline_web.fluid.navigation import Link
from reflection.inbox import views

urlpatterns = [
    path("inbox", views.inbox),
    path("inbox/count", views.count),
    path("inbox/read", views.read),
    path("inbox/watched", views.watched),
    path("inbox/settings", views.settings),
    path("d/<domain>/watch", require_POST(views.watch)),
    path("d/<domain>/watch/<path:page>", views.watch),
    path("d/<domain>/people", views.people),
]


@navigation.main(order=20)
def _inbox(caller: Caller) -> Link | None:
    return Link("Inbox", "/inbox", "inbox", "/inbox/count") if caller.account else None
