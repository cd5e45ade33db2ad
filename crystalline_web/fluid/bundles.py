"""Styles and scripts, joined when first asked for and served under their hash.

There is no build step: a new file in `static/fluid/css` or `static/fluid/js` is part of every page.
"""

import gzip
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from crystalline_web import files

_OWN = Path(__file__).parent / "static" / "fluid"
_TYPES = {".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8"}


def _in_package(package: str, path: str) -> Path:
    """A file of a package, found without importing it."""
    spec = find_spec(package)
    assert spec and spec.origin, package
    return Path(spec.origin).parent / path


_PARTS = {
    "fluid.css": lambda: sorted(_OWN.glob("css/*.css")),
    "fluid.js": lambda: [
        _in_package("django_htmx", "static/django_htmx/htmx-2.min.js"),
        *sorted(_OWN.glob("js/*.js")),
    ],
    "diagrams.js": lambda: [_in_package("mermaidx", "assets/mermaid.js"), _OWN / "diagram-frame.js"],
}


@dataclass(frozen=True)
class Bundle:
    name: str
    content: bytes

    @cached_property
    def url(self) -> str:
        return f"/bundles/{files.sha256(self.content)[:12]}/{self.name}"

    @cached_property
    def compressed(self) -> bytes:
        return gzip.compress(self.content, 6)


@cache
def bundle(name: str) -> Bundle:
    return Bundle(name, b"\n".join(path.read_bytes() for path in _PARTS[name]()))


@require_safe
def serve(request: HttpRequest, version: str, name: str) -> HttpResponse:
    if name not in _PARTS:
        raise Http404
    found = bundle(name)
    lasting = request.path == found.url
    headers = {
        "Content-Type": _TYPES[Path(name).suffix],
        "Cache-Control": "public, max-age=31536000, immutable" if lasting else "no-cache",
        "Vary": "Accept-Encoding",
    }
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        return HttpResponse(found.compressed, headers=headers | {"Content-Encoding": "gzip"})
    return HttpResponse(found.content, headers=headers)


@require_safe
def diagram_frame(request: HttpRequest) -> HttpResponse:
    """An empty page for Mermaid to draw in. It has no origin and can fetch nothing but that script."""
    response = render(request, "fluid/diagram_frame.html")
    response["Content-Security-Policy"] = (
        "sandbox allow-scripts; default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; "
        "frame-ancestors 'self'"
    )
    response["X-Frame-Options"] = "SAMEORIGIN"
    return response
