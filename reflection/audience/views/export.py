"""Export."""

import tempfile

from django.http import FileResponse, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from crystalline_web.access.middleware import Request
from reflection.audience.queries import export as queries


@require_safe
def export(request: Request) -> HttpResponse:
    caller = request.caller
    rows = [(domain.name, bool(caller.right(domain))) for domain in queries.exportable(caller)]
    return render(request, "audience/export.html", {"domains": rows})


@require_safe
def archive(request: Request, domain: str | None = None) -> FileResponse:
    """Written to the end before it is sent, so that a fault is an error page and not half an archive."""
    target = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        queries.write_archive(request.caller, domain, target)
    except BaseException:
        target.close()
        raise
    target.seek(0)
    name = f"{domain or 'crystalline'}.zip"
    return FileResponse(target, as_attachment=True, filename=name, headers={"Content-Encoding": "identity"})
