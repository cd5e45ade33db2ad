"""Django admin as an installed app. Its site and models load with the URLs, not with each command."""

from django.contrib.admin.apps import SimpleAdminConfig


class AdminConfig(SimpleAdminConfig):
    default_site = "crystalline_web.access.site.Site"
