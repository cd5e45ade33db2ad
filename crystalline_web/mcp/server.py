"""The MCP server: the registry's tools and resources, spoken through the SDK on any transport."""

import base64
import threading
from collections.abc import Callable
from typing import Any

import mcp_types as types
from mcp import MCPError
from mcp.server import CallNext, HandlerResult, Server
from pydantic_core import to_json

from crystalline_web import __version__
from crystalline_web.access.caller import Caller
from crystalline_web.errors import NotFound
from crystalline_web.mcp import calls, describing, registry
from crystalline_web.mcp.asking import Context, call_asking
from crystalline_web.mcp.headers import agent_name
from crystalline_web.mcp.threads import in_thread

# From a request's headers (none on stdio) and the client's name. Asked afresh for every call, so that a
# revocation holds from the next one.
Identify = Callable[[Any, str], Caller]

_FIRST_INDEX_SECONDS = 20.0
_STILL_INDEXING = "The first index is still being built, so searches and lists may be incomplete."
_RESOURCE_NOT_FOUND = -32002


def build(identify: Identify, indexed: threading.Event) -> Server[Any]:
    handlers = _Handlers(identify, indexed)
    server: Server[Any] = Server(
        "crystalline",
        version=__version__,
        title="Crystalline",
        # No tool takes a parameter by header. Without this, each call would list every tool to find out.
        get_tool_input_schema=lambda _name: None,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_resources=handlers.list_resources,
        on_list_resource_templates=handlers.list_templates,
        on_read_resource=handlers.read_resource,
    )
    # In place of the SDK's tracing, whose spans would hold the messages of errors.
    server.middleware[:] = [handlers.add_instructions]
    return server


class _Handlers:
    def __init__(self, identify: Identify, indexed: threading.Event) -> None:
        self._identify = identify
        self._indexed = indexed

    def _caller(self, context: Context) -> Caller:
        client = context.session.client_params
        headers = context.request.headers if context.request else {}
        return self._identify(headers, agent_name(client.client_info.name if client else ""))

    async def _ask[Result](self, context: Context, query: Callable[[Caller], Result]) -> Result:
        try:
            return await in_thread(lambda: query(self._caller(context)))
        except Exception as error:
            refusal = calls.as_refusal(error, context.method)
            missing = isinstance(refusal, NotFound) and context.protocol_version < "2026"
            code = types.INVALID_PARAMS if refusal.status < 500 else types.INTERNAL_ERROR
            raise MCPError(
                _RESOURCE_NOT_FOUND if missing else code, refusal.message, refusal.as_dict()
            ) from None

    async def add_instructions(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        result = await call_next(ctx)
        if ctx.method in ("initialize", "server/discover") and isinstance(result, dict):
            return result | {"instructions": await self._ask(ctx, describing.instructions)}
        return result

    async def list_tools(self, context: Context, _params: object) -> types.ListToolsResult:
        found = await self._ask(
            context, lambda caller: [describing.listing(one.name) for one in calls.offered(caller)]
        )
        return types.ListToolsResult.model_validate({"tools": found})

    async def call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        def attempt(basis: str) -> calls.Answer:
            indexed = self._indexed.wait(_FIRST_INDEX_SECONDS)
            try:
                caller = self._caller(context)
            except Exception as error:
                return calls.Answer.refusing(calls.as_refusal(error, params.name))
            answer = calls.call(caller, params.name, params.arguments or {}, basis=basis)
            return answer if indexed else answer.with_notice(_STILL_INDEXING)

        who = context.request.headers.get("authorization", "") if context.request else ""
        answer = await call_asking(context, params, who, lambda basis: in_thread(lambda: attempt(basis)))
        return _result(answer) if isinstance(answer, calls.Answer) else answer

    async def list_resources(self, context: Context, _params: object) -> types.ListResourcesResult:
        def listed(caller: Caller) -> list[registry.Listed]:
            listings = (one.listing(caller) for one in registry.resources().values() if one.listing)
            return [entry for listing in listings for entry in listing]

        found = await self._ask(context, listed)
        return types.ListResourcesResult(resources=[types.Resource(**entry._asdict()) for entry in found])

    async def list_templates(self, context: Context, _params: object) -> types.ListResourceTemplatesResult:
        declared = await self._ask(context, lambda _caller: registry.resources())
        templates = [
            types.ResourceTemplate(name=scheme, uri_template=one.template, description=one.read.__doc__)
            for scheme, one in declared.items()
        ]
        return types.ListResourceTemplatesResult(resource_templates=templates)

    async def read_resource(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        data, mime_type = await self._ask(context, lambda caller: calls.read_resource(caller, params.uri))
        if isinstance(data, str):
            text = types.TextResourceContents(uri=params.uri, mime_type=mime_type, text=data)
            return types.ReadResourceResult(contents=[text])
        blob = types.BlobResourceContents(
            uri=params.uri, mime_type=mime_type, blob=base64.b64encode(data).decode()
        )
        return types.ReadResourceResult(contents=[blob])


def _result(answer: calls.Answer) -> types.CallToolResult:
    if isinstance(answer.data, str):
        return types.CallToolResult(content=[types.TextContent(text=answer.data)])
    return types.CallToolResult(
        content=[types.TextContent(text=to_json(answer.data).decode())],
        structured_content=answer.data,
        is_error=answer.refusal is not None,
    )
