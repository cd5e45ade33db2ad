"""The share question, for both generations of the protocol.

An older client is asked while its call waits. A newer one is sent `input_required` and calls again with
the reply. Either way only a ticked box plus Accept hands the question's basis back to the action, which
checks its age, its single use, the text and the readers.
"""

import json
from collections.abc import Awaitable, Callable
from typing import Any

import anyio
import mcp_types as types
from django.core import signing
from mcp import MCPError
from mcp.server import ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from crystalline_web import files
from crystalline_web.mcp.calls import Answer, Question

WAIT_SECONDS = 600

Context = ServerRequestContext[Any, Any]
Attempt = Callable[[str], Awaitable[Answer]]

_FORM: dict[str, Any] = {
    "type": "object",
    "properties": {
        "share": {"type": "boolean", "title": "Yes, share it with these readers", "default": False}
    },
}


async def call_asking(
    context: Context, params: types.CallToolRequestParams, who: str, attempt: Attempt
) -> Answer | types.InputRequiredResult:
    """`attempt` makes the call with a basis, or with none. `who` tells one caller from another."""
    if params.request_state is not None:
        return await _resumed(params, who, attempt)
    answer = await attempt("")
    if not (answer.refusal and (question := answer.question) and _can_ask(context)):
        return answer
    code = answer.refusal.code
    if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
        said_yes = _is_yes(await _elicited(context, question))
        return await attempt(question.basis) if said_yes else Answer.declined(code)
    form = types.ElicitRequestFormParams(message=_message(question), requested_schema=_FORM)
    return types.InputRequiredResult(
        input_requests={"share": types.ElicitRequest(params=form)},
        request_state=signing.dumps([code, question.basis], salt=_binding(params, who)),
    )


async def _resumed(params: types.CallToolRequestParams, who: str, attempt: Attempt) -> Answer:
    try:
        code, basis = signing.loads(
            params.request_state or "", salt=_binding(params, who), max_age=WAIT_SECONDS
        )
    except signing.BadSignature:
        return Answer.declined()
    said_yes = _is_yes((params.input_responses or {}).get("share"))
    return await attempt(basis) if said_yes else Answer.declined(code)


async def _elicited(context: Context, question: Question) -> types.ElicitResult | None:
    with anyio.move_on_after(WAIT_SECONDS):
        try:
            return await context.session.elicit_form(_message(question), _FORM, context.request_id)
        except MCPError, ValidationError:
            return None
    return None


def _can_ask(context: Context) -> bool:
    declared = context.session.client_capabilities
    modes = declared.elicitation if declared else None
    # A capability that names no mode means forms.
    if modes is None or (modes.form is None and modes.url is not None):
        return False
    return context.protocol_version in MODERN_PROTOCOL_VERSIONS or context.session.can_send_request


def _is_yes(reply: object) -> bool:
    accepted = isinstance(reply, types.ElicitResult) and reply.action == "accept" and reply.content
    return bool(accepted and accepted.get("share") is True)


def _message(question: Question) -> str:
    return f"{question.title}\n\n{question.text}"


def _binding(params: types.CallToolRequestParams, who: str) -> str:
    """A reply counts only for the very call, by the very caller, that was asked."""
    call = json.dumps([who, params.name, params.arguments], sort_keys=True)
    return "crystalline.mcp.asking:" + files.sha256(call.encode())
