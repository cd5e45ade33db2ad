"""GitHub's part of screens that belong to apps below this one."""

from typing import Any

from django import template

from crystalline_web.fluid.middleware import allow_form_target
from crystalline_web.github import credentials, queries

register = template.Library()


@register.simple_tag(takes_context=True)
def github_offer(context: template.RequestContext) -> str:
    """The host that this page may send people to for signing in; empty when that is not set up."""
    secrets = credentials.load()
    if not secrets.offers_sign_in:
        return ""
    allow_form_target(context.request, secrets.web_url)
    return secrets.host


@register.simple_tag(takes_context=True)
def github_login(context: template.RequestContext) -> str:
    return queries.own_login(context["request"].caller)


@register.simple_tag(takes_context=True)
def github_waiting(context: template.RequestContext) -> list[dict[str, Any]]:
    return queries.waiting(context["request"].caller)
