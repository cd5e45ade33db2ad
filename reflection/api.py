"""The JSON API for pages. A write goes through its tool, so that runs are denied the same things."""

import base64
from typing import Any, Literal

from django.http import HttpResponse
from ninja import Body, Field, Status

from crystalline_web.api.base import BROWSER, BYTES, Request, Strict, router
from crystalline_web.engrams import downloads
from crystalline_web.engrams.dates import utc
from crystalline_web.errors import Forbidden
from crystalline_web.mcp import calls
from reflection import answers
from reflection.actions import sharing
from reflection.answers import Answer
from reflection.queries import files, history, overview, review, threads

PAGE = "/domains/{domain}/reflections/{path:path}"
REFLECTION = "/domains/{domain}/reflection"
ASSET = REFLECTION + "/assets/{path:path}"


class PageEdit(Strict):
    markdown: str | None = None
    operation: str | None = None
    section: str | None = None
    content: str = ""
    sources: dict[str, list[str]] | None = None
    expected_checksum: str | None = None
    create: bool = False
    basis: str = Field("", description="From a browser alone: the question's, once the person has said yes.")


class PathChange(Strict):
    path: str = Field(alias="from")
    to: str
    expected_checksum: str | None = None


class NewThread(Strict):
    path: str
    text: str
    section: str | None = None
    quote: str = ""
    occurrence: int = 1
    answers_feedback: bool = False


class Comment(Strict):
    text: str = ""


class Consent(Strict):
    path: str
    section: str
    basis: str


def _tool(request: Request, name: str, /, **arguments: Any) -> Answer:
    return dict(calls.result(request.caller, name, **arguments))


@router.get("/reflection/domains")
def domains(request: Request) -> Answer:
    """The domains whose pages the caller reads here."""
    return {"domains": overview.domains(request.caller)}


@router.get(REFLECTION)
def state(request: Request, domain: str) -> Answer:
    return overview.state(request.caller, domain)


@router.get(REFLECTION + "/summary")
def summary(request: Request, domain: str) -> Answer:
    return overview.summary(request.caller, domain)


@router.get(REFLECTION + "/tree")
def tree(request: Request, domain: str, limit: int = 10_000, page: int = 1) -> Answer:
    return _tool(request, "read_reflection", domain=domain, limit=limit, page=page)


@router.get(REFLECTION + "/search")
def search(request: Request, domain: str, q: str = "", limit: int = 10, page: int = 1) -> Answer:
    return _tool(request, "read_reflection", domain=domain, query=q, limit=limit, page=page)


@router.get(PAGE)
def read_page(request: Request, domain: str, path: str, version: int | None = None) -> Answer:
    if version is not None:
        return answers.page(history.read_version(request.caller, domain, path, version))
    return _tool(request, "read_reflection", domain=domain, path=path)


@router.put(PAGE, response={200: Answer, 201: Answer})
def write_page(request: Request, domain: str, path: str, body: Body[PageEdit]) -> Status[Answer]:
    """Where a yes would let the write through, a browser's refusal carries `question` and `basis`."""
    by_person = request.caller.session is None
    if body.basis and not by_person:
        raise Forbidden("a token cannot say yes; a person shares on purpose in the browser")
    arguments = {"domain": domain, "path": path} | body.dict(exclude={"basis"})
    answer = calls.call(request.caller, "write_reflection", arguments, basis=body.basis)
    if answer.refusal:
        if by_person and (asked := answer.question):
            answer.refusal.details |= {"question": f"{asked.title}\n\n{asked.text}", "basis": asked.basis}
        raise answer.refusal
    assert isinstance(answer.data, dict)
    return Status(201 if answer.data["created"] else 200, answer.data)


@router.delete(PAGE)
def delete_page(request: Request, domain: str, path: str, expected_checksum: str | None = None) -> Answer:
    page = {"domain": domain, "path": path, "expected_checksum": expected_checksum}
    return _tool(request, "write_reflection", action="delete", **page)


@router.post(REFLECTION + "/move")
def move_page(request: Request, domain: str, body: Body[PathChange]) -> Answer:
    return _tool(request, "write_reflection", action="move", domain=domain, **body.dict())


@router.get(REFLECTION + "/history")
def versions(request: Request, domain: str, path: str) -> Answer:
    """Newest first. A page's route takes a `number` as `version`."""
    found = history.versions(request.caller, domain, path)
    return {"versions": [one._asdict() | {"at": utc(one.at)} for one in found]}


@router.get(REFLECTION + "/threads")
def list_threads(
    request: Request, domain: str, path: str | None = None, status: Literal["open", "resolved", "all"] = "all"
) -> Answer:
    return _tool(request, "discuss", action="list", domain=domain, path=path, status=status)


@router.post(REFLECTION + "/threads", response={201: Answer})
def open_thread(request: Request, domain: str, body: Body[NewThread]) -> Status[Answer]:
    return Status(201, _tool(request, "discuss", action="open", domain=domain, **body.dict()))


@router.get(REFLECTION + "/threads/{thread}")
def read_thread(request: Request, domain: str, thread: str) -> Answer:
    return answers.thread(*threads.find(request.caller, domain, thread))


@router.post(REFLECTION + "/threads/{thread}/{action}")
def add_to_thread(
    request: Request,
    domain: str,
    thread: str,
    action: Literal["answer", "resolve", "reopen"],
    body: Body[Comment] = Comment(),  # noqa: B008
) -> Answer:
    return _tool(request, "discuss", action=action, domain=domain, thread=thread, text=body.text)


@router.get(REFLECTION + "/assets")
def list_assets(request: Request, domain: str) -> Answer:
    return answers.assets(request.caller, domain)


@router.get(ASSET)
def read_asset(request: Request, domain: str, path: str) -> HttpResponse:
    return downloads.file_response(path, files.read_file(request.caller, domain, path))


@router.put(ASSET, openapi_extra=BYTES)
def write_asset(request: Request, domain: str, path: str, create: bool = False) -> Answer:
    """The request's body is the file."""
    file = {"domain": domain, "path": path, "base64": base64.b64encode(request.body).decode()}
    return _tool(request, "write_reflection", action="write_asset", create=create, **file)


@router.delete(ASSET)
def delete_asset(request: Request, domain: str, path: str) -> Answer:
    return _tool(request, "write_reflection", action="delete_asset", domain=domain, path=path)


@router.post(REFLECTION + "/move-asset")
def move_asset(request: Request, domain: str, body: Body[PathChange]) -> Answer:
    return _tool(request, "write_reflection", action="move_asset", domain=domain, **body.dict())


@router.get(REFLECTION + "/review")
def review_items(request: Request, domain: str) -> Answer:
    """What waits for a curator. Whoever does not curate the domain gets no item."""
    return {"items": review.review_items(request.caller, [domain])}


@router.post(REFLECTION + "/disclose", auth=BROWSER)
def disclose(request: Request, domain: str, body: Body[Consent]) -> Answer:
    """Share a section on purpose. `basis` is from the Review's item whose question the person agreed to."""
    given = sharing.disclose(request.caller, domain, body.path, body.section, body.basis)
    return {"disclosed": {"by": given.by, "at": utc(given.at.timestamp())}}
