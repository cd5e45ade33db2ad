"""Which files can be attached, what they may be called, and which ones a text links. No Django."""

import posixpath
import re
from pathlib import Path

from crystalline_web import files
from crystalline_web.engrams import layout
from crystalline_web.engrams.layout import ASSETS, is_below
from crystalline_web.engrams.parse import linked_path
from crystalline_web.errors import Invalid
from crystalline_web.markup import links

PATH_BYTES = 256
_OFFICE = "application/vnd.openxmlformats-officedocument."
_OPEN = "application/vnd.oasis.opendocument."
MEDIA_TYPES = {
    "png": "image/png",
    "jpg": "image/jpeg",
    "jpeg": "image/jpeg",
    "gif": "image/gif",
    "webp": "image/webp",
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
    "pptx": _OFFICE + "presentationml.presentation",
    "docx": _OFFICE + "wordprocessingml.document",
    "xlsx": _OFFICE + "spreadsheetml.sheet",
    "odp": _OPEN + "presentation",
    "odt": _OPEN + "text",
    "ods": _OPEN + "spreadsheet",
    "txt": "text/plain",
    "log": "text/plain",
    "csv": "text/csv",
    "json": "application/json",
    "yaml": "application/yaml",
    "yml": "application/yaml",
    "toml": "application/toml",
    "xml": "application/xml",
}
TEXT_EXTENSIONS = frozenset(["svg", "txt", "log", "csv", "json", "yaml", "yml", "toml", "xml"])


def extension(path: str) -> str:
    return posixpath.splitext(path)[1][1:].lower()


def in_assets(path: str) -> str:
    """The path from the domain's root, whether or not it was given with `assets/`."""
    return ASSETS + path[len(ASSETS) :] if is_below(path, ASSETS) else f"{ASSETS}/{path}"


def check_path(path: str) -> None:
    """For a new file. One that is already on disk is served under whatever name it has."""
    files.segments(path)
    if extension(path) not in MEDIA_TYPES:
        raise Invalid(f"{path!r} cannot be attached; the kinds are {', '.join(MEDIA_TYPES)}")
    if re.search(r"[\s:#()]", path) or len(path.encode()) > PATH_BYTES:
        raise Invalid(
            f"the path {path!r} must have at most {PATH_BYTES} bytes, and no space or any of : # ( )"
        )


def attachment_of(source: str, target: str) -> str | None:
    """The attachment that a link in the engram at `source` means: relative to it, or to the root."""
    paths = (linked_path(source, target), linked_path("", target))
    return next(
        (in_assets(path) for path in paths if path and is_below(posixpath.dirname(path), ASSETS)), None
    )


def linked(source: str, body: str) -> list[str]:
    targets = links.link_targets(body) if links.may_link(body, f"{ASSETS}/") else []
    return list(dict.fromkeys(filter(None, (attachment_of(source, target) for target in targets))))


def find(root: Path, path: str) -> str | None:
    """The attachment's path as the disk spells it."""
    try:
        found = layout.spelled(root, in_assets(path))
    except Invalid:
        return None
    return found if extension(found) in MEDIA_TYPES and layout.is_plain_file(root, found) else None
