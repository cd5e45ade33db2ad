"""Links without a file, files without a link, and embeds that not every reader can load."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import sql
from crystalline_web.errors import Refusal
from reflection import folder
from reflection.format import paths
from reflection.projection import Seen
from reflection.queries import files
from reflection.queue import marks
from reflection.queue.items import Item, Scope, on_page
from reflection.queue.models import Mark


def assets(scope: Scope) -> Iterator[Item]:
    """A file that is withheld from the caller is missing."""
    linked: dict[int, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for domain_id, file, page in sql.rows(
        f"SELECT domain_id, file, page_id FROM reflection_filelink WHERE {sql.among('domain_id')} "
        'AND "current"',
        scope.ids,
    ):
        linked[domain_id][file].add(page)
    suspects, present = set(marks.marked(scope.domains, Mark.What.LINKS)), {}
    for domain in scope.domains:
        # A folder that cannot be read is no sign that its files are gone.
        with suppress(OSError, Refusal):
            present[domain.id] = there = _visible(scope, domain)
            links = linked[domain.id]
            suspects.update(page for file in links.keys() - there.keys() for page in links[file])
            yield from (_unreferenced(domain, there[file]) for file in there.keys() - links.keys())
    for seen in scope.pages(suspects):
        yield from _faulty_links(seen, present.get(seen.domain.id))


def _visible(scope: Scope, domain: DomainFacts) -> dict[str, str]:
    """The files as the disk spells them, by their names in lower case."""
    found = files.on_disk(domain)
    hidden = files.withheld_files(scope.caller, domain, found) if found else ()
    return {path.lower(): path for path in found if path not in hidden}


def _unreferenced(domain: DomainFacts, path: str) -> Item:
    since = (folder.root(domain) / path).stat().st_mtime
    return Item("asset_unreferenced", domain.name, None, None, None, None, since, path, {"asset": path}.copy)


def _faulty_links(seen: Seen, present: dict[str, str] | None) -> Iterator[Item]:
    for section in seen.sections.values():
        linked = paths.linked_files(seen.page.path, section.text) if seen.content.blind else section.files
        if missing := [file for file in linked if present is not None and file.lower() not in present]:
            yield on_page(seen, "asset_missing", section, section.at, repr(missing), {"assets": missing}.copy)
        if targets := marks.embedded_attachments(seen.page.path, section):
            details = {"targets": targets}
            yield on_page(seen, "engram_attachment", section, section.at, repr(targets), details.copy)
