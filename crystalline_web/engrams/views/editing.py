"""Writing engrams. A refusal comes back on the form, with all that was typed."""

import posixpath

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.text import normalize_newlines
from django.views.decorators.http import require_POST

from crystalline_web import limits
from crystalline_web.access.middleware import Request
from crystalline_web.engrams.actions import attachments, moving, writing
from crystalline_web.engrams.queries import reading
from crystalline_web.engrams.views.reading import with_categories
from crystalline_web.errors import Conflict, Refusal
from crystalline_web.fluid import addresses
from crystalline_web.fluid.editing import Upload, done, form_page, form_view, posted
from crystalline_web.markup import html
from crystalline_web.markup.frontmatter import Document
from crystalline_web.markup.html.diff import word_diff


@form_view
def new(request: Request, domain: str) -> HttpResponse:
    request.caller.writable_domain(domain)
    values = {name: posted(request, name) for name in ("title", "text", "tags", "folder")}
    refusal = None
    if request.method == "POST":
        tags = [tag.strip() for tag in values["tags"].split(",") if tag.strip()]
        try:
            made = writing.write(
                request.caller, domain, values["title"], values["text"], folder=values["folder"], tags=tags
            )
            return done(request, "Created.", addresses.engram(domain, made["permalink"]))
        except Refusal as error:
            refusal = error
    else:
        values["folder"] = request.GET.get("folder", "")
    return form_page(request, "engrams/edit.html", {"domain": domain, **values}, refusal)


@form_view
def edit(request: Request, domain: str, permalink: str) -> HttpResponse:
    request.caller.writable_domain(domain)
    found = reading.read(request.caller, permalink, domain)
    theirs, url = normalize_newlines(found["content"]), addresses.engram(domain, found["permalink"])
    context = {"domain": domain, "engram": found, "text": theirs, "checksum": found["checksum"]}
    refusal = None
    if request.method == "POST":
        text, checksum = posted(request, "text"), posted(request, "checksum")
        try:
            writing.save(request.caller, domain, permalink, text, checksum)
            return done(request, "Saved.", url)
        except Refusal as error:
            refusal, context["text"] = error, text
            if isinstance(error, Conflict) and checksum != found["checksum"]:
                context["conflicts"] = [{"theirs": theirs, "diff": word_diff(theirs, text)}]
            else:
                context["checksum"] = checksum
    return form_page(request, "engrams/edit.html", context, refusal)


@form_view
def move(request: Request, domain: str, permalink: str) -> HttpResponse:
    request.caller.writable_domain(domain)
    found = reading.read(request.caller, permalink, domain)
    destination, refusal = request.POST.get("to", found["path"]), None
    if request.method == "POST":
        try:
            moved = moving.move(request.caller, domain, permalink, destination)["to"]["permalink"]
            return done(request, "Moved. Links to it still work.", addresses.engram(domain, moved))
        except Refusal as error:
            refusal = error
    context = {"title": found["title"], "to": destination, "back": addresses.engram(domain, permalink)}
    return form_page(request, "fluid/move.html", context, refusal)


@form_view
def delete(request: Request, domain: str, permalink: str) -> HttpResponse:
    request.caller.writable_domain(domain)
    found = reading.read(request.caller, permalink, domain)
    if request.method == "POST":
        writing.delete(request.caller, domain, permalink, posted(request, "checksum"))
        return done(request, f"Deleted {found['title']}.", addresses.in_domain(domain, "engrams"))
    return render(request, "engrams/delete.html", {"engram": found})


@require_POST
def preview(request: Request, domain: str) -> HttpResponse:
    request.caller.writable_domain(domain)
    text = posted(request, "text")
    limits.check("the engram", len(text), limits.DOCUMENT_BYTES, "characters")
    place = addresses.engram_place(domain, posted(request, "path"))
    return HttpResponse(with_categories(html.render(Document.parse(text).body, place).html))


@require_POST
def upload(request: Request, domain: str) -> HttpResponse:
    request.caller.writable_domain(domain)
    file = Upload.of(request)
    attachments.put(request.caller, domain, file.path, file.content)
    return file.answer(posixpath.dirname(posted(request, "path")))
