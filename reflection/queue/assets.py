"""Links without a file, files without a link, and embeds that not every reader can load."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress

from crystalline_web.access import snapshot
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import layout, sql
from crystalline_web.errors import Refusal
from crystalline_web.files import stamp
from reflection import folder
from reflection.format import paths
from reflection.projection import Seen
from reflection.queries import files
from reflection.queue import marks
from reflection.queue.items import Item, Scope, on_page
from reflection.queue.models import Mark
from reflection.queue.revisions import Kept, advance


def _list(ids: Collection[int]) -> dict[int, list[tuple[int, dict[str, float]]]]:
    """Each domain's files with their times. A folder that cannot be read is no sign that they are gone."""
    found = {}
    for domain in filter(None, map(snapshot.current().domains_by_id.get, ids)):
        with suppress(OSError, Refusal):
            base = folder.root(domain)
            found[domain.id] = [
                (domain.id, {path: (base / path).stat().st_mtime for path in files.on_disk(domain)})
            ]
    return found


_listings = Kept[tuple[int, dict[str, float]]]()
_last_seen: dict[int, object] = {}


def _folder_stamps(domain: DomainFacts) -> dict[str, str]:
    """They tell of a file that came and went between two looks, and that a reader may have listed."""
    with suppress(OSError, Refusal):
        base = folder.root(domain)
        below = os.walk(folder.place(base, layout.spelled(base, paths.ASSETS.rstrip("/"))))
        return {name: stamp(name) for name in (str(base), *(name for name, _, _ in below))}
    return {}


def notice_changes(domain: DomainFacts, changed: Collection[str] | None) -> None:
    """Files on disk have no rows, so only a look tells whether the revision has to move."""
    place = f"{paths.FOLDER}/{paths.ASSETS}"
    if changed is None or any(layout.is_below(one, place) or layout.is_below(place, one) for one in changed):
        seen = _folder_stamps(domain), _list([domain.id])
        if _last_seen.get(domain.id) != seen:
            advance(domain.id)
            _last_seen[domain.id] = seen


def assets(scope: Scope) -> Iterator[Item]:
    """A file that is withheld from the caller is missing."""
    linked: dict[int, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for domain_id, file, page in sql.rows(
        f"SELECT domain_id, file, page_id FROM reflection_filelink WHERE {sql.among('domain_id')} "
        'AND "current"',
        scope.ids,
    ):
        linked[domain_id][file].add(page)
    suspects, present = set(scope.marked[Mark.What.LINKS]), {}
    for domain_id, on_disk in _listings.of(scope.by_id, scope.revisions.pages, _list):
        domain, links = scope.by_id[domain_id], linked[domain_id]
        hidden = files.withheld_files(scope.caller, domain, on_disk) if on_disk else ()
        present[domain_id] = there = {path.lower(): path for path in on_disk if path not in hidden}
        suspects.update(page for file in links.keys() - there.keys() for page in links[file])
        for path in (there[file] for file in there.keys() - links.keys()):
            details = {"asset": path}
            yield Item(
                "asset_unreferenced", domain.name, None, None, None, None, on_disk[path], path, details.copy
            )
    for seen in scope.pages(suspects):
        yield from _faulty_links(seen, present.get(seen.domain.id))


def _faulty_links(seen: Seen, present: dict[str, str] | None) -> Iterator[Item]:
    for section in seen.sections.values():
        linked = paths.linked_files(seen.page.path, section.text) if seen.content.blind else section.files
        if missing := [file for file in linked if present is not None and file.lower() not in present]:
            yield on_page(seen, "asset_missing", section, section.at, repr(missing), {"assets": missing}.copy)
        if targets := marks.embedded_attachments(seen.page.path, section):
            details = {"targets": targets}
            yield on_page(seen, "engram_attachment", section, section.at, repr(targets), details.copy)
