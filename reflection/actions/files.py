"""Adding, replacing, moving and removing the pages' own files."""

import os
from functools import partial

from crystalline_web import files, limits
from crystalline_web.access.caller import Caller, locked
from crystalline_web.access.facts import DomainFacts, PageRight
from crystalline_web.engrams import attachment_rules, layout
from crystalline_web.errors import Conflict, Forbidden
from reflection import folder, signals, store
from reflection.actions import sourcing
from reflection.actions.desk import Desk
from reflection.actions.pages import rewrite
from reflection.format.relink import relinked
from reflection.models import FileLink
from reflection.queries import files as queries


def _domain(caller: Caller, name: str, needed: PageRight) -> DomainFacts:
    return folder.require_served(caller.writable_page_domain(name, needed))


def _new_path(domain: DomainFacts, path: str) -> str:
    attachment_rules.check_path(full := queries.full_path(path))
    base = folder.root(domain)
    place = files.inside(base, spelled := layout.spelled(base, full))
    if place.is_dir() or any(parent.is_file() for parent in place.parents):
        raise Conflict(f"something is in the way of {spelled}; choose another name")
    return spelled


def write_file(caller: Caller, domain: str, path: str, data: bytes, *, replace: bool = True) -> str:
    """Gives the file's path, with `assets/`. An editor adds files, and only a curator replaces one."""
    limits.check("the file", len(data), limits.ATTACHMENT_BYTES)
    with locked(caller) as caller:
        place = _domain(caller, domain, PageRight.EDIT)
        target = folder.root(place) / (path := _new_path(place, path))
        if target.exists():
            if not replace or queries.withheld_files(caller, place, [path]):
                raise Conflict(f"the name {path} is taken; choose another")
            _domain(caller, domain, PageRight.CURATE)
            # A file has no history to bring it back from.
            if caller.unattended:
                raise Forbidden(f"an unattended session may not replace {path}; choose another name")
        # A file has no sources to record a yes with, so copied text is refused and never asked about.
        is_text = attachment_rules.extension(path) in attachment_rules.TEXT_EXTENSIONS
        if is_text and (copies := sourcing.copied(caller, place, data.decode(errors="replace"))):
            raise sourcing.copied_refusal(copies)
        files.write(target, data)
        signals.domain_changed.send(FileLink, domain=place)
    return path


def move_file(caller: Caller, domain: str, path: str, to: str) -> str:
    """The pages' links follow."""
    with locked(caller) as caller:
        place = _domain(caller, domain, PageRight.CURATE)
        base, path, to = folder.root(place), queries.locate(caller, place, path), _new_path(place, to)
        if (base / to).exists():
            raise Conflict(f"the name {to} is taken; choose another")
        linked = FileLink.objects.filter(domain=place.id, file=path.lower())
        # The links come first: until the file follows they lead nowhere, but it is never without them.
        for page in store.by_ids(set(linked.values_list("page", flat=True))).values():
            rewrite(
                Desk.unchecked(caller, place, page.path), partial(relinked, page=page.path, moves={path: to})
            )
        (base / to).parent.mkdir(parents=True, exist_ok=True)
        os.rename(base / path, base / to)
        linked.update(file=to.lower(), current=False)
        signals.domain_changed.send(FileLink, domain=place)
    return to


def delete_file(caller: Caller, domain: str, path: str) -> None:
    with locked(caller) as caller:
        place = _domain(caller, domain, PageRight.CURATE)
        path = queries.locate(caller, place, path)
        (folder.root(place) / path).unlink()
        FileLink.objects.filter(domain=place.id, file=path.lower(), current=False).delete()
        signals.domain_changed.send(FileLink, domain=place)
