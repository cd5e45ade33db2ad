"""What the forms share, above all the editors of pages and of engrams."""

import posixpath
from typing import Any, NamedTuple

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.text import normalize_newlines
from django.views.decorators.http import require_http_methods

from crystalline_web import files, limits
from crystalline_web.errors import Invalid, Refusal
from crystalline_web.markup.slugs import slug

form_view = require_http_methods(["GET", "HEAD", "POST"])
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")


def done(request: HttpRequest, message: str, url: str) -> HttpResponse:
    messages.success(request, message)
    return redirect(url)


def onward(request: HttpRequest, otherwise: str = "/") -> str:
    """Where `next` leads, if that is on this site."""
    target = request.POST.get("next") or request.GET.get("next", "")
    here = target.startswith("/") and target.isprintable() and url_has_allowed_host_and_scheme(target, None)
    return target if here else otherwise


def form_page(
    request: HttpRequest, template: str, context: dict[str, Any], refusal: Refusal | None = None
) -> HttpResponse:
    return render(
        request, template, context | {"refusal": refusal}, status=refusal.status if refusal else 200
    )


def posted(request: HttpRequest, name: str) -> str:
    """A field of the form, without the CRLF that browsers put at every line's end."""
    return normalize_newlines(request.POST.get(name, ""))


def number(text: str | None, default: int = 1) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else default


class Upload(NamedTuple):
    label: str
    # Named after its content as well, so that two pasted images never take each other's place.
    path: str
    content: bytes

    @classmethod
    def of(cls, request: HttpRequest) -> Upload:
        if (file := request.FILES.get("file")) is None:
            raise Invalid("choose a file to attach")
        limits.check("the file", file.size or 0, limits.ATTACHMENT_BYTES)
        content, (stem, suffix) = file.read(), posixpath.splitext(file.name or "")
        label = slug(stem)[:40].strip("-") or "file"
        return cls(label, f"assets/{label}-{files.sha256(content)[:10]}{suffix.lower()}", content)

    def answer(self, folder: str) -> JsonResponse:
        """The markdown that links it from a text in that folder."""
        link = f"[{self.label}]({posixpath.relpath('/' + self.path, '/' + folder)})"
        return JsonResponse({"markdown": "!" * self.path.endswith(_IMAGES) + link})
