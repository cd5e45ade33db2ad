"""Paths below `reflections/`: pages, what goes with them, and the files that they link."""

import posixpath
import re
from urllib.parse import unquote, urlsplit

from crystalline_web import files
from crystalline_web.errors import Invalid
from crystalline_web.markup import links

FOLDER = "reflections"
PACT = "PACT.md"
ASSETS = "assets/"
_THREADS = ".threads.md"
_BASELINES = ".reflected/"


def is_page(path: str) -> bool:
    lowered = path.lower()
    hidden = lowered.startswith((".", ASSETS)) or "/." in lowered
    return lowered.endswith(".md") and not lowered.endswith(_THREADS) and not hidden


def check_page(path: str) -> None:
    files.segments(path)
    if not is_page(path):
        raise Invalid(f"{path!r} is not a page's path: it must end in .md, not {_THREADS}, outside {ASSETS}")


def is_pact(path: str) -> bool:
    return path.lower() == PACT.lower()


def threads_of(page: str) -> str:
    return page[:-3] + _THREADS


def baseline_of(page: str) -> str:
    return _BASELINES + page


def with_companions(page: str) -> tuple[str, str, str]:
    return page, threads_of(page), baseline_of(page)


def page_of(path: str) -> str:
    """The page that a threads file or a baseline belongs to."""
    return path[: -len(_THREADS)] + ".md" if path.endswith(_THREADS) else path.removeprefix(_BASELINES)


def resolve(page: str, target: str) -> str | None:
    """Where a link on the page leads, below `reflections/` or with `../`; None for another site."""
    try:
        parts = urlsplit(target)
    except ValueError:
        return None
    if served := re.match(r"/d/[^/]+/reflection/(.+)", parts.path):
        return posixpath.normpath(unquote(served[1]))
    if parts.scheme or parts.netloc or not parts.path or parts.path.startswith("/"):
        return None
    return posixpath.normpath(posixpath.join(posixpath.dirname(page), unquote(parts.path)))


def linked_files(page: str, markdown: str) -> tuple[str, ...]:
    if ASSETS not in markdown.lower():
        return ()
    found = (resolve(page, target) or "" for target in links.link_targets(markdown))
    return tuple(
        dict.fromkeys(ASSETS + path[len(ASSETS) :] for path in found if path.lower().startswith(ASSETS))
    )


def is_engram_attachment(page: str, target: str) -> bool:
    address = links.parse_address(target)
    return (
        (address.permalink if address else (resolve(page, target) or ""))
        .lower()
        .startswith(ASSETS if address else f"../{ASSETS}")
    )
