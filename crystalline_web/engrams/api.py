"""The JSON API for engrams. A write goes through its tool, so that runs are denied the same things."""

import base64
import json
from typing import Any

from django.http import HttpResponse
from ninja import Body, Query, Schema, Status

from crystalline_web import limits
from crystalline_web.api.base import BYTES, Answer, Request, Strict, router
from crystalline_web.engrams import downloads, edits
from crystalline_web.engrams.actions import policies, writing
from crystalline_web.engrams.attachment_rules import in_assets
from crystalline_web.engrams.queries import attachments, finding, graph, listing, reading, validation
from crystalline_web.errors import Invalid
from crystalline_web.mcp import calls

DOMAIN = "/domains/{domain}"
ENGRAM = DOMAIN + "/engrams/{path:permalink}"
FILE = DOMAIN + "/files/{path:path}"


class NewEngram(Strict):
    title: str
    content: str
    folder: str = ""
    type: str | None = None
    tags: list[str] | None = None
    status: str | None = None
    metadata: dict[str, Any] | None = None
    overwrite: bool = False
    expected_checksum: str | None = None


class WholeEngram(Strict):
    content: str
    expected_checksum: str = ""


class EngramEdit(Strict):
    operation: edits.Operation
    content: str | None = None
    section: str | None = None
    find_text: str | None = None
    expected_replacements: int | None = None
    include_subsections: bool = False
    key: str | None = None
    value: Any = None
    values: list[Any] | None = None
    expected_checksum: str | None = None


class EngramMove(Strict):
    identifier: str
    destination: str
    destination_domain: str | None = None
    permalink: str | None = None
    update_links: bool = True


class Policies(Strict):
    """Null puts a policy back to its default."""

    reflection: bool | None = None
    read_only: bool | None = None
    sharing: str | None = None
    generated_indexes: str | None = None
    domain_name: str | None = None


class Searched(Schema):
    q: str = ""
    domains: list[str] = []
    type: str | None = None
    tags: list[str] = []
    status: str | None = None
    # A JSON object.
    metadata_filters: str = "{}"
    after: str | None = None
    search_type: finding.SearchType = "hybrid"
    limit: int = 10
    page: int = 1


def _names(given: list[str] | None) -> list[str]:
    """A list in a query string: repeated, or with commas."""
    return [name for one in given or () for name in one.split(",") if name]


@router.get("/search")
def search(request: Request, given: Query[Searched]) -> Answer:
    try:
        filters = dict(json.loads(given.metadata_filters))
    except ValueError, TypeError, RecursionError:
        raise Invalid("metadata_filters must be a JSON object") from None
    arguments = given.dict(exclude={"q"}) | {"domains": _names(given.domains), "metadata_filters": filters}
    return dict(calls.result(request.caller, "search_engrams", query=given.q, **arguments))


@router.get("/activity")
def activity(
    request: Request,
    domains: Query[list[str] | None] = None,
    timeframe: str = "7d",
    types: Query[list[str] | None] = None,
    limit: int = 50,
    page: int = 1,
) -> Answer:
    return listing.recent(request.caller, _names(domains), timeframe, _names(types), limit=limit, page=page)


@router.get("/graph")
def link_graph(
    request: Request,
    anchor: str = "",
    depth: int = 1,
    domains: Query[list[str] | None] = None,
    limit: int = 200,
) -> Answer:
    """Around an anchor, or among the engrams that changed last."""
    if anchor:
        return graph.build_context(
            request.caller, anchor, depth=depth, domains=_names(domains), max_related=limit
        )
    return graph.graph(request.caller, _names(domains), limit)


@router.get("/vocabulary")
def vocabulary(request: Request, domain: str | None = None) -> Answer:
    return listing.vocabulary(request.caller, domain)


@router.get(DOMAIN + "/tree")
def engram_tree(
    request: Request,
    domain: str,
    path: str = "",
    depth: int = 1,
    glob: str = "",
    limit: int = 200,
    page: int = 1,
) -> Answer:
    return listing.browse(request.caller, domain, path, depth=depth, glob=glob, limit=limit, page=page)


@router.get(DOMAIN + "/manifest")
def read_manifest(request: Request, domain: str) -> Answer:
    return reading.read_manifest(request.caller, domain)


@router.patch(DOMAIN + "/manifest")
def set_policies(request: Request, domain: str, body: Body[Policies]) -> Answer:
    policies.set_policies(request.caller, domain, body.dict(exclude_unset=True))
    return reading.read_manifest(request.caller, domain)


@router.get(DOMAIN + "/issues")
def validate(request: Request, domain: str, type: str | None = None, drift: bool = False) -> Answer:
    return validation.validate(request.caller, domain, type=type, drift=drift)


@router.get(DOMAIN + "/engrams")
def list_engrams(request: Request, domain: str, path: str = "", limit: int = 200, page: int = 1) -> Answer:
    return listing.browse(request.caller, domain, path, glob="*", limit=limit, page=page)


@router.post(DOMAIN + "/engrams", response={200: Answer, 201: Answer})
def write_engram(request: Request, domain: str, body: Body[NewEngram]) -> Status[Answer]:
    answer = calls.result(request.caller, "write_engram", domain=domain, **body.dict())
    return Status(201 if answer["action"] == "created" else 200, answer)


@router.get(ENGRAM)
def read_engram(request: Request, domain: str, permalink: str) -> Answer:
    return dict(calls.result(request.caller, "read_engram", domain=domain, identifier=permalink))


@router.put(ENGRAM)
def save_engram(request: Request, domain: str, permalink: str, body: Body[WholeEngram]) -> Answer:
    """Replace the whole file, frontmatter included."""
    return writing.save(request.caller, domain, permalink, body.content, body.expected_checksum)


@router.patch(ENGRAM)
def edit_engram(request: Request, domain: str, permalink: str, body: Body[EngramEdit]) -> Answer:
    return dict(
        calls.result(request.caller, "edit_engram", domain=domain, identifier=permalink, **body.dict())
    )


@router.delete(ENGRAM)
def delete_engram(
    request: Request, domain: str, permalink: str, expected_checksum: str | None = None
) -> Answer:
    named = {"domain": domain, "identifier": permalink, "expected_checksum": expected_checksum}
    return dict(calls.result(request.caller, "delete_engram", **named))


@router.post(DOMAIN + "/move")
def move_engram(request: Request, domain: str, body: Body[EngramMove]) -> Answer:
    return dict(calls.result(request.caller, "move_engram", domain=domain, **body.dict()))


@router.get(DOMAIN + "/files")
def list_files(request: Request, domain: str) -> Answer:
    return attachments.listing(request.caller, domain)


@router.get(FILE)
def read_file(request: Request, domain: str, path: str) -> HttpResponse:
    return downloads.file_response(*attachments.read(request.caller, domain, path))


@router.put(FILE, openapi_extra=BYTES)
def write_file(request: Request, domain: str, path: str, overwrite: bool = False) -> Answer:
    """The request's body is the file."""
    limits.check("the attachment", len(request.body), limits.ATTACHMENT_BYTES)
    named = {"domain": domain, "path": path, "base64": base64.b64encode(request.body).decode()}
    return dict(calls.result(request.caller, "write_attachment", overwrite=overwrite, **named))


@router.delete(FILE)
def delete_file(request: Request, domain: str, path: str) -> Answer:
    return dict(calls.result(request.caller, "delete_engram", domain=domain, identifier=in_assets(path)))
