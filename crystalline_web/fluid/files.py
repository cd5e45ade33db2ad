"""Files that users uploaded, served so that nothing in them runs."""

import mimetypes
from posixpath import basename

from django.http import HttpResponse
from django.utils.http import content_disposition_header

_SHOWN = ("image/", "text/plain")


def file_response(path: str, content: bytes) -> HttpResponse:
    kind = mimetypes.guess_type(path)[0] or "application/octet-stream"
    response = HttpResponse(
        content, content_type="text/plain; charset=utf-8" if kind == "text/plain" else kind
    )
    disposition = content_disposition_header(not kind.startswith(_SHOWN), basename(path))
    response["Content-Disposition"] = disposition or "attachment"
    response["Content-Security-Policy"] = (
        "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    )
    return response
