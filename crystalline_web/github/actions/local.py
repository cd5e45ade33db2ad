"""Giving up a local change, or settling a conflict. Neither needs GitHub while the cache is whole."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from crystalline_web import limits, manifest
from crystalline_web.access.actions.change import choice
from crystalline_web.access.caller import Caller, locked
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import index
from crystalline_web.errors import Conflict, Forbidden, Invalid, NotFound, Unreadable
from crystalline_web.github import queries
from crystalline_web.github.actions.pull import pulling, remember
from crystalline_web.github.folder import Folder
from crystalline_web.github.models import Checkout
from crystalline_web.markup.frontmatter import Document


def discard_changes(caller: Caller, name: str, paths: Collection[str], *, seen: str = "") -> dict[str, Any]:
    """Put these files back as GitHub had them at the last pull. One that it never had is deleted."""
    if not paths:
        raise Invalid("name the paths to discard; origin_status lists them")
    with _editing(caller, name, paths) as (folder, state, theirs):
        changed = {change.path for change in queries.changes(folder, state, [])} | state.conflicts.keys()
        if unknown := [path for path in paths if path not in changed]:
            raise NotFound(f"{name} has no local change in {unknown[0]!r}; origin_status lists them")
        for path in paths:
            folder.put(path, theirs[path], seen=_as_seen(folder, path, theirs[path], seen))
            remember(state, path, queries.their_version(state, path))
    return {"domain": name, "discarded": sorted(set(paths))}


def resolve_conflict(
    caller: Caller, name: str, path: str, resolution: str, content: str | None = None, *, seen: str = ""
) -> dict[str, Any]:
    """`mine` and `merged` leave a change to share."""
    resolution = choice("the resolution", resolution, ("mine", "theirs", "merged"))
    if (resolution == "merged") != (content is not None):
        raise Invalid("give content with the resolution merged, and with no other")
    with _editing(caller, name, [path]) as (folder, state, theirs):
        if path not in state.conflicts:
            raise NotFound(f"{name} has no conflict in {path!r}; origin_status lists them")
        mine = _as_seen(folder, path, theirs[path], seen)
        if resolution != "mine":
            wanted = theirs[path] if content is None else _merged(folder, path, content, mine, theirs[path])
            folder.put(path, wanted, seen=mine)
        remember(state, path, state.conflicts[path])
    return {"domain": name, "resolved": path, "remaining": len(state.conflicts)}


def _as_seen(folder: Folder, path: str, theirs: bytes | None, seen: str) -> bytes | None:
    """The file here. `seen`, where it is given, is the checksum of both sides as the person saw them."""
    mine = folder.read(path)
    if seen and seen != queries.conflict_checksum(mine, theirs):
        raise Conflict(f"{path} has changed again; look at both texts once more")
    return mine


def check_may_replace(caller: Caller, domain: DomainFacts, folder: Folder, paths: Collection[str]) -> None:
    for path in paths:
        if (manifest.is_manifest(path) or not folder.is_shared(path)) and not caller.manages(domain):
            raise Forbidden(f"{path} is no engram; only an admin or a manager of {domain.name} decides on it")


@contextmanager
def _editing(
    caller: Caller, name: str, paths: Collection[str]
) -> Iterator[tuple[Folder, Checkout, dict[str, bytes | None]]]:
    domain = queries.writable_team_domain(caller, name)
    with queries.cache_of(domain) as clone:
        whole = queries.their_files(clone, queries.checkout_of(domain), paths) is not None
    if not whole:
        with pulling(domain):
            pass
    with queries.cache_of(domain) as clone:
        folder, state = queries.folder_of(domain), queries.checkout_of(domain)
        queries.check_present(folder, state)
        if (theirs := queries.their_files(clone, state, paths)) is None:
            raise Conflict("GitHub's version is not here; update the domain and try again")
        with locked(caller) as caller:
            check_may_replace(caller, caller.writable_domain(name), folder, paths)
            yield folder, state, theirs
            state.save()
    index.sync([domain], paths={domain.id: paths})


def _merged(folder: Folder, path: str, content: str, mine: bytes | None, theirs: bytes | None) -> bytes:
    """A merged text is a write like any other: an engram that parses, and no new Provisioning section."""
    if not (folder.is_shared(path) and path.casefold().endswith(".md")):
        raise Invalid(f"{path} is no engram, so choose mine or theirs")
    content = content.replace("\r\n", "\n").removeprefix("\ufeff")
    limits.check("the text", len(content.encode()), limits.DOCUMENT_BYTES)
    try:
        Document.parse(content).meta()
    except Unreadable as error:
        raise error.at(path) from None
    sides = [side.decode(errors="replace") for side in (mine, theirs) if side is not None]
    if manifest.is_manifest(path) and manifest.parse(content).provisioning not in [
        manifest.parse(side).provisioning for side in sides
    ]:
        raise Forbidden("keep the Provisioning section of one side; it is changed on disk or on GitHub alone")
    bom, line_end = "\ufeff" * sides[0].startswith("\ufeff"), "\r\n" if "\r\n" in sides[0] else "\n"
    return (bom + content.replace("\n", line_end)).encode()
