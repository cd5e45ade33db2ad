"""Django admin's site, with Fluid's sign-in and its idea of who is an admin."""

from functools import wraps
from typing import Any, cast

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from crystalline_web.access.middleware import Request
from crystalline_web.access.views import entry


class Site(admin.AdminSite):
    site_header = site_title = "Crystalline"
    index_title = "Administration"

    def has_permission(self, request: HttpRequest) -> bool:
        return cast(Request, request).caller.is_admin

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        guarded = super().admin_view(view, cacheable)

        @wraps(guarded)
        def checked(request: Request, *args: Any, **kwargs: Any) -> Any:
            request.caller.require_admin()
            return guarded(request, *args, **kwargs)

        return checked

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """There is one sign-in form, so there is one to throttle."""
        return redirect("admin:index")

    def logout(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return entry.logout(cast(Request, request))

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("/profile/password")
