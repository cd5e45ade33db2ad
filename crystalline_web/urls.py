"""Every route. Apps above this package are mounted by dotted name."""

from django.urls import URLPattern, URLResolver

urlpatterns: list[URLPattern | URLResolver] = []
