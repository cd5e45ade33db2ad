"""The pages' own files, in `assets/`. One that only withheld text links is withheld too."""

from collections import defaultdict
from collections.abc import Callable, Collection
from typing import NamedTuple

from crystalline_web import files, limits
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import layout
from crystalline_web.errors import NotFound
from reflection import folder, index, projection
from reflection.format import paths
from reflection.format.content import Trace
from reflection.judge import Judge
from reflection.models import FileLink
from reflection.queue import revisions


class Listed(NamedTuple):
    path: str
    size: int


def closed_files(
    domain: DomainFacts, among: Collection[str] | None, is_open: Callable[[int, Trace], bool]
) -> set[str]:
    """In lower case, the files that no open text links. One that nothing links goes by the last that did."""
    rows = FileLink.objects.filter(domain=domain.id)
    rows = rows if among is None else rows.filter(file__in=[file.lower() for file in among])
    linked: dict[str, dict[bool, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for file, page, trace, current in rows.values_list("file", "page", "trace", "current"):
        linked[file][current].append(is_open(page, Trace.load(trace)))
    return {file for file, links in linked.items() if not any(links[True] or links[False])}


def withheld_files(caller: Caller, domain: DomainFacts, among: Collection[str]) -> set[str]:
    if caller.is_admin:
        return set()
    judge, untrusted = Judge(caller.snapshot, domain), revisions.current().untrusted
    closed = closed_files(
        domain, among, lambda page, trace: page not in untrusted and judge.shows(caller, page, trace)
    )
    return {file for file in among if file.lower() in closed}


def no_such_file(domain: str, path: str) -> NotFound:
    return NotFound(f"there is no file {path!r} in the pages of {domain}")


def full_path(path: str) -> str:
    """With or without `assets/` in front."""
    files.segments(path)
    return paths.ASSETS + (path[len(paths.ASSETS) :] if path.lower().startswith(paths.ASSETS) else path)


def locate(caller: Caller, domain: DomainFacts, path: str) -> str:
    """The file's path as the disk spells it."""
    base = folder.root(domain)
    spelled = layout.spelled(base, full_path(path))
    # A page that arrived on disk together with the file may be all that withholds it.
    if not FileLink.objects.filter(domain=domain.id, file=spelled.lower()).exists():
        index.sync(domain)
    if not layout.is_plain_file(base, spelled) or withheld_files(caller, domain, [spelled]):
        raise no_such_file(domain.name, path)
    return spelled


def read_file(caller: Caller, domain: str, path: str) -> bytes:
    place = projection.served_domain(caller, domain)
    data = files.read(folder.root(place) / locate(caller, place, path), limits.ATTACHMENT_BYTES)
    if data is None:
        raise no_such_file(domain, path)
    return data


def on_disk(domain: DomainFacts) -> list[str]:
    base = folder.root(domain)
    below = layout.spelled(base, paths.ASSETS.rstrip("/"))
    return [] if (base / below).is_symlink() else list(folder.walk(base, below + "/"))


def list_files(caller: Caller, domain: str) -> list[Listed]:
    place = projection.served_domain(caller, domain)
    index.sync(place)
    found, base = on_disk(place), folder.root(place)
    hidden = withheld_files(caller, place, found)
    return [Listed(path, (base / path).stat().st_size) for path in found if path not in hidden]
