"""The editor: a new page, a whole page or one section. A refusal comes back with all that was typed."""

import posixpath
from dataclasses import dataclass, field, replace
from typing import Any

from django.http import HttpResponse, HttpResponseRedirect
from django.views.decorators.http import require_POST

from crystalline_web.access.facts import PageRight
from crystalline_web.access.middleware import Request
from crystalline_web.errors import Conflict, Invalid, NotFound, Refusal
from crystalline_web.fluid import addresses
from crystalline_web.fluid.editing import Upload, done, form_page, form_view, posted
from crystalline_web.markup import html, sections
from crystalline_web.markup.frontmatter import Document
from crystalline_web.markup.html.diff import word_diff
from crystalline_web.markup.slugs import slug
from reflection.actions import files
from reflection.actions.desk import right_for
from reflection.actions.write import Edit, write_page
from reflection.format import edits, paths
from reflection.projection import PageView, SectionView
from reflection.queries import drafts, pages
from reflection.queries.drafts import Clash
from reflection.queries.files import read_file
from reflection.views import picker
from reflection.views.asking import Asked, with_answer

# In a section's place in the URL: one more at the page's end.
NEW = "new"


@dataclass(frozen=True)
class Draft:
    text: str
    checksum: str = ""
    # A section's id, NEW, or empty for the whole page.
    section: str = ""
    sources: list[str] = field(default_factory=list)
    # The sources when the editor was opened. Unless they differ or are confirmed, a save leaves them alone.
    had: str = ""
    confirmed: bool = False

    @classmethod
    def opened(cls, page: PageView, section: str) -> Draft:
        if section in ("", NEW):
            return cls("## " if section else page.front + page.body, page.checksum, section)
        if (part := _section(page, section)) is None:
            raise NotFound(f"{page.path} has no such section any more")
        offered = part.sources if page.right == PageRight.CURATE else ()
        sources = [picker.address_of(one.domain or page.domain, one.permalink) for one in offered]
        return cls(part.text.strip("\n") + "\n", page.checksum, section, sources, " ".join(sorted(sources)))

    @classmethod
    def sent(cls, request: Request) -> Draft:
        text, checksum, section, had = (
            posted(request, name) for name in ("text", "checksum", "section", "had")
        )
        sources = list(dict.fromkeys(request.POST.getlist("source")))
        return cls(text, checksum, section, sources, had, "confirmed" in request.POST)

    def as_edit(self) -> Edit:
        if not self.checksum:
            raise Invalid("this form does not say which version it edits; open the editor again")
        edit = Edit(expected_checksum=self.checksum, merge=True)
        if not self.section:
            return replace(edit, markdown=self.text)
        if self.section == NEW:
            lead, *added = sections.split(self.text)
            if lead.body.strip() or not added or not added[0].heading:
                raise Invalid("a new section starts with a heading, such as '## Next meeting'")
            sources = {added[0].heading: self.sources} if self.sources else None
            return replace(edit, operation="append", content=self.text, sources=sources)
        if not self.text.strip():
            return replace(edit, operation="remove_section", section=self.section)
        resourced = self.confirmed or " ".join(sorted(self.sources)) != self.had
        sources = {self.section: self.sources} if resourced else None
        return replace(
            edit, operation="replace_section", section=self.section, content=self.text, sources=sources
        )


def _section(page: PageView, section: str) -> SectionView | None:
    return next((one for one in page.sections if one.id == section), None)


@form_view
def edit(request: Request, domain: str, page: str) -> HttpResponse:
    caller = request.caller
    caller.writable_page_domain(domain, right_for(page, PageRight.EDIT))
    try:
        view = pages.read_page(caller, domain, page)
    except NotFound as missing:
        return _page_is_gone(request, domain, page, missing)
    if request.method != "POST":
        return _editor(request, view, Draft.opened(view, request.GET.get("section", "")))
    draft = Draft.sent(request)
    if "find" in request.POST:
        return _editor(request, view, draft)
    try:
        with_answer(request, lambda basis: write_page(caller, domain, page, draft.as_edit(), basis=basis))
    except Asked as asked:
        return _editor(request, view, draft, **asked.context)
    except Refusal as refusal:
        view = pages.read_page(caller, domain, page)
        if type(refusal) is Conflict and draft.checksum != view.checksum and not view.problem:
            return _after_conflict(request, view, draft, refusal)
        return _editor(request, view, draft, refusal)
    anchor = f"#s-{draft.section}" if draft.section not in ("", NEW, sections.TOP) else ""
    return done(request, "Saved.", addresses.page(domain, page) + anchor)


def _after_conflict(request: Request, page: PageView, draft: Draft, refusal: Refusal) -> HttpResponse:
    """Both texts. The draft now stands on theirs, so that the next save goes through."""
    if not draft.section:
        text, clashes = drafts.rebased(request.caller, page.domain, page.path, draft.text, draft.checksum)
        draft = replace(draft, text=text)
    elif theirs := _section(page, draft.section):
        clashes = [Clash(theirs.text, draft.text)]
    else:
        draft, clashes = replace(draft, section=NEW), [Clash("", draft.text)]
    shown = [
        {"theirs": theirs.strip(), "diff": word_diff(theirs.strip(), mine.strip())}
        for theirs, mine in clashes
    ]
    return _editor(request, page, replace(draft, checksum=page.checksum), refusal, conflicts=shown)


def _page_is_gone(request: Request, domain: str, page: str, missing: NotFound) -> HttpResponse:
    if moved := pages.moved_to(request.caller, domain, page):
        url = addresses.in_domain(domain, "reflection-edit", moved)
        return HttpResponseRedirect(f"{url}?{request.GET.urlencode()}", preserve_request=True)
    if request.method != "POST":
        raise missing
    refusal = Conflict("this page was deleted while you were writing; save your text as a new page")
    context = {"domain": domain, "text": posted(request, "text"), "folder": posixpath.dirname(page)}
    return form_page(request, "reflection/new.html", context, refusal)


def _editor(
    request: Request, page: PageView, draft: Draft, refusal: Refusal | None = None, **more: Any
) -> HttpResponse:
    part = _section(page, draft.section) if draft.section else None
    context = {"page": page, "domain": page.domain, "draft": draft, "text": draft.text, "part": part, **more}
    if draft.section and page.right == PageRight.CURATE:
        context["chosen"] = picker.chosen(request.caller, page, part, draft.sources)
        context |= picker.found(request.caller, page.domain, posted(request, "q"), draft.sources)
    context["curates"] = page.right == PageRight.CURATE
    return form_page(request, "reflection/edit.html", context, refusal)


@form_view
def new(request: Request, domain: str) -> HttpResponse:
    caller = request.caller
    caller.writable_page_domain(domain, PageRight.EDIT)
    title, text = " ".join(posted(request, "title").split()), posted(request, "text")
    folder = request.POST.get("folder", request.GET.get("folder", "")).strip(" /")
    context = {"domain": domain, "title": title, "text": text, "folder": folder}
    if request.method != "POST":
        return form_page(request, "reflection/new.html", context)
    try:
        if not (name := slug(title.replace("/", " "))[:60].strip("-")):
            raise Invalid("the title needs at least one letter or digit")
        path = posixpath.join(folder, f"{name}.md")
        # Files were attached before the page had a folder, and so are linked from the top.
        body = text.replace(f"]({paths.ASSETS}", f"]({'../' * path.count('/')}{paths.ASSETS}")
        made = Edit(markdown=f"# {title}\n\n{body}", create=True)
        with_answer(request, lambda basis: write_page(caller, domain, path, made, basis=basis))
    except Asked as asked:
        return form_page(request, "reflection/new.html", context | asked.context)
    except Refusal as refusal:
        return form_page(request, "reflection/new.html", context, refusal)
    return done(request, "Created.", addresses.page(domain, path))


@require_POST
def preview(request: Request, domain: str) -> HttpResponse:
    """As the reader will show it. Nothing is looked up, so it tells nothing of what a link names."""
    request.caller.writable_page_domain(domain, PageRight.COMMENT)
    place = addresses.page_place(domain, posted(request, "path"))
    pieces = sections.split(Document.parse(edits.submitted(posted(request, "text"))).body)
    return HttpResponse("".join(html.render(piece.text, place).html for piece in pieces))


@require_POST
def upload(request: Request, domain: str) -> HttpResponse:
    request.caller.writable_page_domain(domain, PageRight.EDIT)
    file = Upload.of(request)
    try:
        files.write_file(request.caller, domain, file.path, file.content, replace=False)
    except Conflict:
        # The same file pasted a second time needs no second copy.
        if read_file(request.caller, domain, file.path) != file.content:
            raise
    return file.answer(posixpath.dirname(posted(request, "path")))
