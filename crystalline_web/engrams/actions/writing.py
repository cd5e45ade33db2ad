"""Writing, editing and deleting one engram."""

import posixpath
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from crystalline_web import files, limits, manifest
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import edits, layout, parse
from crystalline_web.engrams.actions import guards, policies
from crystalline_web.engrams.actions.change import Change, changing, check_unchanged, existing
from crystalline_web.engrams.queries import lookup
from crystalline_web.errors import Conflict, Forbidden, Invalid, Unreadable
from crystalline_web.markup.frontmatter import Document
from crystalline_web.markup.links import address
from crystalline_web.markup.slugs import slug

_NAME_BYTES = 200


def write(
    caller: Caller,
    domain: str,
    title: str,
    content: str,
    *,
    folder: str = "",
    type: str | None = None,
    tags: list[str] | str | None = None,
    status: str | None = None,
    metadata: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    model: str | None = None,
    expected_checksum: str | None = None,
) -> dict[str, Any]:
    """A new engram at `folder/slug-of-title.md`. The content may bring its own frontmatter."""
    limits.check("the engram", len(content), limits.DOCUMENT_BYTES, "characters")
    with changing(caller) as change:
        facts = change.domain(domain)
        given = Document.parse(content)
        named = {"type": type, "title": parse.one_line(title), "tags": tags, "status": status}
        values = {**(metadata or {}), **{key: value for key, value in named.items() if value is not None}}
        if model:
            values["generated"] = {"by": model, "at": datetime.now(UTC)}
        path = _new_path(change, facts, folder, title)
        declared = given.meta() | values
        permalink = parse.one_line(declared.get(parse.spelling(declared, "permalink"))).strip("/")
        if holder := guards.holder_of(facts, permalink or parse.default_permalink(path)):
            guards.check_engram(change.caller, facts, path := holder)
        before = existing(facts, path)
        if before is not None and not overwrite:
            raise Conflict(
                f"{path} already exists in {domain}; edit it, choose another title, or set overwrite"
            )
        check_unchanged(path, before, expected_checksum)
        answer = _store(change, facts, path, _composed(path, given, values, before).text, before)
    return answer | {"action": "created" if before is None else "updated"}


def edit(
    caller: Caller, domain: str, identifier: str, what: edits.Edit, expected_checksum: str | None = None
) -> dict[str, Any]:
    with changing(caller) as change:
        found, before = fetch(change, domain, identifier, expected_checksum)
        text = what.apply(Document.parse(before.decode())).text
        answer = _store(change, found.domain, found.path, text, before, found.permalink)
    return answer | {"operation": what.operation}


def save(caller: Caller, domain: str, identifier: str, text: str, expected_checksum: str) -> dict[str, Any]:
    """The whole file, as an editor sends it. It keeps its BOM and line ends."""
    if not expected_checksum:
        raise Invalid("saving a whole engram needs the `expected_checksum` that came with reading it")
    with changing(caller) as change:
        found, before = fetch(change, domain, identifier, expected_checksum)
        if change.caller.unattended:
            raise Forbidden("an unattended session may not overwrite an engram; edit part of it instead")
        text = _in_form_of(Document.parse(before.decode()), text).text
        answer = _store(change, found.domain, found.path, text, before, found.permalink)
    return answer | {"action": "updated"}


def delete(
    caller: Caller, domain: str, identifier: str, expected_checksum: str | None = None
) -> dict[str, Any]:
    with changing(caller) as change:
        found, before = fetch(change, domain, identifier, expected_checksum)
        if manifest.is_manifest(found.path):
            raise Forbidden("the manifest cannot be deleted; edit it instead")
        change.put(found.domain, found.path, None, seen=before)
    return {"domain": domain, "permalink": found.permalink, "path": found.path, "deleted": True}


def fetch(
    change: Change, domain: str, identifier: str, expected_checksum: str | None
) -> tuple[lookup.Located, bytes]:
    """An engram that the caller is about to change, as it is on disk."""
    facts = change.domain(domain)
    found, data = lookup.current(change.caller, identifier, domain, exact=True)
    if found.domain.id != facts.id:
        raise Invalid(f"{identifier!r} is in {found.domain.name}, not in {domain}; give that as the domain")
    guards.check_engram(change.caller, facts, found.path)
    check_unchanged(found.permalink, data, expected_checksum)
    return found, data


def _store(
    change: Change, domain: DomainFacts, path: str, text: str, before: bytes | None, permalink: str = ""
) -> dict[str, Any]:
    parsed, data = guards.checked_text(path, text)
    if permalink and parsed.permalink != permalink:
        raise Invalid(
            f"the permalink must stay {permalink!r}; move the engram to change it, so that links follow"
        )
    if manifest.is_manifest(path):
        policies.put_manifest(change, domain, path, text, before)
    else:
        guards.check_permalink_free(domain, parsed.permalink, path)
        change.put(domain, path, data, seen=before)
    return {
        "domain": domain.name,
        "permalink": parsed.permalink,
        "title": parsed.title,
        "path": path,
        "url": address(domain.name, parsed.permalink),
        "checksum": files.sha256(data),
    }


def _new_path(change: Change, domain: DomainFacts, folder: str, title: str) -> str:
    limits.check("the title", len(title), limits.QUERY_CHARACTERS, "characters")
    if not (name := slug(parse.one_line(title))):
        raise Invalid("the title needs at least one letter or digit")
    if len(name.encode()) > _NAME_BYTES:
        start = name.encode()[: _NAME_BYTES - 9].decode(errors="ignore").rstrip("-/")
        name = f"{start}-{files.sha256(name.encode())[:8]}"
    folder = "" if folder.strip() in ("/", ".", "./") else folder.strip().removesuffix("/")
    path = layout.spelled(domain.root, posixpath.join(folder, f"{name}.md"))
    if manifest.is_manifest(path):
        return manifest.find(domain.root).name
    guards.check_new_engram(change.caller, domain, path)
    return path


def _composed(path: str, given: Document, values: dict[str, Any], before: bytes | None) -> Document:
    """Overwriting replaces the body and the keys that are given, and keeps the rest of the frontmatter."""
    old, old_meta = _previous(before)
    body = given.body if given.head else "\n" + given.body.lstrip("\r\n")
    document = _in_form_of(old, given.head) if given.head else old
    today = datetime.now(UTC).date()
    defaults = {"type": "manifest" if manifest.is_manifest(path) else "engram", "title": values["title"]}
    defaults |= {
        "permalink": parse.default_permalink(path),
        "tags": [],
        "status": "stable",
        "recorded_at": today,
    }
    present = document.meta()
    lacking = {
        key: old_meta.get(parse.spelling(old_meta, key), default)
        for key, default in defaults.items()
        if parse.spelling(present, key) not in present
    }
    document = edits.with_values(document, lacking | values)
    return document.with_body(document.in_own_line_ends(body if body.endswith("\n") else body + "\n"))


def _previous(data: bytes | None) -> tuple[Document, dict[str, Any]]:
    """Of a broken file nothing is kept but its form."""
    document = Document.parse((data or b"").decode(errors="replace").replace("\0", ""))
    try:
        return document._replace(body=""), document.meta()
    except Unreadable:
        return document._replace(head="", body=""), {}


def _in_form_of(old: Document, text: str) -> Document:
    new = Document.parse(old.in_own_line_ends(text))
    return new._replace(bom=old.bom, newline=old.newline)
