"""Where the engram tools may not write: whoever can edit a note must not get further by it."""

import os
import posixpath

from crystalline_web import limits, manifest
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import index, layout, parse, sql
from crystalline_web.engrams.naming import Rank
from crystalline_web.errors import Conflict, Forbidden, Invalid
from crystalline_web.markup import nesting, outline
from crystalline_web.markup.frontmatter import Document

_BY_HAND = "that is code, so change it in the domain's folder or repository"


def check_new_engram(caller: Caller, domain: DomainFacts, path: str) -> None:
    """A path that an engram is about to take."""
    if layout.is_below(path, layout.PAGES):
        raise Forbidden(f"{layout.PAGES}/ is for Reflection pages; use write_reflection, or another folder")
    check_not_provisioned(caller, domain, path)
    if layout.is_below(path, layout.ASSETS):
        raise Invalid(f"{layout.ASSETS}/ holds attachments and no engrams; choose another folder")
    if layout.folded(posixpath.basename(path)) in layout.RESERVED:
        raise Invalid(f"{' and '.join(layout.RESERVED)} are reserved file names; choose another")


def check_engram(caller: Caller, domain: DomainFacts, path: str) -> None:
    """An engram that is about to change or go. The index may be a moment behind the manifest."""
    if layout.is_below(path, layout.PAGES) and index.holds_pages(domain):
        raise Forbidden(f"{layout.PAGES}/ is for Reflection pages; use write_reflection")
    if not manifest.is_manifest(path):
        check_not_provisioned(caller, domain, path)


def check_not_provisioned(caller: Caller, domain: DomainFacts, path: str) -> None:
    """By any domain's manifest, since a Provisioning folder can lie beside its domain, inside another."""
    if not (own := manifest.load(domain.root)).readable:
        line, cause = own.problems[0]
        raise Invalid(
            f"the domain's rules are unknown until its manifest is mended: {own.file_name}:{line}: {cause}"
        )
    for other in caller.snapshot.domains.values():
        for declared in manifest.load(other.root).provisioning.values():
            if other is domain or ".." in declared:
                folder = os.path.realpath(other.root / declared)
                place = os.path.join(os.path.realpath(domain.root), path)
                if layout.is_below(place, folder) and not layout.is_below(
                    os.path.realpath(other.root), folder
                ):
                    raise Forbidden(f"{path!r} is in a Provisioning folder; {_BY_HAND}")


def checked_text(path: str, text: str) -> tuple[parse.Parsed, bytes]:
    """What is written must be something that the index can read."""
    if text != sql.storable(text):
        raise Invalid("the text holds a NUL or half of a surrogate pair; remove it")
    data = text.encode()
    limits.check("the engram", len(data), limits.DOCUMENT_BYTES)
    parsed = parse.parse(path, text)
    nesting.check(parsed.document.body)
    if layout.is_below(parsed.permalink, layout.ASSETS) and "/" in parsed.permalink:
        raise Invalid(f"a permalink cannot start with {layout.ASSETS}/, as the addresses of attachments do")
    return parsed, data


def check_permalink_free(domain: DomainFacts, permalink: str, own_path: str) -> None:
    if (path := holder_of(domain, permalink)) not in (None, own_path):
        raise Conflict(f"the permalink {permalink!r} belongs to {path}; choose another")


def holder_of(domain: DomainFacts, permalink: str) -> str | None:
    """The path of the engram with this permalink."""
    statement = (
        "SELECT e.path FROM engrams_name n JOIN engrams_engram e ON e.id = n.engram_id "
        "WHERE n.key = %s AND n.domain_id = %s AND n.rank = %s"
    )
    for (path,) in sql.rows(statement, parse.normal(permalink), domain.id, Rank.PERMALINK.value):
        if layout.is_plain_file(domain.root, path):
            return str(path)
        index.refresh(domain, [path])
    return None


def check_provisioning_kept(before: str, after: str) -> None:
    """The section must read the same and mean the same, wherever a fence or a heading has moved."""
    if _provisioning(before) != _provisioning(after):
        raise Forbidden(f"the manifest's Provisioning section cannot be changed from here; {_BY_HAND}")


def _provisioning(text: str) -> tuple[dict[str, str], list[list[str]]]:
    body = Document.parse(text).body
    spans = manifest.section_spans(body, list(outline.headings(body)))
    sections = [body[start:end].split() for name, start, end in spans if name == "provisioning"]
    return dict(manifest.parse(text).provisioning), sections
