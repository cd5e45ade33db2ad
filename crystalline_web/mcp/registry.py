"""Declaring tools and resources.

A tool is a plain function in an app's `tools.py`. It takes a Caller first and returns a dict (or one
text). Its docstring is what a model reads, and `Annotated[type, "…"]` describes a parameter. A tool that
can meet the share question also takes `basis`, which only a door that asked a person can pass.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, get_args, get_origin

from crystalline_web.mounting import mount

if TYPE_CHECKING:
    from pydantic import BaseModel

    from crystalline_web.access.caller import Caller

# reads: changes nothing. adds: never loses anything. changes: may replace or remove.
Effect = Literal["reads", "adds", "changes"]


@dataclass(frozen=True)
class Tool:
    work: Callable[..., Any]
    name: str
    effect: Effect
    idempotent: bool
    open_world: bool
    denied_to_runs: bool | Mapping[str, object]

    @property
    def description(self) -> str:
        return inspect.getdoc(self.work) or ""

    @cached_property
    def arguments(self) -> type[BaseModel]:
        """The model that checks a call. Its fields go by alias, so a parameter may have any name."""
        from pydantic import ConfigDict, Field, create_model

        fields: dict[str, Any] = {}
        for parameter in list(inspect.signature(self.work, eval_str=True).parameters.values())[1:]:
            if parameter.name != "basis":
                kind = parameter.annotation
                notes = get_args(kind)[1:] if get_origin(kind) is Annotated else ()
                field = Field(
                    ... if parameter.default is parameter.empty else parameter.default,
                    alias=parameter.name,
                    description=next((note for note in notes if isinstance(note, str)), None),
                )
                fields[f"given_{parameter.name}"] = (kind, field)
        return create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)


class Content(NamedTuple):
    data: str | bytes
    mime_type: str


class Listed(NamedTuple):
    uri: str
    name: str
    description: str = ""
    mime_type: str = "text/markdown"


class Resource(NamedTuple):
    read: Callable[[Caller, str], Content]
    template: str
    listing: Callable[[Caller], Iterable[Listed]] | None


_tools: dict[str, Tool] = {}
_resources: dict[str, Resource] = {}


def tool[Function: Callable[..., Any]](
    effect: Effect,
    *,
    name: str = "",
    idempotent: bool = False,
    open_world: bool = False,
    denied_to_runs: bool | Mapping[str, object] = False,
) -> Callable[[Function], Function]:
    """Declare a tool. `open_world` says that it may reach another server.

    `denied_to_runs` keeps unattended sessions from the whole tool, or from the calls with one of the given
    argument values, such as `{"overwrite": True}` or `{"action": ("delete", "purge")}`.
    """

    def declare(work: Function) -> Function:
        called = name or work.__name__
        _tools[called] = Tool(
            work, called, effect, idempotent or effect == "reads", open_world, denied_to_runs
        )
        return work

    return declare


def resource[Function: Callable[..., Any]](
    template: str, *, listing: Callable[[Caller], Iterable[Listed]] | None = None
) -> Callable[[Function], Function]:
    """Declare `read(caller, uri) -> Content` for every address with the scheme of a URI template."""

    def declare(read: Function) -> Function:
        _resources[template.partition(":")[0]] = Resource(read, template, listing)
        return read

    return declare


@cache
def tools() -> Mapping[str, Tool]:
    mount("tools")
    return _tools


def resources() -> Mapping[str, Resource]:
    """By scheme."""
    tools()
    return _resources
