"""Calling a tool: the one path for stdio, HTTP, the one-shot, and API routes that mirror a tool."""

import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from django.dispatch import Signal
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from crystalline_web import files
from crystalline_web.access.caller import MACHINE_OWNER, Caller
from crystalline_web.errors import (
    CopiedText,
    Forbidden,
    Invalid,
    NotFound,
    Refusal,
    SourceTooWide,
)
from crystalline_web.mcp import registry, wording
from crystalline_web.outages import as_unavailable
from crystalline_web.remote import connection

if TYPE_CHECKING:
    from crystalline_web.remote.routing import Link

# After each call, refused or not, outside any lock: `caller`, `tool` (its name), `arguments`, `answer`.
# A resource that is read counts as a call of RESOURCE_READ.
tool_called = Signal()
RESOURCE_READ = "resources/read"

log = logging.getLogger(__name__)

_CANNOT_ASK = ". A person who may read that domain can share it from a client that can ask"
_DECLINED = (
    "the person did not agree to share this text, so nothing was written; leave out the source and every "
    "sentence drawn from it, or write that text on a page in that domain instead"
)


class Question(Protocol):
    """What a refusal carries as `.question` when a person's yes would lift it."""

    title: str
    text: str
    basis: str


class Failed(Refusal):
    code = "internal"
    status = 500


class Answer(NamedTuple):
    # A refusal is `{"error": {"code", "message"}}`.
    data: dict[str, Any] | str
    refusal: Refusal | None = None

    @classmethod
    def refusing(cls, refusal: Refusal) -> Answer:
        error = to_jsonable_python(refusal.as_dict(), fallback=str)
        # A door that can ask never shows this refusal.
        error["message"] += _CANNOT_ASK if hasattr(refusal, "question") else ""
        return cls({"error": error}, refusal)

    @classmethod
    def declined(cls, code: str = SourceTooWide.code) -> Answer:
        """The question was put, and what came back was not a yes to it, in time."""
        refusal = CopiedText if code == CopiedText.code else SourceTooWide
        return cls.refusing(refusal(_DECLINED))

    @property
    def question(self) -> Question | None:
        return getattr(self.refusal, "question", None)

    def with_notice(self, notice: str) -> Answer:
        if not notice:
            return self
        if isinstance(self.data, str):
            return self._replace(data=f"{self.data}\n\n{notice}")
        return self._replace(data=self.data | {"notice": f"{self.data.get('notice', '')} {notice}".strip()})


def call(caller: Caller, name: str, arguments: Mapping[str, Any], *, basis: str = "") -> Answer:
    """Never raises. `basis` is the question's, once a person has ticked the box and accepted."""
    try:
        answer = Answer(_run(caller, name, arguments, basis))
    except Exception as error:
        answer = Answer.refusing(as_refusal(error, name))
    answer = answer.with_notice(caller.run_notice)
    outcome = answer.refusal.code if answer.refusal else "ok"
    log.debug("tool call", extra={"fields": {"tool": name[:64], "caller": caller.name, "outcome": outcome}})
    tool_called.send_robust(Answer, caller=caller, tool=name, arguments=arguments, answer=answer)
    return answer


def result(caller: Caller, name: str, /, **arguments: Any) -> Any:
    """The same call for a door that presents refusals itself."""
    answer = call(caller, name, arguments)
    if answer.refusal:
        raise answer.refusal
    return answer.data


def as_refusal(error: Exception, doing: str) -> Refusal:
    """An unexpected error's own message may hold text that the caller must not read."""
    if isinstance(error, Refusal):
        return error
    log.error("%s failed", doing, exc_info=error)
    return as_unavailable(error) or Failed("the server met an error of its own; its log says where")


def offered(caller: Caller) -> list[registry.Tool]:
    """A run is not shown the tools that it is denied."""
    run = caller.unattended and not caller.run_notice
    return [tool for tool in registry.tools().values() if not (run and tool.denied_to_runs is True)]


def read_resource(caller: Caller, uri: str) -> registry.Content:
    def tell(answer: Answer) -> None:
        tool_called.send_robust(
            Answer, caller=caller, tool=RESOURCE_READ, arguments={"uri": uri}, answer=answer
        )

    try:
        data, mime_type = content = _resource(caller, uri)
    except Refusal as refusal:
        tell(Answer.refusing(refusal))
        raise
    tell(Answer(data if isinstance(data, str) else {"type": mime_type, "sha256": files.sha256(data)}))
    return content


def _resource(caller: Caller, uri: str) -> registry.Content:
    if (declared := registry.resources().get(uri.partition(":")[0])) is None:
        raise NotFound(f"there is no resource at {uri!r}")
    _check_text("uri", uri)
    link = link_of(caller)
    return (link.read_resource(uri) if link else None) or declared.read(caller, uri)


def _run(caller: Caller, name: str, arguments: Mapping[str, Any], basis: str) -> Any:
    if (tool := registry.tools().get(name)) is None:
        names = ", ".join(one.name for one in offered(caller))
        raise NotFound(f"there is no tool named {name!r}; the tools are {names}")
    if caller.unattended and tool.denied_to_runs is True:
        raise _denied(name)
    values = _checked(tool, arguments)
    if caller.unattended and isinstance(tool.denied_to_runs, Mapping):
        for key, denied in tool.denied_to_runs.items():
            if (value := values[key]) in (denied if isinstance(denied, tuple) else [denied]):
                raise _denied(f"{name} with {key if value is True else value}")
    values |= {"basis": basis} if basis else {}

    def here(changes: Mapping[str, Any]) -> Any:
        return to_jsonable_python(tool.work(caller, **(values | dict(changes))), inf_nan_mode="strings")

    if basis or not (link := link_of(caller)):
        return here({})
    given = {key: values[key] for key, value in arguments.items() if value is not None}
    return link.call(name, to_jsonable_python(given), here)


def link_of(caller: Caller) -> Link | None:
    """The connection is the machine owner's own, and no unattended session is ever forwarded."""
    if caller.reader != MACHINE_OWNER or caller.unattended or not (server := connection.load()):
        return None
    from crystalline_web.remote.routing import Link

    return Link(caller, server)


def _denied(what: str) -> Forbidden:
    return Forbidden(f"an unattended session may not use {what}; leave that for a person")


def _checked(tool: registry.Tool, arguments: Mapping[str, Any]) -> dict[str, Any]:
    # Models send null for what they mean to leave out.
    given = {key: value for key, value in arguments.items() if value is not None}
    for key, value in given.items():
        _check_text(key, value)
    try:
        values = tool.arguments.model_validate(given)
    except ValidationError as error:
        known = [str(field.alias) for field in tool.arguments.model_fields.values()]
        raise Invalid(f"{tool.name}: {wording.faults(error.errors(), known)}") from None
    return {key.removeprefix("given_"): value for key, value in vars(values).items()}


def _check_text(where: str, value: Any) -> None:
    if wording.unstorable(value):
        raise Invalid(f"{where!r} holds a NUL or half of a surrogate pair, which no text here can; remove it")
