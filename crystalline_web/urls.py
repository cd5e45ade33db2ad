"""Every route. Apps above this package are mounted by dotted name."""

from django.urls import URLPattern, URLResolver, include, path

urlpatterns: list[URLPattern | URLResolver] = [
    path("api/v1/", include("crystalline_web.api.urls")),
    path("", include("provisioning.urls")),
    path("", include("crystalline_web.fluid.urls")),
    path("", include("reflection.urls")),
    path("", include("crystalline_web.access.urls")),
    path("", include("crystalline_web.engrams.urls")),
    path("", include("crystalline_web.github.urls")),
    path("", include("reflection.runs.urls")),
    path("", include("reflection.audience.urls")),
    path("", include("reflection.backup.urls")),
    path("", include("reflection.inbox.urls")),
    path("", include("reflection.suggestions.urls")),
]

handler400 = "crystalline_web.fluid.errors.bad_request"
handler403 = "crystalline_web.fluid.errors.forbidden"
handler404 = "crystalline_web.fluid.errors.not_found"
handler500 = "crystalline_web.fluid.errors.server_error"
