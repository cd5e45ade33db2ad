from django.urls import path

from provisioning import views

urlpatterns = [
    path(".well-known/agent-skills/index.json", views.index),
    path(".well-known/agent-skills/<str:name>/SKILL.md", views.skill),
    # The catalog's specification renamed it, and clients know one name or the other.
    path(".well-known/ai-catalog.json", views.catalog),
    path(".well-known/ard.json", views.catalog),
    path("robots.txt", views.robots),
]
