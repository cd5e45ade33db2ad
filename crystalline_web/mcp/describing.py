"""What a session is told before it calls anything: its instructions, and each tool's listing."""

from functools import cache
from typing import Any

from django.dispatch import Signal

from crystalline_web import manifest
from crystalline_web.access.caller import Caller
from crystalline_web.mcp import calls, registry

# With `caller`. A receiver returns a paragraph to follow the routing block, or nothing.
instructions_wanted = Signal()

_ANY_VALUE = {"anyOf": [{"type": kind} for kind in ("string", "number", "boolean", "object")]}
_PAGES = (
    "Reflection pages are what people read: `read_reflection`, `write_reflection` and `discuss`. Name the "
    "engrams that each section draws on. When a source is refused, leave out its sentences too."
)


def instructions(caller: Caller) -> str:
    registry.tools()
    manifests = {domain.name: manifest.load(domain.root) for domain in caller.page_domains}
    routes = [(domain.name, manifests[domain.name]) for domain in caller.engram_domains]
    # A manifest is an engram, so a reader of pages alone gets the name and none of its text.
    pages_only = [name for name, found in manifests.items() if found.reflection and not caller.may_open(name)]
    if link := calls.link_of(caller):
        remote_routes, remote_pages = link.routes()
        routes, pages_only = routes + remote_routes, pages_only + remote_pages
    paragraphs = [
        manifest.routing_block(routes) if routes or not pages_only else "",
        f"You read the pages, and no engrams, of: {', '.join(pages_only)}." if pages_only else "",
        _PAGES if pages_only or any(found.reflection for _, found in routes) else "",
        caller.run_notice or _limit(caller),
        *(said for _, said in instructions_wanted.send_robust(Caller, caller=caller)),
    ]
    return "\n\n".join(one for one in paragraphs if one and isinstance(one, str))


def _limit(caller: Caller) -> str:
    if caller.snapshot.read_only:
        return "This server is read-only."
    if caller.run_domains is None:
        return ""
    writes = f"only in {', '.join(caller.run_domains)}" if caller.run_domains else "nowhere"
    return f"This session is unattended: nobody can be asked, and it writes {writes}."


@cache
def listing(name: str) -> dict[str, Any]:
    """A tool as `tools/list` shows it."""
    tool = registry.tools()[name]
    schema = tool.arguments.model_json_schema()
    return {
        "name": name,
        "title": name.replace("_", " ").capitalize(),
        "description": tool.description,
        "inputSchema": _plain(schema, schema.pop("$defs", {})),
        "annotations": {
            "readOnlyHint": tool.effect == "reads",
            "destructiveHint": tool.effect == "changes",
            "idempotentHint": tool.idempotent,
            "openWorldHint": tool.open_world,
        },
    }


def _plain(schema: Any, definitions: dict[str, Any]) -> Any:
    """Without references, nulls, titles and empty defaults, which cost tokens and trip some clients."""
    if not isinstance(schema, dict):
        return schema
    schema = dict(schema or _ANY_VALUE)
    if reference := schema.pop("$ref", ""):
        schema = definitions[reference.rpartition("/")[2]] | schema
    choices = [_plain(one, definitions) for one in schema.pop("anyOf", ()) if one != {"type": "null"}]
    if choices:
        schema = (choices[0] if len(choices) == 1 else {"anyOf": choices}) | schema
    for key in schema.keys() & {"items", "additionalProperties"}:
        schema[key] = _plain(schema[key], definitions)
    if "properties" in schema:
        schema["properties"] = {key: _plain(one, definitions) for key, one in schema["properties"].items()}
    schema.pop("title", None)
    if schema.get("default") in (None, "", [], {}):
        schema.pop("default", None)
    return schema
