"""Every route. Apps above this package are mounted by dotted name."""

from django.urls import URLPattern, URLResolver, include, path

urlpatterns: list[URLPattern | URLResolver] = [
    path("api/v1/", include("crystalline_web.api.urls")),
]
