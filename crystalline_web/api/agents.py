"""The tools without the protocol: for scripts, and for a connected machine."""

from typing import Any

from django.http import HttpResponse
from ninja import Body

from crystalline_web.api.base import TOKEN, Request, router
from crystalline_web.mcp import calls
from crystalline_web.remote import offering


@router.post("/tools/{name}", auth=TOKEN)
def call_tool(request: Request, name: str, arguments: Body[dict[str, Any]]) -> Any:
    """Call an MCP tool. Nobody can be asked here, so a write that needs a yes is refused."""
    return calls.result(request.caller, name, **arguments)


@router.get("/resource", auth=TOKEN)
def read_resource(request: Request, uri: str) -> HttpResponse:
    """An MCP resource's content."""
    data, mime_type = calls.read_resource(request.caller, uri)
    charset = "; charset=utf-8" if isinstance(data, str) else ""
    return HttpResponse(data, content_type=mime_type + charset, headers={"Content-Disposition": "attachment"})


@router.get("/connection", auth=TOKEN)
def connection(request: Request) -> dict[str, Any]:
    """The token's account and its domains."""
    return {
        "account": request.caller.name,
        "domains": [one._asdict() for one in offering.offered(request.caller)],
    }
