"""Tags and filters that every template has without loading them."""

from datetime import UTC, datetime
from functools import cache

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from heroicons.templatetags.heroicons import heroicon_outline

from crystalline_web.access.middleware import Request
from crystalline_web.fluid import addresses, bundles, errors, navigation

register = template.Library()
register.filter("sentence", errors.sentence)
register.simple_tag(addresses.in_domain, name="domain_url")
register.simple_tag(addresses.engram, name="engram_url")
register.simple_tag(addresses.page, name="page_url")


@register.simple_tag
def bundle(name: str) -> str:
    return bundles.bundle(name).url


@register.simple_tag
def sidebar(request: Request) -> SafeString:
    return navigation.sidebar(request)


@register.simple_tag
def account_links(request: Request) -> SafeString:
    return navigation.menu(navigation.account.collect(request.caller))


@register.simple_tag
def icon(name: str) -> SafeString:
    return _icon(name)


@cache
def _icon(name: str) -> SafeString:
    return mark_safe(heroicon_outline(name, size=None, **{"class": "icon"}))


@register.filter
def when(moment: datetime | float | str | None) -> str:
    """A time, the same for every reader. A script turns it into "3 hours ago"."""
    if not moment:
        return ""
    if isinstance(moment, str):
        try:
            moment = datetime.fromisoformat(moment)
            moment = moment.astimezone(UTC) if moment.tzinfo else moment
        except ValueError, OverflowError:
            return str(moment)
    at = moment if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)
    at = at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
    text = f"{at.day} {at:%b %Y, %H:%M} UTC"
    return format_html('<time datetime="{}">{}</time>', at.isoformat(timespec="seconds"), text)


@register.filter
def avatar(name: str) -> SafeString:
    tint = sum(map(ord, name)) % 6
    return format_html('<span class="avatar tint-{}" aria-hidden="true">{}</span>', tint, name[:1].upper())


@register.filter
def spaced(name: str) -> str:
    return name.replace("_", " ")
