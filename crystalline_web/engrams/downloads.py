"""Handing a user's file to a browser, such that it can never act as a page of this site."""

import posixpath

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from crystalline_web.engrams.attachment_rules import MEDIA_TYPES, TEXT_EXTENSIONS, extension


def file_response(path: str, data: bytes) -> HttpResponse:
    media_type = MEDIA_TYPES.get(extension(path), "application/octet-stream")
    charset = "; charset=utf-8" if extension(path) in TEXT_EXTENSIONS else ""
    shown = media_type.startswith("image/") or media_type == "text/plain"
    headers = {
        "Content-Disposition": content_disposition_header(not shown, posixpath.basename(path)),
        "Content-Security-Policy": "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'",
        "Cache-Control": "private, no-store",
        "X-Content-Type-Options": "nosniff",
    }
    return HttpResponse(data, content_type=media_type + charset, headers=headers)
