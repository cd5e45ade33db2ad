"""An archive of what one caller may read: engrams as they are on disk, and pages as that caller sees them."""

import time
import zipfile
from collections.abc import Iterable, Iterator
from functools import reduce
from pathlib import Path
from typing import IO

from crystalline_web import files, limits
from crystalline_web.access.caller import Caller
from crystalline_web.access.facts import DomainFacts
from crystalline_web.engrams import folders, layout
from crystalline_web.engrams.queries import attachments
from crystalline_web.errors import NotFound, Refusal, Unauthenticated
from reflection import folder
from reflection.format import paths, threadfile
from reflection.queries import files as page_files
from reflection.queries import pages

LEFT_OUT = "NOT-EXPORTED.txt"

# A path in the domain's folder with its bytes, or with the reason why there are none.
Entry = tuple[str, bytes | str]


def exportable(caller: Caller) -> list[DomainFacts]:
    if not caller.identified:
        raise Unauthenticated("sign in first")
    return [domain for domain in caller.page_domains if caller.right(domain) or folder.is_served(domain)]


def write_archive(caller: Caller, name: str | None, target: IO[bytes]) -> None:
    """Of one domain or of all, a folder each. What cannot be read is listed in the archive."""
    offered = exportable(caller)
    today, left_out = (*time.gmtime()[:3], 0, 0, 0), []
    with zipfile.ZipFile(target, "w") as archive:

        def put(path: str, data: bytes) -> None:
            info = zipfile.ZipInfo(path, today)
            info.external_attr = 0o644 << 16
            archive.writestr(info, data, zipfile.ZIP_DEFLATED, 1)

        for domain in offered if name is None else [caller.page_domain(name)]:
            for path, content in _entries(caller, domain):
                # A name that is not UTF-8, or that Windows would take for a path, is made harmless.
                place = f"{domain.name}/{path}".encode(errors="replace").decode().replace("\\", "_")
                if isinstance(content, bytes):
                    put(place, content)
                else:
                    left_out.append(f"{place}: {content}\n")
        if left_out:
            put(LEFT_OUT, "".join(left_out).encode())


def _entries(caller: Caller, domain: DomainFacts) -> Iterator[Entry]:
    if caller.right(domain):
        yield from _engrams(caller, domain)
    if folder.is_served(domain):
        yield from ((f"{layout.PAGES}/{path}", content) for path, content in _pages(caller, domain))


def _engrams(caller: Caller, domain: DomainFacts) -> Iterator[Entry]:
    """By the folder as it is now, so that a page is never taken for an engram."""
    state = folders.observe(domain, folders.stored(domain.id))
    if state.unavailable:
        raise folders.unavailable(domain, state.unavailable)
    listing = folders.reader(domain, state).layout.walk()
    attached = [one["path"] for one in attachments.listing(caller, domain.name)["attachments"]]
    yield from _read(domain.root, [*sorted(listing.stamps), *attached])
    yield from sorted(listing.closed.items())


def _pages(caller: Caller, domain: DomainFacts) -> Iterator[Entry]:
    yield from _read(folder.root(domain), [one.path for one in page_files.list_files(caller, domain.name)])
    for listed in pages.tree(caller, domain.name):
        try:
            page = pages.read_page(caller, domain.name, listed.path)
        except NotFound:
            continue
        yield page.path, page.markdown.encode()
        if page.threads:
            yield paths.threads_of(page.path), reduce(threadfile.with_thread, page.threads, "").encode()


def _read(root: Path, relative: Iterable[str]) -> Iterator[Entry]:
    for path in relative:
        try:
            if (data := files.read(root / path, limits.ATTACHMENT_BYTES)) is not None:
                yield path, data
        except Refusal as refusal:
            yield path, refusal.message
        except OSError as error:
            yield path, error.strerror or "it cannot be read"
