from django.contrib import admin
from django.urls import path

from crystalline_web.access.caller import Caller
from crystalline_web.access.views import entry, profile, users
from crystalline_web.fluid import navigation
from crystalline_web.fluid.navigation import Link
from crystalline_web.mounting import mount

mount("admin")

urlpatterns = [
    path("login", entry.login, name="login"),
    path("logout", entry.logout, name="logout"),
    path("setup", entry.setup, name="setup"),
    path("password/reset", entry.ask_for_reset, name="password-reset"),
    path("password/new", entry.new_password, name="password-new"),
    path("profile", profile.profile, name="profile"),
    path("profile/password", profile.password, name="profile-password"),
    path("invite", users.invite, name="invite"),
    path("users", users.listing, name="users"),
    path("users/<name>", users.account, name="user"),
    path("users/<name>/link", users.link, name="user-link"),
    path("users/<name>/enable", users.switch, {"enabled": True}, name="user-enable"),
    path("users/<name>/disable", users.switch, {"enabled": False}, name="user-disable"),
    path("users/<name>/remove", users.remove, name="user-remove"),
    path("users/<name>/tokens", profile.issue_token, name="token-issue"),
    path("users/<name>/tokens/<int:token>/rotate", profile.rotate_token, name="token-rotate"),
    path("users/<name>/tokens/<int:token>/revoke", profile.revoke_token, name="token-revoke"),
    path("domains/new", users.new_domain, name="domain-new"),
    path("view-as", users.view_as, name="view-as"),
    path("view-as/stop", users.stop_viewing, name="view-as-stop"),
    path("admin/", admin.site.urls),
]


@navigation.account(order=10)
def _profile(caller: Caller) -> Link | None:
    return Link("Profile and tokens", "/profile", "user-circle")


def _for_admins(order: int, link: Link) -> None:
    navigation.account(order)(lambda caller: link if caller.is_admin else None)


_for_admins(50, Link("Accounts", "/users", "users"))
_for_admins(51, Link("Add a domain", "/domains/new", "folder-plus"))
_for_admins(70, Link("Audit log", "/admin/access/auditentry/", "clipboard-document-list"))
_for_admins(71, Link("Administration", "/admin/", "wrench-screwdriver"))
