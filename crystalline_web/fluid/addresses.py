"""The URLs that screens link to most. Spelled out, since `reverse` is slow for a list of hundreds."""

from urllib.parse import quote

from django.http import HttpRequest

from crystalline_web import config
from crystalline_web.markup.html import Place


def site(request: HttpRequest) -> str:
    """This server's address for whoever sent the request."""
    return str(config.load().get("service.public_url") or request.build_absolute_uri("/").rstrip("/"))


def in_domain(domain: str, *parts: str) -> str:
    return quote("/".join(["/d", domain, *parts]))


def engram(domain: str, permalink: str) -> str:
    return in_domain(domain, "e", permalink)


def page(domain: str, path: str) -> str:
    return in_domain(domain, "reflection", path)


def engram_place(domain: str, path: str) -> Place:
    return Place(domain, in_domain(domain, "files", path), in_domain(domain, "files"))


def page_place(domain: str, path: str) -> Place:
    return Place(domain, page(domain, path))
